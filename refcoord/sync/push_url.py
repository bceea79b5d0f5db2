"""Choosing where records are pushed: only to the repository that they are fetched from."""

import os
import re
from collections.abc import Callable

from refcoord.git.config import GitConfig
from refcoord.git.transport import Config

_TRIAL = "refcoord-trial-"


def push_route(config: GitConfig, remote: str, list_remotes: Callable[[Config], bytes]) -> Config:
    """The settings that make a push reach the fetch URL's repository: one `pushurl`, or none.

    `list_remotes` is `git remote --verbose` with more settings, since only git knows its rewrites.
    """
    url = (config.values(f"remote.{remote}.url") or [remote])[0]
    push_urls = config.values(f"remote.{remote}.pushurl")
    # Git rewrites a `pushurl` as it does a fetch URL, and then ignores `pushInsteadOf`.
    as_fetched = [("pushurl", url)]
    is_rewritten = any(key.endswith(".pushinsteadof") for key, _ in config.entries)
    if url in push_urls or not (push_urls or is_rewritten):
        return as_fetched

    from refcoord.git.urls import same_repository

    # One destination only: a compare-and-swap cannot span mirrors.
    routes = [[("pushurl", push_url)] for push_url in push_urls] or [[]]
    trials = [
        (f"remote.{_TRIAL}{number}.{key}", value)
        for number, route in enumerate(routes)
        for key, value in [("url", url), *route]
    ]
    listing = os.fsdecode(list_remotes(trials))
    lines = re.findall(rf"^{_TRIAL}(\d+)\t(.*) \((fetch|push)\)$", listing, re.MULTILINE)
    effective = {(int(number), direction): found for number, found, direction in lines}
    for number, route in enumerate(routes):
        fetched, pushed = effective.get((number, "fetch")), effective.get((number, "push"))
        if fetched and pushed and same_repository(fetched, pushed):
            return route
    return as_fetched
