"""How a weave follows a change to the committed text, and what a commit carries (spec L5)."""

from __future__ import annotations

from collections import Counter

from refcoord.lines import diff
from refcoord.lines.owners import UNOWNED, Owners, belongs_to, is_clash, joint, session_of
from refcoord.lines.weave import (
    ADDED,
    KEPT,
    REMOVED,
    Line,
    Weave,
    committed_text,
    mark_committed,
    only,
    owners_in,
    runs,
    unchanged,
    working_text,
)

_NOBODY = (UNOWNED,)


def rebase(weave: Weave, base: list[str]) -> Weave:
    """The same working text, as changes to `base`."""
    if base == working_text(weave):
        return unchanged(base)
    lines = _without_false_removals(weave)
    if base == committed_text(weave):
        if len(lines) == len(weave):
            return weave
    elif names := _exact_share(weave, base):
        return mark_committed(weave, names)
    placed = _align(lines, base)
    result: Weave = []
    i = j = 0
    for next_i, next_j in [*placed, (len(lines), len(base))]:
        result += [(REMOVED, text, _NOBODY) for text in base[j:next_j]]
        result += [
            (ADDED, t, owners or _NOBODY) for m, t, owners in lines[i:next_i] if m != REMOVED
        ]
        result += [
            line if line[0] == REMOVED else (KEPT, line[1], ())
            for line in lines[next_i : next_i + 1]
        ]
        i, j = next_i + 1, next_j + 1
    return result


def owners_of_staged(weave: Weave, staged: list[str]) -> Owners:
    """Whose changes a commit of `staged` would hold."""
    if staged == committed_text(weave):
        return ()
    if staged == working_text(weave):
        return owners_in(weave)
    if names := _exact_share(weave, staged):
        return joint(*(owners for _, _, owners in weave if belongs_to(owners, names)))
    found: list[Owners] = []
    i = j = 0
    for next_i, next_j in [*_align(weave, staged), (len(weave), len(staged))]:
        left_out = weave[i:next_i]
        found += [owners or _NOBODY for mark, _, owners in left_out if mark != ADDED]
        if j < next_j:  # an earlier version of the changes here
            found.append(owners_in(left_out) or _NOBODY)
        found += [owners for mark, _, owners in weave[next_i : next_i + 1] if mark == ADDED]
        i, j = next_i + 1, next_j + 1
    return joint(*found)


def staged_with(weave: Weave, staged: list[str], names: frozenset[str]) -> list[str]:
    """What is staged, plus these sessions' changes, less any earlier version of those."""
    if names.issuperset(map(session_of, owners_of_staged(weave, staged))):
        return only(weave, names)
    result = rebase(weave, staged)
    for start, end in runs(result):
        run = result[start:end]
        others = joint(*(o for mark, _, o in run if (mark, o) != (REMOVED, _NOBODY)))
        if others and names.issuperset(others) and _NOBODY not in (o for _, _, o in weave):
            result[start:end] = [(mark, text, others) for mark, text, _ in run]
    return only(result, names)


def _without_false_removals(weave: Weave) -> Weave:
    """Leave out unowned removals if one is an addition's other half, to work them out afresh."""
    counts = Counter(committed_text(weave))
    added = {text for mark, text, _ in weave if mark == ADDED}
    removed = (text for mark, text, owners in weave if (mark, owners) == (REMOVED, _NOBODY))
    if not any(counts[text] == 1 and text in added for text in removed):
        return weave
    return [line for line in weave if (line[0], line[2]) != (REMOVED, _NOBODY)]


def _exact_share(weave: Weave, text: list[str]) -> frozenset[str] | None:
    """The one session whose changes, and no others, make this text."""
    for owner in owners_in(weave):
        names = frozenset([owner])
        if only(weave, names) == text and not any(is_clash(o) and owner in o for _, _, o in weave):
            return names
    return None


def _align(weave: Weave, text: list[str]) -> list[tuple[int, int]]:
    """Match lines, and among equal ones prefer those that were committed."""
    pairs = diff.matches([line[1] for line in weave], text)
    if len(anchored := _align_committed_first(weave, text)) >= len(pairs):
        pairs = anchored
    for number in [*range(len(pairs)), *reversed(range(len(pairs)))]:
        i, j = pairs[number]
        if weave[i][0] != KEPT:
            low = pairs[number - 1][0] + 1 if number else 0
            high = pairs[number + 1][0] if number + 1 < len(pairs) else len(weave)
            equals = [i, *(k for k in range(low, high) if weave[k][1] == text[j])]
            pairs[number] = (min(equals, key=lambda k: _match_rank(weave[k])), j)
    return pairs


def _align_committed_first(weave: Weave, text: list[str]) -> list[tuple[int, int]]:
    """Match the committed lines, and the added ones only with what is left between those."""
    slots = [index for index, line in enumerate(weave) if line[0] != ADDED]
    committed = committed_text(weave)
    anchors: list[tuple[int, int]] = []
    done = new_done = 0
    for start, end, new_start, new_end in diff.hunks(committed, text):
        anchors += zip(slots[done:start], range(new_done, new_start), strict=True)
        done, new_done = end, new_end
    anchors += zip(slots[done:], range(new_done, len(text)), strict=True)
    pairs: list[tuple[int, int]] = []
    i = j = 0
    for next_i, next_j in [*anchors, (len(weave), len(text))]:
        if i < next_i and j < next_j:
            between = diff.matches([line[1] for line in weave[i:next_i]], text[j:next_j])
            pairs += [(i + a, j + b) for a, b in between]
        pairs.append((next_i, next_j))
        i, j = next_i + 1, next_j + 1
    return pairs[:-1]


def _match_rank(line: Line) -> int:
    """Rank equal lines: the lowest is the likeliest to be the one that was committed."""
    mark, _, owners = line
    return 0 if mark == KEPT else 1 if mark == REMOVED else 2 if owners == _NOBODY else 3
