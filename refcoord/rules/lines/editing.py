"""How a weave follows a change to the working text (spec L3, L4)."""

from __future__ import annotations

from refcoord.rules.lines import diffs
from refcoord.rules.lines.cancelling import cancelled
from refcoord.rules.lines.diffs import Hunk
from refcoord.rules.lines.owners import UNOWNED, Owners, is_certain, joint, uncertain
from refcoord.rules.lines.reformats import essence, pieces
from refcoord.rules.lines.weave import ADDED, REMOVED, Weave, numbered, owners_in, working_text


def edited(weave: Weave, new: list[str], author: str, *, deliberate: bool = False) -> Weave:
    """The weave after `author` has made the working text `new`.

    A change to someone else's uncommitted line makes it a clash, unless it only touches layout
    and was not `deliberate`, as an editing tool's is.
    """
    old = working_text(weave)
    if old == new:
        return weave
    if not old and weave:
        return _recreated(weave, new, author)
    slots = [index for index, (mark, _, _) in enumerate(weave) if mark != REMOVED]
    held = [weave[slot][2] for slot in slots]
    found = _slid(diffs.hunks(old, new), old, new, held, _after_gaps(weave, author), author)
    moved = {} if deliberate else _moved_lines(found, old, held)
    result: Weave = []
    done = 0
    for (start, end, new_start, new_end), cosmetic in _cut(found, old, new, deliberate):
        first = slots[start] if start < end else slots[start - 1] + 1 if start else 0
        last = slots[end - 1] + 1 if start < end else first
        result += weave[done:first]
        done, lines = last, new[new_start:new_end]
        prior = joint(*held[start:end])
        if cosmetic and start == end:  # a formatter's blank lines go with what they set off
            prior = next(
                filter(None, held[start : start + 1] + held[max(start - 1, 0) : start]), ()
            )
        owners = prior if cosmetic and prior else _with_author(prior, author)
        if prior and not cosmetic:
            _share_removals(result, prior, author)
        for mark, text, was in weave[first:last]:
            if mark != ADDED:
                result.append((REMOVED, text, was or (owners if cosmetic else (author,))))
        result += [
            (ADDED, text, owners if cosmetic else moved.get(essence(text), owners))
            for text in lines
        ]
    result += weave[done:]
    if not new or diffs.is_opaque(new):  # this completes everyone's deletions
        result = [(mark, text, _with_author(owners, author)) for mark, text, owners in result]
    return cancelled(result)


def _recreated(weave: Weave, new: list[str], author: str) -> Weave:
    """A deletion and a new file in its place cannot be committed apart."""
    owners = _with_author(joint(set(owners_in(weave)) - {UNOWNED}), author)
    removed = [(REMOVED, text, owners) for _, text, _ in weave]
    return cancelled(removed + [(ADDED, text, owners) for text in new])


def _after_gaps(weave: Weave, author: str) -> set[int]:
    """The working lines that come right after lines that someone else has removed."""
    return {
        number - 1
        for number, (mark, _, owners) in numbered(weave)
        if mark == REMOVED and author not in owners
    }


def _with_author(owners: Owners, author: str) -> Owners:
    return joint(
        (o for o in owners if not (is_certain(author) and o == uncertain(author))), [author]
    )


def _cut(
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
    removed = [(essence(old[i]), held[i]) for start, end, _, _ in found for i in range(start, end)]
    return {text: owners for text, owners in removed if owners and any(map(str.isalnum, text))}


def _slid(
    found: list[Hunk],
    old: list[str],
    new: list[str],
    held: list[Owners],
    after_gap: set[int],
    author: str,
) -> list[Hunk]:
    """Where equal lines leave a choice, place a hunk so that it disturbs other owners least."""

    def disturbance(hunk: Hunk) -> tuple[int, ...]:
        start, end, _, _ = hunk
        if start == end:
            is_inside = 0 < start < len(old) and held[start - 1] == held[start]
            return (is_inside and held[start] not in ((), (author,)),)
        taken = held[start:end]
        foreign = sum(bool(owners) and author not in owners for owners in taken)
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


def _share_removals(result: Weave, prior: Owners, author: str) -> None:
    """Changing what replaced a line changes that line too."""
    index = len(result) - 1
    while index >= 0 and result[index][0] == REMOVED and set(result[index][2]) & set(prior):
        _, text, owners = result[index]
        result[index] = (REMOVED, text, _with_author(owners, author))
        index -= 1
