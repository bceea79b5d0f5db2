"""One file's ownership over time: replaying what hooks saw (spec L6)."""

from __future__ import annotations

from refcoord.core import limits
from refcoord.core.model import Attribution, Struct
from refcoord.lines import diff
from refcoord.lines.apply import apply_edit
from refcoord.lines.formatting import without_layout
from refcoord.lines.losses import Loss, lost_changes, put_back
from refcoord.lines.owners import (
    UNOWNED,
    Owners,
    certainty,
    is_certain,
    joint,
    sessions_in,
    subagent_of,
    uncertain,
)
from refcoord.lines.rebase import rebase
from refcoord.lines.traces import count_lines, share_shown, traces_between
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

    from refcoord.lines.versions import Version

_REMEMBERED_CALLS = 20
# Each may mean loading and comparing a whole weave.
_RETURNS_AT_ONCE = 12
_REGULAR_MODES = {"100644", "100755"}


class ToolEdit(Struct):
    """A change that an editing tool announced, and may not have made yet."""

    by: Attribution
    before: list[str]
    # None if it could not be foreseen.
    after: list[str] | None
    # None if the tool replaces the whole file.
    hunks: list[diff.Hunk] | None = None


class Step(Struct):
    """The file as it was seen at one moment."""

    at: float
    text: list[str]
    # Who made it so, apart from the announced edits that it shows.
    by: Attribution
    # The call of an editing tool that reports its end with this.
    ends: Attribution | None = None
    announces: ToolEdit | None = None
    version: Version | None = None
    # As git would record it; "" if the file is missing.
    mode: str = ""


class FileOwnership(Struct):
    weave: Weave
    losses: list[Loss]
    # Who changed the executable bit; empty if nobody did.
    mode_owners: Owners = ()
    # The file's mode when it was last there.
    mode: str = ""
    # The file as it was last seen, and when.
    version: Version | None = None
    seen_at: float = 0
    # The latest calls of editing tools whose changes are in the weave.
    applied_calls: tuple[str, ...] = ()
    # By session, the last of its commands during which the file changed.
    causes: dict[str, str] | None = None

    @property
    def owners(self) -> Owners:
        """Everyone with a change in the file, by session."""
        return tuple(owner for owner in self.parties if not subagent_of(owner))

    @property
    def parties(self) -> Owners:
        """The owners, and the subagents among them."""
        return joint(owners_in(self.weave), self.mode_owners)

    def reassign(self, new_owners: Callable[[Owners], Owners]) -> None:
        self.weave = reassign_lines(self.weave, new_owners)
        self.mode_owners = self.mode_owners and new_owners(self.mode_owners)


def replay(
    ownership: FileOwnership, steps: list[Step], base: list[str], base_mode: str, now: float
) -> list[ToolEdit]:
    """Bring a file's ownership up to the last step, against today's committed text.

    Returns the announced edits that no step has shown yet.
    """
    run = _Replay(ownership, base_mode)
    ownership.weave = rebase(ownership.weave, base)
    if ownership.seen_at > now:  # the clock was set back
        ownership.seen_at = 0
    if ownership.mode == base_mode:
        ownership.mode_owners = ()
    for step in steps:
        run.take(step)
    ownership.weave = rebase(ownership.weave, base)
    present = sessions_in(ownership.parties)
    ownership.causes = {s: cause for s, cause in (ownership.causes or {}).items() if s in present}
    recent = [loss for loss in ownership.losses if now < loss.at + limits.HISTORY_KEPT]
    # What drops out here is still among the file's versions.
    kept = sorted(recent, key=lambda loss: (not loss.by_itself, loss.at))[-limits.LOSSES_PER_FILE :]
    ownership.losses = sorted(kept, key=lambda loss: loss.at)
    return run.waiting


class _Replay:
    def __init__(self, ownership: FileOwnership, base_mode: str) -> None:
        self._ownership = ownership
        self._base_mode = base_mode
        self.waiting: list[ToolEdit] = []

    def take(self, step: Step) -> None:
        ownership = self._ownership
        if step.at >= ownership.seen_at:  # or else a later look has already been replayed
            by = self._apply_shown_edits(step)
            self._change_text(step.text, by, step.at)
            self._change_mode(step, by)
            ownership.version = step.version
            ownership.seen_at = step.at
        if step.ends:
            self._forget(step.ends.call)
        if edit := step.announces:
            self._forget(edit.by.call)  # a client without ids names all its calls alike
            self.waiting.append(edit)

    def _forget(self, call: str) -> None:
        ownership = self._ownership
        self.waiting = [edit for edit in self.waiting if edit.by.call != call]
        ownership.applied_calls = tuple(other for other in ownership.applied_calls if other != call)

    def _apply_shown_edits(self, step: Step) -> Attribution:
        """Apply the edits that this step shows, and return whose the rest of its change is."""
        ownership = self._ownership
        ending = step.ends.call if step.ends else None
        for edit in sorted(self.waiting, key=lambda edit: edit.by.call != ending):
            if (text := _text_after(edit, working_text(ownership.weave), step.text)) is not None:
                self._change_text(text, edit.by, step.at, edit.hunks)
                self.waiting.remove(edit)
                calls = (*ownership.applied_calls, edit.by.call)
                ownership.applied_calls = calls[-_REMEMBERED_CALLS:]
        is_unforeseen = step.ends and step.ends.call not in ownership.applied_calls
        return step.ends if step.ends and is_unforeseen else step.by

    def _change_text(
        self, text: list[str], by: Attribution, at: float, quoted: list[diff.Hunk] | None = None
    ) -> None:
        ownership = self._ownership
        before = ownership.weave
        if text == working_text(before):
            return
        start = self._with_returned_work(text, by)
        ownership.weave = apply_edit(
            start, text, by.authors, deliberate=bool(by.call), within=quoted
        )
        if by.cause and not by.call:
            sessions = sessions_in(by.authors)
            ownership.causes = (ownership.causes or {}) | dict.fromkeys(sessions, by.cause)
        for session in sorted(sessions_in(owners_in(before))):
            is_meant = session in sessions_in(by.authors) and bool(by.call)
            if session == UNOWNED:
                is_editing = by.authors == (UNOWNED,) and text != committed_text(before)
                is_meant = is_meant or is_editing or quoted is not None
            if not is_meant:
                traces, lines = lost_changes(before, ownership.weave, session)
                if traces:
                    loss = self._lose(session, before, by, at, session in owners_in(before))
                    loss.traces, loss.lines = traces, lines

    def _with_returned_work(self, text: list[str], by: Attribution) -> Weave:
        """Weave in the lost changes that this text shows again, with the owners that they had."""
        ownership = self._ownership
        weave = ownership.weave
        if not any(loss.traces for loss in ownership.losses):
            return weave
        counts = count_lines(text)
        # A tool's new text may repeat some lost lines by chance.
        enough = 1 if by.call else 0.5
        shown = [(loss, share_shown(loss.traces, counts)) for loss in reversed(ownership.losses)]
        for loss, share in [pair for pair in shown if pair[1] >= enough][:_RETURNS_AT_ONCE]:
            lost = loss.load_weave()
            if working_text(lost) == text:
                weave = rebase(lost, committed_text(weave))
            elif lost and working_text(weave) != text:
                weave = put_back(weave, lost, loss.session) or weave
            if share == 1:
                loss.traces = []
        ownership.losses = [loss for loss in ownership.losses if loss.traces or loss.mode]
        return weave

    def _change_mode(self, step: Step, by: Attribution) -> None:
        ownership = self._ownership
        was = ownership.mode or self._base_mode
        ownership.mode = step.mode or ownership.mode
        if step.mode == was or {step.mode, was} != _REGULAR_MODES:
            return
        if step.mode == self._base_mode:
            for session in sessions_in(ownership.mode_owners):
                lost_with = (x for x in ownership.losses if (x.session, x.at) == (session, step.at))
                is_sure = session in ownership.mode_owners
                loss = next(lost_with, None) or self._lose(
                    session, ownership.weave, by, step.at, is_sure
                )
                loss.mode = was
            ownership.mode_owners = ()
            return
        returned = [loss for loss in ownership.losses if loss.mode == step.mode]
        for loss in returned:
            loss.mode = ""
        ownership.losses = [loss for loss in ownership.losses if loss.traces or loss.mode]
        if self._base_mode in _REGULAR_MODES:
            ownership.mode_owners = (returned[-1].session,) if returned else by.authors

    def _lose(self, session: str, weave: Weave, by: Attribution, at: float, is_sure: bool) -> Loss:
        by_itself = session in by.aware or not is_sure
        loss = Loss(
            session=session,
            load_weave=lambda: weave,
            version=self._ownership.version,
            traces=[],
            at=at,
            by=by.authors,
            cause=by.cause,
            is_news=not by_itself,
            by_itself=by_itself,
        )
        self._ownership.losses.append(loss)
        return loss


def _text_after(edit: ToolEdit, text: list[str], seen: list[str]) -> list[str] | None:
    """What an announced edit makes of `text`, if what was `seen` next shows that it was made."""
    if seen in (text, edit.before):
        return None
    if edit.after is None:
        return seen if text == edit.before else None
    if seen != edit.after:
        without, changed = count_lines(edit.before), count_lines(edit.after)
        traces = traces_between(without, changed, [*changed, *without])
        if share_shown(traces, count_lines(seen)) <= 0.5:
            return None
    if edit.hunks is None or text == edit.before:
        return edit.after
    return diff.merge(edit.before, text, edit.after)


def follow_rename(old: FileOwnership, new: FileOwnership, mover: Owners, since: float) -> None:
    """Keep the owners of lines that moved to a new name, and count none of them as lost."""
    for loss in list(old.losses):
        if working_text(lost := loss.load_weave()) == working_text(new.weave) or loss.at >= since:
            new.weave = _restore_owners(new.weave, lost, mover)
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


def _restore_owners(weave: Weave, earlier: Weave, overriding: Owners) -> Weave:
    """Give changes back to whoever had them in `earlier`, if that is better known.

    Changes put down to `overriding` count as doubtful too.
    """
    remembered = rebase(apply_edit(earlier, working_text(weave), (UNOWNED,)), committed_text(weave))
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
