"""How a weave follows a change to the working text (spec L3, L4)."""

from __future__ import annotations

from itertools import groupby

from refcoord.core.text import is_opaque
from refcoord.lines import diff
from refcoord.lines.diff import Hunk
from refcoord.lines.formatting import pieces, without_layout
from refcoord.lines.owners import (
    UNOWNED,
    Owners,
    certainty,
    is_certain,
    joint,
    session_of,
    uncertain,
)
from refcoord.lines.weave import (
    ADDED,
    KEPT,
    REMOVED,
    Line,
    Weave,
    numbered,
    owners_in,
    working_text,
)

# The places of a removed line and of an added one that reads the same.
Pair = tuple[int, int]


def apply_edit(
    weave: Weave,
    new: list[str],
    authors: Owners,
    *,
    deliberate: bool = False,
    within: list[Hunk] | None = None,
) -> Weave:
    """The weave after `authors` have made the working text `new`.

    A change to someone else's uncommitted line makes it a clash, unless it only touches layout
    and was not `deliberate`, as an editing tool's is. `within` is what that tool quoted.
    """
    old = working_text(weave)
    if old == new:
        return weave
    if not old and weave:
        return _recreate(weave, new, authors)
    slots = [index for index, (mark, _, _) in enumerate(weave) if mark != REMOVED]
    held = [weave[slot][2] for slot in slots]
    found = _slide_hunks(
        diff.hunks(old, new, within), old, new, held, _after_gaps(weave, authors), authors
    )
    moved = {} if deliberate else _moved_lines(found, old, held)
    result: Weave = []
    done = 0
    for (start, end, new_start, new_end), cosmetic in _split_hunks(found, old, new, deliberate):
        first = slots[start] if start < end else slots[start - 1] + 1 if start else 0
        last = slots[end - 1] + 1 if start < end else first
        result += weave[done:first]
        done = last
        lines = new[new_start:new_end]
        prior = joint(*held[start:end])
        if cosmetic and start == end:  # a formatter's blank lines go with what they set off
            prior = next(
                filter(None, held[start : start + 1] + held[max(start - 1, 0) : start]), ()
            )
        owners = prior if cosmetic and prior else _with_authors(prior, authors)
        if prior and not cosmetic:
            _share_removals(result, prior, authors)
        for mark, text, was in weave[first:last]:
            if mark != ADDED:
                result.append((REMOVED, text, was or (owners if cosmetic else authors)))
        result += [
            (ADDED, text, owners if cosmetic else moved.get(without_layout(text), owners))
            for text in lines
        ]
    result += weave[done:]
    if not new or is_opaque(new):  # this completes everyone's deletions
        result = [(mark, text, _with_authors(owners, authors)) for mark, text, owners in result]
    return _cancel_reverted(result)


def _cancel_reverted(weave: Weave) -> Weave:
    """Turn lines that were removed and put back into unchanged ones.

    First within each session's own stretches, then across those of several.
    """
    stretches = (list(lines) for _, lines in groupby(weave, key=_sessions))
    weave = [line for lines in stretches for line in _keep_pairs(lines, _pairs(lines))]
    runs = (list(lines) for _, lines in groupby(weave, key=lambda line: line[0] == KEPT))
    return [line for run in runs for line in _keep_pairs(run, _put_back(run, _pairs(run)))]


def _recreate(weave: Weave, new: list[str], authors: Owners) -> Weave:
    """Weave a new file into a deleted one's place. The two cannot be committed apart."""
    owners = _with_authors(joint(set(owners_in(weave)) - {UNOWNED}), authors)
    removed = [(REMOVED, text, owners) for _, text, _ in weave]
    return _cancel_reverted(removed + [(ADDED, text, owners) for text in new])


def _after_gaps(weave: Weave, authors: Owners) -> set[int]:
    """The working lines that come right after lines that someone else has removed."""
    return {
        number - 1
        for number, (mark, _, owners) in numbered(weave)
        if mark == REMOVED and set(authors).isdisjoint(owners)
    }


def _with_authors(owners: Owners, authors: Owners) -> Owners:
    settled = [uncertain(author) for author in authors if is_certain(author)]
    return joint((owner for owner in owners if owner not in settled), authors)


def _split_hunks(
    found: list[Hunk], old: list[str], new: list[str], deliberate: bool
) -> list[tuple[Hunk, bool]]:
    cut = []
    for whole in found:
        for hunk, cosmetic in [(whole, False)] if deliberate else pieces(old, new, whole):
            start, end, new_start, new_end = hunk
            if not cosmetic and end - start == new_end - new_start:
                # Line for line, so that a clash stays with the line that it is about.
                pairs = zip(range(start, end), range(new_start, new_end), strict=True)
                cut += [((i, i + 1, j, j + 1), False) for i, j in pairs]
            else:
                cut.append((hunk, cosmetic))
    return cut


def _moved_lines(found: list[Hunk], old: list[str], held: list[Owners]) -> dict[str, Owners]:
    """The owners of removed lines, for those that turn up elsewhere, as sorted imports do."""
    removed = [
        (without_layout(old[i]), held[i]) for start, end, _, _ in found for i in range(start, end)
    ]
    return {text: owners for text, owners in removed if owners and any(map(str.isalnum, text))}


def _slide_hunks(
    found: list[Hunk],
    old: list[str],
    new: list[str],
    held: list[Owners],
    after_gap: set[int],
    authors: Owners,
) -> list[Hunk]:
    """Where equal lines leave a choice, place a hunk so that it disturbs other owners least."""

    def disturbance(hunk: Hunk) -> tuple[int, ...]:
        start, end, _, _ = hunk
        if start == end:
            is_inside = 0 < start < len(old) and held[start - 1] == held[start]
            return (is_inside and held[start] not in ((), authors),)
        taken = held[start:end]
        foreign = sum(bool(owners) and set(authors).isdisjoint(owners) for owners in taken)
        return (
            foreign,
            len(after_gap.intersection(range(start + 1, end))),
            len(set(taken)),
            taken.count(()),
        )

    slid: list[Hunk] = []
    for number, hunk in enumerate(found):
        start, end, new_start, new_end = hunk
        options = [hunk]
        if (start == end or new_start == new_end) and any(held[max(start - 1, 0) : end + 1]):
            text, first, last = (new, new_start, new_end) if start == end else (old, start, end)
            floor = slid[-1][1] if slid else 0
            ceiling = found[number + 1][0] if number + 1 < len(found) else len(old)
            up = down = 0
            while start - up > floor and text[first - up - 1] == text[last - up - 1]:
                up += 1
            while end + down < ceiling and text[first + down] == text[last + down]:
                down += 1
            options += [
                (start + k, end + k, new_start + k, new_end + k) for k in range(-up, down + 1)
            ]
        slid.append(min(options, key=disturbance))
    return slid


def _share_removals(result: Weave, prior: Owners, authors: Owners) -> None:
    """Add the author to the removed lines just above, whose replacement it has changed."""
    index = len(result) - 1
    while index >= 0 and result[index][0] == REMOVED and set(result[index][2]) & set(prior):
        _, text, owners = result[index]
        result[index] = (REMOVED, text, _with_authors(owners, authors))
        index -= 1


def _sessions(line: Line) -> set[str]:
    return set(map(session_of, line[2]))


def _pairs(run: Weave) -> list[Pair]:
    removed, added = ([i for i, line in enumerate(run) if line[0] == m] for m in (REMOVED, ADDED))
    found = diff.matches([run[i][1] for i in removed], [run[i][1] for i in added])
    return [(removed[i], added[j]) for i, j in found]


def _put_back(run: Weave, pairs: list[Pair]) -> list[Pair]:
    """Leave out lines that only happen to read the same, like the ends of two functions."""
    if not pairs or 2 * len(pairs) == len(run):
        return pairs
    paired = {added for _, added in pairs}
    adding = {line[2] for i, line in enumerate(run) if line[0] == ADDED and i not in paired}
    return [
        (i, j)
        for i, j in pairs
        if min(certainty(run[i][2]), certainty(run[j][2])) < 2
        or (_sessions(run[i]) & _sessions(run[j]) and run[j][2] not in adding)
    ]


def _keep_pairs(run: Weave, pairs: list[Pair]) -> Weave:
    """The run with each pair as one unchanged line. Both texts keep their order."""
    if not pairs:
        return run
    result: Weave = []
    last = {REMOVED: -1, ADDED: -1}
    for removed, added in [*pairs, (len(run), len(run))]:
        before = {REMOVED: removed, ADDED: added}
        between = [i for m in last for i in range(last[m] + 1, before[m]) if run[i][0] == m]
        result += [run[i] for i in sorted(between)]
        result += [(KEPT, text, ()) for _, text, _ in run[added : added + 1]]
        last = before
    return result
