"""Telling a formatter's work from a change of content (spec L4)."""

from __future__ import annotations

from itertools import pairwise

from refcoord.lines.diff import Hunk

# What formatters add, drop and swap.
_LAYOUT = str.maketrans("", "", " \t\r\f\"'(),;\\\ufeff")


def without_layout(text: str) -> str:
    return text.translate(_LAYOUT)


def pieces(old: list[str], new: list[str], hunk: Hunk) -> list[tuple[Hunk, bool]]:
    """Cut a hunk into corresponding pieces, each with whether only layout changed."""
    start, end, new_start, new_end = hunk
    before = list(map(without_layout, old[start:end]))
    after = list(map(without_layout, new[new_start:new_end]))
    head = _same_runs(before, after)
    i, j = head[-1]
    tail = _same_runs([t[::-1] for t in before[i:][::-1]], [t[::-1] for t in after[j:][::-1]])
    cuts = [*head, *((len(before) - i, len(after) - j) for i, j in reversed(tail))]
    found: list[tuple[Hunk, bool]] = []
    for number, ((i, j), (next_i, next_j)) in enumerate(pairwise(cuts)):
        piece = (start + i, start + next_i, new_start + j, new_start + next_j)
        lines = old[piece[0] : piece[1]] + new[piece[2] : piece[3]]
        cosmetic = number != len(head) - 1
        if found and cosmetic and len(lines) == 1 and lines[0].strip().startswith(")"):
            # A closing bracket that has moved to or from a line of its own stays with its call.
            (first, _, new_first, _), cosmetic = found.pop()
            piece = (first, piece[1], new_first, piece[3])
        if lines:
            found.append((piece, cosmetic))
    return _with_own_spacing(found)


def _with_own_spacing(found: list[tuple[Hunk, bool]]) -> list[tuple[Hunk, bool]]:
    """Count the blank lines and brackets that are inserted next to new content as part of it."""
    content = next((number for number, (_, cosmetic) in enumerate(found) if not cosmetic), None)
    if content is None:
        return found
    inserts = [start == end for (start, end, _, _), _ in found]
    first = last = content
    while first > 0 and inserts[first - 1]:
        first -= 1
    while last + 1 < len(found) and inserts[last + 1]:
        last += 1
    start, _, new_start, _ = found[first][0]
    _, end, _, new_end = found[last][0]
    return [*found[:first], ((start, end, new_start, new_end), False), *found[last + 1 :]]


def _same_runs(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """The points, from the start, at which both sides have spelled the same so far."""
    cuts = [(0, 0)]
    i = j = 0
    one = other = ""
    while one.startswith(other) or other.startswith(one):
        more_before, more_after = i < len(before), j < len(after)
        if one == other and more_before and more_after and bool(before[i]) == bool(after[j]):
            one, other = before[i], after[j]
            i += 1
            j += 1
        elif more_before and (len(one) < len(other) or (one == other and not before[i])):
            one += before[i]
            i += 1
        elif more_after and (len(other) < len(one) or (one == other and not after[j])):
            other += after[j]
            j += 1
        else:
            break
        if one == other:
            cuts.append((i, j))
            one = other = ""
    return cuts
