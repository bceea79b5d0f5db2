"""Which files are contended, from a repository's history."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from refcoord.rules.paths import matches_any

_LOCK_FILES = ("**/*.lock", "**/*-lock.json", "**/*-lock.yaml", "**/go.sum")
_MARKDOWN = ("**/*.md", "**/*.markdown")
_WIDE = 4
_HOT_SHARE, _HOT_COMMITS = 0.1, 5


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
