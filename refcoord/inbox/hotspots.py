"""Finding the most contended files in a repository's history."""

import os
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from refcoord.clone.clone import read_settings
from refcoord.core.errors import UsageError
from refcoord.core.paths import matches_any
from refcoord.core.text import quoted
from refcoord.git.run import Git
from refcoord.git.worktree import Worktree
from refcoord.inbox.folds import FRAGMENT_TRAILER

_LOCK_FILES = ("**/*.lock", "**/*-lock.json", "**/*-lock.yaml", "**/go.sum")
_MARKDOWN = ("**/*.md", "**/*.markdown")
_WIDE = 4
_HOT_SHARE, _HOT_COMMITS = 0.1, 5

_FORMAT = f"%x01%as%x00%aE%x00%(trailers:key={FRAGMENT_TRAILER},valueonly,separator=%x2C)"
LOG = (
    *("log", "-z", "--no-merges", "--no-renames", "--no-relative", "--no-show-signature"),
    *("--root", "--name-only", f"--format={_FORMAT}"),
)


class Commit(NamedTuple):
    day: str
    author: str
    is_inbox_merge: bool
    paths: list[str]


@dataclass
class Hotspot:
    path: str
    commits: int = 0
    # How many of those carried other files, carried four or more in all, or folded fragments.
    bundled: int = 0
    wide: int = 0
    inbox_merges: int = 0
    days: set[str] = field(default_factory=set)
    authors: set[str] = field(default_factory=set)


def hottest(commits: list[Commit], most: int) -> list[Hotspot]:
    counts = Counter(chain.from_iterable(commit.paths for commit in commits))
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:most]
    spots = {path: Hotspot(path, number) for path, number in ranked}
    for day, author, is_inbox_merge, paths in commits:
        for path in paths:
            if spot := spots.get(path):
                spot.bundled += len(paths) > 1
                spot.wide += len(paths) >= _WIDE
                spot.inbox_merges += is_inbox_merge
                spot.days.add(day)
                spot.authors.add(author)
    return list(spots.values())


def suggested_mode(spot: Hotspot, all_commits: int) -> str | None:
    """The path mode that would ease a file that is in a tenth of all commits."""
    if spot.commits < max(_HOT_COMMITS, _HOT_SHARE * all_commits):
        return None
    if matches_any(_LOCK_FILES, spot.path):
        return "free"
    if matches_any(_MARKDOWN, spot.path):
        return "inbox"
    return "exclusive" if len(spot.authors) > 1 else None


@dataclass
class Contention:
    commits: int
    spots: list[Hotspot]
    # For each path mode that would gain a file, its whole new list.
    suggestions: dict[str, list[str]]


def contention(tree: Worktree, since: str | None, until: str | None, most: int) -> Contention:
    git = Git(tree.root)
    modes = read_settings(tree).paths
    window = [_bound(git, "--since", since, "00:00:00"), _bound(git, "--until", until, "23:59:59")]
    has_commits = git.resolve("HEAD")
    log = os.fsdecode(git.raw(*LOG, *filter(None, window), "HEAD", "--")) if has_commits else ""
    commits = []
    for entry in ("\0" + log).split("\0\1")[1:]:
        header, _, names = entry.partition("\0\n")
        day, author, fragments, *_ = header.split("\0")
        paths = names.rstrip("\0").split("\0") if names else []
        commits.append(Commit(day, author.lower(), bool(fragments), paths))
    spots = hottest(commits, most)
    suggestions: dict[str, list[str]] = {}
    configured = [*modes.inbox, *modes.exclusive, *modes.free]
    for spot in spots:
        mode = suggested_mode(spot, len(commits))
        if (
            mode
            and os.path.lexists(tree.absolute(spot.path))
            and not matches_any(configured, spot.path)
        ):
            suggestions.setdefault(mode, list(getattr(modes, mode))).append(spot.path)
    return Contention(len(commits), spots, suggestions)


def _bound(git: Git, option: str, date: str | None, time_of_day: str) -> str | None:
    """Turn a date into a limit for `git log`.

    Git takes a bare date at the present time of day, and nonsense as this very moment.
    """
    if date is None:
        return None
    if re.fullmatch(r"\d{4}-\d\d-\d\d", date.strip()):
        date = f"{date.strip()} {time_of_day}"
    started = int(time.time())
    bound = git.text("rev-parse", f"{option}={date}")
    if started <= int(bound.partition("=")[2]) <= time.time() and date.lower() != "now":
        raise UsageError(
            f"{quoted(date)} is not a date. Write it like 2026-03-01 or '2 weeks ago'."
        )
    return bound
