"""Comparing and merging lists of lines."""

from __future__ import annotations

from refcoord.core.text import is_opaque

# Lines `[start, end)` of the old text become lines `[new_start, new_end)` of the new.
Hunk = tuple[int, int, int, int]

# A longest common subsequence takes one bit for each pair of lines.
_MOST_PAIRS = 400_000_000


def matches(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The positions of the lines that both have, in order."""
    shortest = min(len(old), len(new))
    head = tail = 0
    while head < shortest and old[head] == new[head]:
        head += 1
    while tail < shortest - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    middle = _middle_matches(old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        *((i, i) for i in range(head)),
        *((head + i, head + j) for i, j in middle),
        *((len(old) - back, len(new) - back) for back in range(tail, 0, -1)),
    ]


def hunks(old: list[str], new: list[str], within: list[Hunk] | None = None) -> list[Hunk]:
    """Find what changed, only inside the stretches `within` if they account for all of it."""
    if within and _covers_all_changes(within, old, new):
        return [
            (start + a, start + b, new_start + c, new_start + d)
            for start, end, new_start, new_end in within
            for a, b, c, d in hunks(old[start:end], new[new_start:new_end])
        ]
    found = []
    start = new_start = 0
    for i, j in [*matches(old, new), (len(old), len(new))]:
        if (i, j) != (start, new_start):
            found.append((start, i, new_start, j))
        start, new_start = i + 1, j + 1
    return found


def merge(base: list[str], ours: list[str], theirs: list[str]) -> list[str] | None:
    """Both sides' changes, or None if they clash on a line. Neighbouring lines do not clash."""
    if base in (ours, theirs) or ours == theirs:
        return theirs if base == ours else ours
    if not (ours and theirs) or any(map(is_opaque, (base, ours, theirs))):
        return None
    if not base:  # two new files of one name
        return _containing(ours, theirs)
    changes = dict.fromkeys(
        (start, end, tuple(side[new_start:new_end]))
        for side in (ours, theirs)
        for start, end, new_start, new_end in hunks(base, side)
    )
    merged: list[str] = []
    done = 0
    last_lines = None
    for start, end, inserted in sorted(changes, key=lambda change: change[:2]):
        lines = list(inserted)
        if start < done:
            return None
        if start == end == done and last_lines is not None:
            # Both inserted here. What they inserted alike is kept once.
            del merged[len(merged) - len(last_lines) :]
            lines = _containing(last_lines, lines) or last_lines + lines
        merged += [*base[done:start], *lines]
        done = end
        last_lines = lines if start == end else None
    return merged + base[done:]


def _containing(first: list[str], second: list[str]) -> list[str] | None:
    """The one that has all the other's lines, if either does."""
    shorter, longer = sorted((first, second), key=len)
    return longer if len(matches(shorter, longer)) == len(shorter) else None


def _middle_matches(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    if set(old).isdisjoint(new):
        return []
    # Most edits are settled above, which saves hooks this import.
    from rapidfuzz.distance import Indel, Levenshtein

    numbers: dict[str, int] = {}
    one, other = ([numbers.setdefault(line, len(numbers)) for line in side] for side in (old, new))
    if len(one) * len(other) <= _MOST_PAIRS:
        steps = Indel.opcodes(one, other)
    else:
        steps = Levenshtein.opcodes(one, other, score_hint=64)
    return [(b.a + k, b.b + k) for b in steps.as_matching_blocks() for k in range(b.size)]


def _covers_all_changes(stretches: list[Hunk], old: list[str], new: list[str]) -> bool:
    done = new_done = 0
    for start, end, new_start, new_end in [*stretches, (len(old), len(old), len(new), len(new))]:
        if start < done or old[done:start] != new[new_done:new_start]:
            return False
        done, new_done = end, new_end
    return True
