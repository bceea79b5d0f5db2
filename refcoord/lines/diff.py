"""Comparing and merging lists of lines."""

from __future__ import annotations

from refcoord.core.text import is_opaque
from refcoord.lines.blocks import cut_cost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Lines `[start, end)` of the old text become lines `[new_start, new_end)` of the new.
Hunk = tuple[int, int, int, int]

# A longest common subsequence takes one bit for each pair of lines.
_MOST_PAIRS = 400_000_000
# In a text that repeats itself, every place would have to be rated.
_FARTHEST_SLIDE = 100


def matches(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The positions of the lines that both have, in order."""
    head, tail = _common_ends(old, new)
    middle = _middle_matches(old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        *((i, i) for i in range(head)),
        *((head + i, head + j) for i, j in middle),
        *((len(old) - back, len(new) - back) for back in range(tail, 0, -1)),
    ]


def hunks(
    old: list[str],
    new: list[str],
    within: list[Hunk] | None = None,
    disturbance: Callable[[Hunk], tuple[int, ...]] = lambda _: (),
) -> list[Hunk]:
    """Find what changed, only inside the stretches `within` if they account for all of it.

    Where equal lines leave a choice, a hunk goes where it disturbs least, then between blocks.
    """
    if not (within and _covers_all_changes(within, old, new)):
        within = [(0, len(old), 0, len(new))]
    placed: list[Hunk] = []
    for number, stretch in enumerate(within):
        floor = placed[-1][1] if placed else 0
        ceiling = within[number + 1][0] if number + 1 < len(within) else len(old)
        start, end, new_start, new_end = _with_blanks(stretch, old, floor, ceiling)
        is_last = end == len(old) and start < end and new_start < new_end
        if is_last and old[-1] == new[-1] == "":  # the final line break stays the final one
            end -= 1
            new_end -= 1
        found = _join(_changes((start, end, new_start, new_end), old, new), old, new)
        for index, hunk in enumerate(found):
            low = max(start, placed[-1][1]) if placed else start
            high = found[index + 1][0] if index + 1 < len(found) else end
            options = _slides(hunk, old, new, low, high)
            if len(options) > 1:
                options.sort(key=lambda h: (disturbance(h), _cut_cost(h, old, new), -h[0]))
            placed.append(options[0])
    return placed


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


def _with_blanks(stretch: Hunk, old: list[str], floor: int, ceiling: int) -> Hunk:
    """Widen a stretch by the blank lines around it, which set it off and are all alike."""
    start, end, new_start, new_end = stretch
    up = down = 0
    while start - up > floor and not old[start - up - 1].strip():
        up += 1
    while end + down < ceiling and not old[end + down].strip():
        down += 1
    return start - up, end + down, new_start - up, new_end + down


def _changes(stretch: Hunk, old: list[str], new: list[str]) -> list[Hunk]:
    """Match a stretch's unique lines, and then each part between them.

    In one pass a brace or a blank line may pair with any other, and so scatter one change.
    """
    start, end, new_start, new_end = stretch
    head, tail = _common_ends(old[start:end], new[new_start:new_end])
    middle = (start + head, end - tail, new_start + head, new_end - tail)
    unique = set(old[middle[0] : middle[1]]).intersection(new[middle[2] : middle[3]])
    if not unique:
        return _gaps(middle, [])
    unique &= _unique(old[start:end]) & _unique(new[new_start:new_end])
    olds = [i for i in range(middle[0], middle[1]) if old[i] in unique]
    news = [j for j in range(middle[2], middle[3]) if new[j] in unique]
    pairs = matches([old[i] for i in olds], [new[j] for j in news])
    # Among all lines, braces may outvote a unique line. Alone, one may cut across a longer match.
    among_all = [(i, j) for i, j in _matches_in(middle, old, new) if old[i] in unique]
    alone = [(olds[i], news[j]) for i, j in pairs]
    options = [_between(anchors, middle, old, new) for anchors in (among_all, alone)]
    return min(options, key=lambda found: _lines_with_words(found, old))


def _between(
    anchors: list[tuple[int, int]], stretch: Hunk, old: list[str], new: list[str]
) -> list[Hunk]:
    parts = _gaps(stretch, anchors)
    return [hunk for part in parts for hunk in _gaps(part, _matches_in(part, old, new))]


def _lines_with_words(found: list[Hunk], old: list[str]) -> int:
    """Count the old lines that these hunks replace, less braces and blank lines."""
    return sum(any(map(str.isalnum, line)) for start, end, _, _ in found for line in old[start:end])


def _common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many lines both texts start with, and how many of the others they end with."""
    shortest = min(len(old), len(new))
    head = tail = 0
    while head < shortest and old[head] == new[head]:
        head += 1
    while tail < shortest - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return head, tail


def _unique(lines: list[str]) -> set[str]:
    is_single: dict[str, bool] = {}
    for line in lines:
        is_single[line] = line not in is_single
    return {line for line, single in is_single.items() if single}


def _matches_in(stretch: Hunk, old: list[str], new: list[str]) -> list[tuple[int, int]]:
    start, end, new_start, new_end = stretch
    return [(start + i, new_start + j) for i, j in matches(old[start:end], new[new_start:new_end])]


def _gaps(stretch: Hunk, pairs: list[tuple[int, int]]) -> list[Hunk]:
    start, end, new_start, new_end = stretch
    found = []
    for i, j in [*pairs, (end, new_end)]:
        if (i, j) != (start, new_start):
            found.append((start, i, new_start, j))
        start, new_start = i + 1, j + 1
    return found


def _join(found: list[Hunk], old: list[str], new: list[str]) -> list[Hunk]:
    """Make one of two insertions, or of two removals, that can slide together."""
    joined: list[Hunk] = []
    for hunk in found:
        later = hunk
        while joined:
            earlier = joined[-1]
            inserts = earlier[0] == earlier[1] and later[0] == later[1]
            if not (inserts or (earlier[2] == earlier[3] and later[2] == later[3])):
                break
            up = _slides(later, old, new, earlier[1], later[1])[0]
            down = _slides(earlier, old, new, earlier[0], up[0])[-1]
            if down[1] != up[0]:
                break
            joined.pop()
            later = (down[0], up[1], down[2], up[3])
        joined.append(later)
    return joined


def _slides(hunk: Hunk, old: list[str], new: list[str], floor: int, ceiling: int) -> list[Hunk]:
    """List the places, from the top, where an insertion or a removal gives the same text."""
    start, end, new_start, new_end = hunk
    if start < end and new_start < new_end:
        return [hunk]
    text, first, last = _changed_side(hunk, old, new)
    up = down = 0
    while up < min(start - floor, _FARTHEST_SLIDE) and text[first - up - 1] == text[last - up - 1]:
        up += 1
    while down < min(ceiling - end, _FARTHEST_SLIDE) and text[first + down] == text[last + down]:
        down += 1
    return [(start + k, end + k, new_start + k, new_end + k) for k in range(-up, down + 1)]


def _changed_side(hunk: Hunk, old: list[str], new: list[str]) -> tuple[list[str], int, int]:
    start, end, new_start, new_end = hunk
    return (new, new_start, new_end) if start == end else (old, start, end)


def _cut_cost(hunk: Hunk, old: list[str], new: list[str]) -> tuple[int, ...]:
    return cut_cost(*_changed_side(hunk, old, new))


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
