"""One file's ownership over time: replaying what hooks saw (spec L6)."""

from __future__ import annotations

from refcoord.core import limits
from refcoord.core.model import Attribution, Struct, Version
from refcoord.lines import diff
from refcoord.lines.apply import apply_edit
from refcoord.lines.losses import Loss, lost_changes, put_back
from refcoord.lines.owners import (
    UNOWNED,
    Owners,
    is_certain,
    joint,
    sessions_in,
    subagent_of,
    uncertain,
)
from refcoord.lines.rebase import rebase
from refcoord.lines.tool_edits import ToolEdit
from refcoord.lines.traces import count_lines, share_shown
from refcoord.lines.weave import (
    Weave,
    committed_text,
    owners_in,
    reassign_lines,
    working_text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


_REMEMBERED_CALLS = 20
# Each may mean loading and comparing a whole weave.
_RETURNS_AT_ONCE = 12
_REGULAR_MODES = {"100644", "100755"}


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
            self._apply_shown_edits(step)
            by = self._author_of_the_rest(step)
            self._change_text(step.text, by, step.at)
            self._change_mode(step, by)
            ownership.version = step.version
            ownership.seen_at = step.at
        if step.ends:
            # One that was foreseen waits on: it may have been made, and be set aside just now.
            call = step.ends.call
            self.waiting = [e for e in self.waiting if e.by.call != call or e.after is not None]
            self._forget_applied(call)
        if edit := step.announces:
            call = edit.by.call  # a client without ids names all its calls alike
            self.waiting = [*(e for e in self.waiting if e.by.call != call), edit]
            self._forget_applied(call)

    def _forget_applied(self, call: str) -> None:
        ownership = self._ownership
        ownership.applied_calls = tuple(other for other in ownership.applied_calls if other != call)

    def _apply_shown_edits(self, step: Step) -> None:
        """Apply the announced edits that this step shows.

        The one that ends with it comes first, and then the latest: older ones were likely refused.
        """
        ownership = self._ownership
        ending = step.ends.call if step.ends else None
        latest_first = self.waiting[::-1]
        for edit in sorted(latest_first, key=lambda edit: edit.by.call != ending):
            text = working_text(ownership.weave)
            if not edit.is_made_between(text, step.text):
                continue
            if (edited := edit.applied_to(text, step.text)) is not None:
                self._change_text(edited, edit.by, step.at, edit.hunks)
                self.waiting.remove(edit)
                calls = (*ownership.applied_calls, edit.by.call)
                ownership.applied_calls = calls[-_REMEMBERED_CALLS:]

    def _author_of_the_rest(self, step: Step) -> Attribution:
        """Find who made the part of a step's change that no foreseen edit accounts for."""
        if step.ends and step.ends.call not in self._ownership.applied_calls:
            is_foreseen = any(
                edit.by.call == step.ends.call and edit.after is not None for edit in self.waiting
            )
            return _perhaps(step.by, [step.ends]) if is_foreseen else step.ends
        text = working_text(self._ownership.weave)
        unforeseen = [e.by for e in self.waiting if e.after is None and e.before == text]
        return _perhaps(step.by, unforeseen)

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
        meant = sessions_in(by.authors) if by.call else set()
        is_person_editing = by.authors == (UNOWNED,) and text != committed_text(before)
        if is_person_editing or quoted is not None:
            meant.add(UNOWNED)
        owners = owners_in(before)
        for session in sorted(sessions_in(owners) - meant):
            traces, lines = lost_changes(before, ownership.weave, session)
            if traces:
                loss = self._lose(session, before, by, at, is_sure=session in owners)
                loss.traces = traces
                loss.lines = lines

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
                weave = put_back(weave, lost, loss.session, is_back=True) or weave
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
                loss = next(lost_with, None) or self._lose(
                    session, ownership.weave, by, step.at, is_sure=session in ownership.mode_owners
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

    def _lose(
        self, session: str, weave: Weave, by: Attribution, at: float, *, is_sure: bool
    ) -> Loss:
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


def _perhaps(by: Attribution, calls: list[Attribution]) -> Attribution:
    """Add these calls of editing tools to the candidates for a change, unless it is settled."""
    if not calls or all(map(is_certain, by.authors)):
        return by
    candidates = [uncertain(author) for call in calls for author in call.authors]
    authors = joint(candidates, (author for author in by.authors if author != UNOWNED))
    return Attribution(authors=authors, cause=by.cause or "an editing tool", aware=by.aware)
