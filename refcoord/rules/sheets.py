"""One file's ownership over time: folding in what hooks saw, noticing losses (spec L6-L7)."""

from __future__ import annotations

from refcoord.rules import limits
from refcoord.rules.diffs import merge
from refcoord.rules.editing import edited
from refcoord.rules.model import Struct
from refcoord.rules.owners import UNOWNED, Owners, certainty, is_certain, joint, session_of
from refcoord.rules.rebasing import rebased
from refcoord.rules.reformats import essence
from refcoord.rules.weave import (
    ADDED,
    REMOVED,
    Weave,
    committed_text,
    only,
    owners_in,
    reassigned,
    runs,
    without,
    working_text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Step(Struct):
    """One change that a hook saw."""

    author: str
    # None if the file was clean.
    before: list[str] | None
    after: list[str]
    # Made by an editing tool, as opposed to a shell command.
    deliberate: bool = False
    changes_mode: bool = False


class Loss(Struct):
    """The file as it was just before some of a session's changes vanished from it."""

    session: str
    weave: Weave
    at: float
    # Whether the session is yet to hear of it. It never hears of what it did itself.
    is_news: bool
    by_itself: bool


class Sheet(Struct):
    weave: Weave
    losses: list[Loss]
    # Who changed the executable bit; empty if nobody did.
    mode_owners: Owners = ()
    # The file's mode when it was last there.
    mode: str = ""

    @property
    def owners(self) -> Owners:
        return joint(owners_in(self.weave), self.mode_owners)

    def reassign(self, new_owners: Callable[[Owners], Owners]) -> None:
        self.weave = reassigned(self.weave, new_owners)
        self.mode_owners = self.mode_owners and new_owners(self.mode_owners)


def fold(
    sheet: Sheet, steps: list[Step], base: list[str], work: list[str], stranger: str, now: float
) -> None:
    """Bring a sheet up to today's committed and working text.

    What changed between the steps is put down to `stranger`.
    """
    sheet.weave = rebased(sheet.weave, base)
    for step in steps:
        # Steps overlap in time, so going back to this one's start may undo another's work.
        start = sheet.weave
        _move(sheet, base if step.before is None else step.before, stranger, now)
        went_back = sheet.weave is not start
        _move(sheet, step.after, step.author, now, deliberate=step.deliberate)
        if went_back:
            sheet.weave = _reclaimed(sheet.weave, start, (step.author,))
        if step.changes_mode:
            sheet.mode_owners = (step.author,)
    _move(sheet, work, stranger, now)
    sheet.weave = rebased(sheet.weave, base)
    recent = [loss for loss in sheet.losses if now < loss.at + limits.HISTORY_KEPT]
    sheet.losses = recent[-limits.LOSSES_PER_FILE :]


def renamed(old: Sheet, new: Sheet, mover: str) -> None:
    """Lines that moved to a new name stay their owners', and are not lost from the old one."""
    for loss in list(old.losses):
        if working_text(loss.weave) == working_text(new.weave):
            new.weave = _reclaimed(new.weave, loss.weave, (mover,))
            old.losses.remove(loss)


def restored(loss: Loss, work: list[str]) -> list[str] | None:
    """Today's text with the lost changes back in it, or None if newer work is on the same lines."""
    names = frozenset([loss.session])
    weave = reassigned(
        loss.weave, lambda o: (loss.session,) if loss.session in map(session_of, o) else o
    )
    if not work:
        return working_text(weave)
    # The others' changes of that time may be here, or may have vanished too.
    merged = merge(without(weave, names), work, working_text(weave))
    return merged if merged is not None else merge(committed_text(weave), work, only(weave, names))


def seeded(weave: Weave, session: str, written: str) -> Weave:
    """Give a session the unowned stretches that show its text, or all if none does."""
    texts = {essence(line) for line in written.split("\n")} - {""}
    stretches = list(runs(weave))
    shown = [
        (a, b)
        for a, b in stretches
        if any(t in essence(line[1]) for line in weave[a:b] for t in texts)
    ]
    result = list(weave)
    for start, end in shown or stretches:
        result[start:end] = reassigned(
            weave[start:end], lambda o: (session,) if o == (UNOWNED,) else o
        )
    return result


def is_missing(loss: Loss, work: list[str]) -> bool:
    return _has_lost(loss.weave, edited(loss.weave, work, UNOWNED), loss.session)


def _move(
    sheet: Sheet, text: list[str], author: str, now: float, *, deliberate: bool = False
) -> None:
    before = sheet.weave
    sheet.weave = edited(before, text, author, deliberate=deliberate)
    if sheet.weave is before:
        return
    # Work that comes back, as from a stash, is still its owner's.
    for loss in reversed(sheet.losses):
        sheet.weave = _reclaimed(sheet.weave, loss.weave, (author,) if loss.by_itself else None)
    sheet.losses = [loss for loss in sheet.losses if is_missing(loss, text)]
    for session in dict.fromkeys(map(session_of, owners_in(before))):
        by_itself = session == author
        if session == UNOWNED:  # the person's own work is at stake only when an agent wipes it
            at_stake = not by_itself and text == committed_text(before)
        else:
            at_stake = not (by_itself and deliberate)
        if at_stake and _has_lost(before, sheet.weave, session):
            is_news = not by_itself and (session == UNOWNED or session in owners_in(before))
            loss = Loss(session=session, weave=before, at=now, is_news=is_news, by_itself=by_itself)
            sheet.losses.append(loss)


def _has_lost(before: Weave, after: Weave, session: str) -> bool:
    """Both fewer lines and less text: a formatter or another's touch-up takes only one away."""
    (lines, size), (lines_left, size_left) = _weight(before, session), _weight(after, session)
    return lines_left < lines and (size_left < size or not lines_left)


def _weight(weave: Weave, session: str) -> tuple[int, int]:
    texts = [text for _, text, owners in weave if owners and session in map(session_of, owners)]
    return len(texts), sum(len(essence(text)) for text in texts)


def _reclaimed(weave: Weave, earlier: Weave, overriding: Owners | None) -> Weave:
    """Give changes back to whoever had them in `earlier`, if that is better known.

    Changes put down to `overriding` count as doubtful too.
    """
    remembered = rebased(edited(earlier, working_text(weave), UNOWNED), committed_text(weave))
    # The two agree on both texts, so each side's lines pair up in order.
    added = iter(
        [owners if mark == ADDED else () for mark, _, owners in remembered if mark != REMOVED]
    )
    removed = iter(
        [owners if mark == REMOVED else () for mark, _, owners in remembered if mark != ADDED]
    )
    result: Weave = []
    for mark, text, owners in weave:
        if_added, if_removed = (
            next(added) if mark != REMOVED else (),
            next(removed) if mark != ADDED else (),
        )
        was = if_added or if_removed
        is_overridden = owners == overriding and any(map(is_certain, was)) and UNOWNED not in was
        is_better = owners and was and (certainty(was) > certainty(owners) or is_overridden)
        result.append((mark, text, was if is_better else owners))
    return result
