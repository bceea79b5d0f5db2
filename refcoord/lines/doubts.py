"""Which changes a session's commit must ask about before it leaves them out (spec L12)."""

from __future__ import annotations

from itertools import groupby

from refcoord.core.model import Struct
from refcoord.lines.owners import (
    UNOWNED,
    Owners,
    belongs_to,
    is_certain,
    joint,
    session_of,
    sessions_in,
    uncertain,
)
from refcoord.lines.weave import ADDED, REMOVED, Weave, numbered, runs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from refcoord.lines.replay import FileOwnership

# It happened during one of the session's commands.
PROBABLE = "probable"
# It is the person's, on or between the session's lines.
INSIDE = "inside"
# It is the work of a session that is gone, in a file that this one has continued.
LEFT_OVER = "left_over"


class Doubt(Struct):
    """Successive changed lines with the same owners, or a change of mode, that may belong along."""

    path: str
    reason: str
    owners: Owners
    # Empty for a change of mode.
    lines: Weave
    # Where the lines start in the weave, and in the working text.
    index: int = 0
    number: int = 0
    # The command behind a probable change.
    cause: str = ""


def doubts_in(
    path: str, ownership: FileOwnership, names: frozenset[str], live: set[str]
) -> list[Doubt]:
    """Find the changes that may belong in a commit of the sessions in `names`.

    Probable lines count as their own here, so that no answer raises a further question.
    """
    if names.isdisjoint(sessions_in(ownership.parties)):
        return []
    weave = ownership.weave
    numbers = [number for number, _ in numbered(weave)]
    found = []
    for start, end in runs(weave):
        is_inside = _encloses_unowned(weave[start:end], names)
        index = start
        for owners, group in groupby(weave[start:end], key=lambda line: line[2]):
            lines = list(group)
            if reason := _reason(owners, names, live, is_inside=is_inside):
                doubt = Doubt(path=path, reason=reason, owners=owners, lines=lines, index=index)
                doubt.number = numbers[index]
                found.append(doubt)
            index += len(lines)
    if reason := _reason(ownership.mode_owners, names, live, is_inside=False):
        found.append(Doubt(path=path, reason=reason, owners=ownership.mode_owners, lines=[]))
    causes = ownership.causes or {}
    for doubt in found:
        if doubt.reason == PROBABLE:
            doubt.cause = next((causes[name] for name in sorted(names) if name in causes), "")
    return found


def known_others(doubt: Doubt, names: frozenset[str]) -> set[str]:
    """Who else is known to have had a hand in the lines, the person included."""
    return {session_of(o) for o in doubt.owners if o == UNOWNED or is_certain(o)} - names


def take(ownership: FileOwnership, doubts: list[Doubt], authors: Owners) -> None:
    """Make these changes the authors'. A subagent that was a candidate keeps its part in them."""

    def taken(owners: Owners) -> Owners:
        return joint(o.removeprefix("?") for o in owners if session_of(o) in authors) or authors

    _reassign(ownership, doubts, taken)


def disown(ownership: FileOwnership, doubts: list[Doubt], names: frozenset[str]) -> None:
    """Strike these sessions off the candidates, except on lines that they had written before."""

    def left(owners: Owners) -> Owners:
        if not names.isdisjoint(owners):
            return owners
        return tuple(o for o in owners if session_of(o) not in names) or (UNOWNED,)

    _reassign(ownership, doubts, left)


def _reason(owners: Owners, names: frozenset[str], live: set[str], *, is_inside: bool) -> str:
    if not owners or belongs_to(owners, names):
        return ""
    others = sessions_in(owners) - names
    has_written = not names.isdisjoint(owners)
    if has_written and not (others & live).isdisjoint(owners):
        return ""  # a clash, which takes more than an answer
    if any(uncertain(name) in owners for name in names):
        return PROBABLE
    if others == {UNOWNED}:
        return INSIDE if has_written or is_inside else ""
    return LEFT_OVER if others.isdisjoint(live) else ""


def _encloses_unowned(run: Weave, names: frozenset[str]) -> bool:
    """Whether an unowned line lies between two of these sessions', in the old text or the new."""
    for mark in (ADDED, REMOVED):
        side = [line[2] for line in run if line[0] == mark]
        own = [i for i, owners in enumerate(side) if not names.isdisjoint(sessions_in(owners))]
        if own and (UNOWNED,) in side[own[0] : own[-1]]:
            return True
    return False


def _reassign(
    ownership: FileOwnership, doubts: list[Doubt], new_owners: Callable[[Owners], Owners]
) -> None:
    weave = list(ownership.weave)
    for doubt in doubts:
        owners = new_owners(doubt.owners)
        lines = [(mark, text, owners) for mark, text, _ in doubt.lines]
        weave[doubt.index : doubt.index + len(lines)] = lines
        if not lines:
            ownership.mode_owners = owners
    ownership.weave = weave
