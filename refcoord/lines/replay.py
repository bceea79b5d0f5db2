"""One file's ownership over time: replaying what hooks saw (spec L6)."""

from __future__ import annotations

from refcoord.core import limits
from refcoord.core.model import Struct
from refcoord.lines.apply import apply_edit
from refcoord.lines.formatting import without_layout
from refcoord.lines.losses import Loss, has_lost, is_missing, overwrites
from refcoord.lines.owners import (
    UNOWNED,
    Owners,
    certainty,
    is_certain,
    joint,
    session_of,
    uncertain,
)
from refcoord.lines.rebase import rebase
from refcoord.lines.weave import (
    ADDED,
    REMOVED,
    Weave,
    committed_text,
    owners_in,
    reassign_lines,
    runs,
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


class FileOwnership(Struct):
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
        self.weave = reassign_lines(self.weave, new_owners)
        self.mode_owners = self.mode_owners and new_owners(self.mode_owners)


def replay(
    ownership: FileOwnership,
    steps: list[Step],
    base: list[str],
    work: list[str],
    default_owner: str,
    now: float,
) -> None:
    """Bring a file's ownership up to today's committed and working text.

    What changed between the steps is put down to `default_owner`.
    """
    ownership.weave = rebase(ownership.weave, base)
    for step in steps:
        # Steps overlap in time, so going back to this one's start may undo another's work.
        start = ownership.weave
        _change_text(ownership, base if step.before is None else step.before, default_owner, now)
        went_back = ownership.weave is not start
        _change_text(ownership, step.after, step.author, now, deliberate=step.deliberate)
        if went_back:
            ownership.weave = _restore_owners(ownership.weave, start, (step.author,))
            if is_certain(step.author) and working_text(start) == step.after:
                ownership.weave = _drop_unowned(
                    ownership.weave, base if step.before is None else step.before
                )
        if step.changes_mode:
            ownership.mode_owners = (step.author,)
    _change_text(ownership, work, default_owner, now)
    ownership.weave = rebase(ownership.weave, base)
    recent = [loss for loss in ownership.losses if now < loss.at + limits.HISTORY_KEPT]
    ownership.losses = recent[-limits.LOSSES_PER_FILE :]


def follow_rename(old: FileOwnership, new: FileOwnership, mover: str, now: float) -> None:
    """Keep the owners of lines that moved to a new name, and count none of them as lost."""
    for loss in list(old.losses):
        if loss.at == now or working_text(loss.weave) == working_text(new.weave):
            new.weave = _restore_owners(new.weave, loss.weave, (mover,))
            old.losses.remove(loss)


def credit_written_lines(weave: Weave, session: str, written: str) -> Weave:
    """Give a session the unowned stretches that show its text. The rest are only presumed its."""
    texts = {without_layout(line) for line in written.split("\n") if any(map(str.isalnum, line))}
    result = list(weave)
    for start, end in runs(weave):
        stretch = weave[start:end]
        is_shown = any(text in without_layout(line[1]) for line in stretch for text in texts)
        owner = (session if is_shown else uncertain(session),)
        result[start:end] = [(m, text, owner if o == (UNOWNED,) else o) for m, text, o in stretch]
    return result


def _change_text(
    ownership: FileOwnership, text: list[str], author: str, now: float, *, deliberate: bool = False
) -> None:
    before = ownership.weave
    ownership.weave = apply_edit(before, text, author, deliberate=deliberate)
    if ownership.weave is before:
        return
    # Work that comes back, as from a stash, is still its owner's.
    for loss in reversed(ownership.losses):
        ownership.weave = _restore_owners(
            ownership.weave, loss.weave, (author,) if loss.by_itself else None
        )
    ownership.losses = [loss for loss in ownership.losses if is_missing(loss, text)]
    for session in dict.fromkeys(map(session_of, owners_in(before))):
        by_itself = session == author
        if session == UNOWNED:  # the person's own work counts as lost only when an agent wipes it
            can_be_lost = not by_itself and text == committed_text(before)
        else:
            can_be_lost = not (by_itself and deliberate)
        is_overwritten = session != session_of(author) and overwrites(text, before, session)
        if can_be_lost and (is_overwritten or has_lost(before, ownership.weave, session)):
            is_news = not by_itself and (session == UNOWNED or session in owners_in(before))
            loss = Loss(session=session, weave=before, at=now, is_news=is_news, by_itself=by_itself)
            ownership.losses.append(loss)


def _drop_unowned(weave: Weave, before: list[str]) -> Weave:
    """Drop the unowned mark from changes that were seen before their hook reported them."""
    old = set(before)
    return [
        (mark, text, tuple(o for o in owners if o != UNOWNED) or owners)
        if mark == REMOVED or text not in old
        else (mark, text, owners)
        for mark, text, owners in weave
    ]


def _restore_owners(weave: Weave, earlier: Weave, overriding: Owners | None) -> Weave:
    """Give changes back to whoever had them in `earlier`, if that is better known.

    Changes put down to `overriding` count as doubtful too.
    """
    remembered = rebase(apply_edit(earlier, working_text(weave), UNOWNED), committed_text(weave))
    # The two agree on both texts, so each side's lines pair up in order.
    added = iter(
        [owners if mark == ADDED else () for mark, _, owners in remembered if mark != REMOVED]
    )
    removed = iter(
        [owners if mark == REMOVED else () for mark, _, owners in remembered if mark != ADDED]
    )
    result: Weave = []
    for mark, text, owners in weave:
        if_added = next(added) if mark != REMOVED else ()
        if_removed = next(removed) if mark != ADDED else ()
        was = if_added or if_removed
        is_overridden = owners == overriding and any(map(is_certain, was)) and UNOWNED not in was
        is_better = owners and was and (certainty(was) > certainty(owners) or is_overridden)
        result.append((mark, text, was if is_better else owners))
    return result
