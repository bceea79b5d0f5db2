"""Reading history for the most contended files."""

import os
import re
import time
from dataclasses import dataclass

from refcoord.errors import UsageError
from refcoord.rules.hotspots import Commit, Hotspot, hottest, suggested_mode
from refcoord.rules.inbox.folds import FRAGMENT_TRAILER
from refcoord.rules.paths import matches_any
from refcoord.rules.text import quoted
from refcoord.storage.clone import read_settings
from refcoord.storage.repository.git import Git
from refcoord.storage.repository.worktree import Worktree

_FORMAT = f"%x01%as%x00%aE%x00%(trailers:key={FRAGMENT_TRAILER},valueonly,separator=%x2C)"
LOG = (
    *("log", "-z", "--no-merges", "--no-renames", "--no-relative", "--no-show-signature"),
    *("--root", "--name-only", f"--format={_FORMAT}"),
)


@dataclass
class Contention:
    commits: int
    spots: list[Hotspot]
    # For each path mode that would gain a file, its whole new list.
    suggestions: dict[str, list[str]]


def contention(tree: Worktree, since: str | None, until: str | None, most: int) -> Contention:
    git, modes = Git(tree.root), read_settings(tree).paths
    window = [_bound(git, "--since", since, "00:00:00"), _bound(git, "--until", until, "23:59:59")]
    has_commits = git.succeeds("rev-parse", "-q", "--verify", "HEAD")
    log = os.fsdecode(git.raw(*LOG, *filter(None, window), "HEAD", "--")) if has_commits else ""
    commits = []
    for entry in ("\0" + log).split("\0\1")[1:]:
        header, _, names = entry.partition("\0\n")
        day, author, fragments, *_ = header.split("\0")
        paths = names.rstrip("\0").split("\0") if names else []
        commits.append(Commit(day, author.lower(), bool(fragments), paths))
    spots, suggestions = hottest(commits, most), dict[str, list[str]]()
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
    """Git takes a bare date at the present time of day, and nonsense as this very moment."""
    if date is None:
        return None
    if re.fullmatch(r"\d{4}-\d\d-\d\d", date.strip()):
        date = f"{date.strip()} {time_of_day}"
    started, bound = int(time.time()), git.text("rev-parse", f"{option}={date}")
    if started <= int(bound.partition("=")[2]) <= time.time() and date.lower() != "now":
        raise UsageError(
            f"{quoted(date)} is not a date. Write it like 2026-03-01 or '2 weeks ago'."
        )
    return bound
