"""When two targets overlap, and finding the overlaps among many (spec P1-P7)."""

from __future__ import annotations

from refcoord.core.model import Target
from refcoord.core.paths import (
    FEATURE,
    GLOB,
    LAST_CHARACTER,
    covers,
    fixed_run,
    index_key,
    normalize,
    same_target,
    segments_meet,
    segments_of,
    sole_path,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import TypeVar

    Thing = TypeVar("Thing")


def overlap(one: Target, other: Target) -> bool:
    """Whether some file could be under both."""
    return _Normalized(one).overlaps(_Normalized(other))


def overlapping_pairs(
    things: Iterable[tuple[Thing, Target]], matter: Callable[[Thing, Thing], bool]
) -> Iterator[tuple[tuple[Thing, Target], tuple[Thing, Target]]]:
    """Each pair that matters and whose targets overlap, without comparing all with all."""
    enclosing: list[tuple[str, str, _Normalized, tuple[Thing, Target]]] = []
    # In key order, a target can only overlap earlier ones whose key starts its own.
    for key, later in sorted(((index_key(t[1]), t) for t in things), key=lambda keyed: keyed[0]):
        while enclosing and not key.startswith(enclosing[-1][0]):
            enclosing.pop()
        thing, target = later
        normalized = _Normalized(target)
        name = sole_path(target) if enclosing else None
        for start, run, other, earlier in enclosing:
            may_overlap = name is None or run in name or start == key
            if may_overlap and matter(earlier[0], thing) and other.overlaps(normalized):
                yield earlier, later
        enclosing.append((key, fixed_run(target), normalized, later))


def covered(paths: list[str], targets: list[Target]) -> list[str]:
    """The paths that any of the targets covers, without comparing all with all."""
    from bisect import bisect_left

    names = sorted((normalize(path), path) for path in paths)
    found = set()
    for target in targets:
        key = index_key(target)
        run = fixed_run(target)
        start, end = (bisect_left(names, (bound,)) for bound in (key, key + LAST_CHARACTER))
        found |= {path for name, path in names[start:end] if run in name and covers(target, path)}
    return sorted(found)


class _Normalized:
    """A target, ready to be compared with many."""

    __slots__ = ("_segments", "_start", "_target")

    def __init__(self, target: Target) -> None:
        self._target = target
        self._start = normalize(target.text) + "/"
        self._segments: list[str] = []

    def overlaps(self, other: _Normalized) -> bool:
        kinds = self._target.kind, other._target.kind
        if FEATURE in kinds:
            return same_target(self._target, other._target)
        if self._encloses(other) or other._encloses(self):
            return True
        return GLOB in kinds and segments_meet(self._split(), other._split())

    def _encloses(self, other: _Normalized) -> bool:
        return self._target.kind != GLOB and other._start.startswith(self._start)

    def _split(self) -> list[str]:
        self._segments = self._segments or segments_of(self._target)
        return self._segments
