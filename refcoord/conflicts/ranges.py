"""Whether two changes to one file conflict, from the line ranges that they replace (spec M1-M3).

Every source of work and every front end comes through `compare`.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from refcoord.core import limits
from refcoord.core.model import Struct
from refcoord.core.work import WHOLE_FILE, Hunk

LINES, FILE, SEQUENCE, NAME = "lines", "file", "sequence", "name"

CHANGED, ADDED, REMOVED = "changed", "added", "removed"
# In presence: a file that is new, gone, not merged by line, or the same as in the base.
_SIGNS = {ADDED: "+", REMOVED: "-"}
_WHOLE, _UNCHANGED = "*", "="


class Side(Struct):
    """What one party has done to a file, against its own base."""

    action: str = CHANGED
    hunks: list[Hunk]


class Clash(Struct):
    kind: str
    # For `LINES`: each of our hunks that touches one of theirs, with that one.
    pairs: list[tuple[Hunk, Hunk]]

    @property
    def is_only_insertions(self) -> bool:
        """Whether both sides merely add at one place, so that keeping both resolves it."""
        return bool(self.pairs) and all(h.start == h.end for pair in self.pairs for h in pair)

    @property
    def lines(self) -> list[tuple[int, int]]:
        """The first and last number of each stretch in our version of the file."""
        ours = (hunk for hunk, _ in self.pairs if hunk.new_end != WHOLE_FILE)
        return sorted({(h.new_start + 1, max(h.new_end, h.new_start + 1)) for h in ours})


def compare(ours: Side, theirs: Side, between: Side) -> Clash | None:
    """Find the conflict that merging would raise. `between` leads from our base to theirs."""
    if not (is_change(ours) and is_change(theirs)) or is_included(ours, between):
        return None
    if ours.action == theirs.action == CHANGED:
        pairs = touching(carried_over(ours.hunks, between.hunks), theirs.hunks)
        return Clash(kind=LINES, pairs=pairs) if pairs else None
    if between.action != CHANGED or is_included(ours, theirs):
        return None  # if only one base has the file, the conflict is with the target
    return Clash(kind=FILE, pairs=[])


def is_change(side: Side) -> bool:
    return side.action != CHANGED or bool(side.hunks)


def is_included(part: Side, whole: Side) -> bool:
    """Whether one side does all that the other does, from the same base."""
    if part.action != whole.action:
        return False
    if part.action == REMOVED:
        return True
    if part.action == ADDED:
        return list(map(_identity, part.hunks)) == list(map(_identity, whole.hunks))
    return not _beyond(part.hunks, whole.hunks)


def has_same_places(part: Side, whole: Side) -> bool:
    """Whether one side replaces exactly the ranges that the other does, and perhaps more."""
    places = {(hunk.start, hunk.end) for hunk in whole.hunks}
    return part.action == whole.action and all((h.start, h.end) in places for h in part.hunks)


def touching(ours: list[Hunk], theirs: list[Hunk]) -> list[tuple[Hunk, Hunk]]:
    """Pair the hunks that overlap or have no line between them, unless they are identical."""
    starts = [hunk.start for hunk in theirs]
    ends = [hunk.end for hunk in theirs]
    return [
        (hunk, other)
        for hunk in ours
        for other in theirs[bisect_left(ends, hunk.start) : bisect_right(starts, hunk.end)]
        if _identity(hunk) != _identity(other)
    ]


def carried_over(hunks: list[Hunk], between: list[Hunk]) -> list[Hunk]:
    """Restate hunks in another base. Those that it already has drop out."""
    if not between:
        return hunks
    starts = [hunk.start for hunk in between]

    def place(line: int, passed: int, *, is_end: bool) -> int:
        if not passed:
            return line
        last = between[passed - 1]
        if line < last.end:
            return last.new_end if is_end else last.new_start
        return line - last.end + last.new_end

    carried = []
    for hunk in _beyond(hunks, between):
        start = place(hunk.start, bisect_right(starts, hunk.start), is_end=False)
        end = place(hunk.end, bisect_left(starts, hunk.end), is_end=True)
        carried.append(Hunk(**vars(hunk) | {"start": min(start, end), "end": max(start, end)}))
    return carried


def spell(side: Side) -> str:
    """Write a side as presence carries it, with no content. "" if it has too many ranges."""
    if side.action != CHANGED:
        return _SIGNS[side.action]
    if len(side.hunks) > limits.RANGES_PER_FILE:
        return ""
    if any(hunk.end == WHOLE_FILE for hunk in side.hunks):
        return _WHOLE
    return " ".join(f"{hunk.start}-{hunk.end}" for hunk in side.hunks) or _UNCHANGED


def parse(ranges: str) -> Side | None:
    """Read what `spell` wrote. None for anything else, which a later release may write."""
    everything = [Hunk(start=0, end=WHOLE_FILE)]
    for action, sign in _SIGNS.items():
        if ranges == sign:
            return Side(action=action, hunks=everything)
    if ranges in (_WHOLE, _UNCHANGED):
        return Side(hunks=everything if ranges == _WHOLE else [])
    bounds = [word.partition("-")[::2] for word in ranges.split(" ")]
    if not all(number.isascii() and number.isdigit() for pair in bounds for number in pair):
        return None
    numbers = [int(number) for pair in bounds for number in pair]
    if numbers != sorted(numbers):
        return None
    return Side(hunks=[Hunk(start=int(start), end=int(end)) for start, end in bounds])


def _beyond(hunks: list[Hunk], others: list[Hunk]) -> list[Hunk]:
    known = set(map(_identity, others))
    return [hunk for hunk in hunks if _identity(hunk) not in known]


def _identity(hunk: Hunk) -> object:
    """What two identical hunks have in common. One of unknown content is like no other."""
    return id(hunk) if hunk.digest is None else (hunk.start, hunk.end, hunk.digest)
