"""How a weave follows a change to the working text (spec L3, L4)."""

from __future__ import annotations

from itertools import groupby

from refcoord.core.text import is_opaque
from refcoord.lines import diff
from refcoord.lines.diff import Hunk
from refcoord.lines.formatting import pieces
from refcoord.lines.moves import Moves
from refcoord.lines.owners import (
    UNOWNED,
    Owners,
    certainty,
    is_certain,
    joint,
    session_of,
    sessions_in,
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
    after_gap = _after_gaps(weave, authors)
    found = diff.hunks(old, new, within, lambda hunk: _disturbance(hunk, held, after_gap, authors))
    moves = Moves(found, old, new, held, authors)
    result: Weave = []
    done = 0
    for (start, end, new_start, new_end), cosmetic in _split_hunks(found, old, new, deliberate):
        first = slots[start] if start < end else slots[start - 1] + 1 if start else 0
        last = slots[end - 1] + 1 if start < end else first
        result += weave[done:first]
        done = last
        prior = joint(*held[start:end])
        if cosmetic and start == end:  # a formatter's blank lines go with what they set off
            prior = next(
                filter(None, held[start : start + 1] + held[max(start - 1, 0) : start]), ()
            )
        owners = prior if cosmetic and prior else _with_authors(prior, authors)
        if prior and not cosmetic:
            _share_removals(result, prior, authors)
        taken = weave[first:last]
        for mark, text, was in taken if cosmetic else moves.mark_stranded(taken):
            if mark != ADDED:
                result.append((REMOVED, text, was or (owners if cosmetic else authors)))
        for index in range(new_start, new_end):
            moved = () if cosmetic else moves.owners_at(index, deliberate=deliberate)
            result.append((ADDED, new[index], moved or owners))
    result = moves.mark_copies(result + weave[done:])
    if not new or is_opaque(new):  # this completes everyone's deletions
        widened = {owners: _with_authors(owners, authors) for owners in {o for _, _, o in result}}
        result = [(mark, text, widened[owners]) for mark, text, owners in result]
    return _cancel_reverted(result)


def _cancel_reverted(weave: Weave) -> Weave:
    """Turn lines that were removed and put back into unchanged ones.

    First within each session's own stretches, then across those of several.
    """
    if not {ADDED, REMOVED} <= {mark for mark, _, _ in weave}:
        return weave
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


def _disturbance(
    hunk: Hunk, held: list[Owners], after_gap: set[int], authors: Owners
) -> tuple[int, ...]:
    """Rate how much a hunk at this place would cut into other owners' changes."""
    start, end, _, _ = hunk
    if start == end:
        is_inside = 0 < start < len(held) and held[start - 1] == held[start]
        return (is_inside and held[start] not in ((), authors),)
    taken = held[start:end]
    foreign = sum(bool(owners) and set(authors).isdisjoint(owners) for owners in taken)
    return (
        foreign,
        len(after_gap.intersection(range(start + 1, end))),
        len(set(taken)),
        taken.count(()),
    )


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
    paired = {index for pair in pairs for index in pair}
    adding = {line[2] for i, line in enumerate(run) if line[0] == ADDED and i not in paired}
    removed = (line[2] for i, line in enumerate(run) if line[0] == REMOVED and i not in paired)
    removing = sessions_in(joint(*removed))

    def is_put_back(removers: Owners, adders: Owners) -> bool:
        if min(certainty(removers), certainty(adders)) < 2:
            return adders not in adding or removing.isdisjoint(sessions_in(removers))
        return adders not in adding and not sessions_in(removers).isdisjoint(sessions_in(adders))

    return [(i, j) for i, j in pairs if is_put_back(run[i][2], run[j][2])]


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
