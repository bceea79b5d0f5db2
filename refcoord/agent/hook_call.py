"""The steps that all handlers share: entering a clone, and gathering the answer."""

from __future__ import annotations

import time

from refcoord.agent.events import Answer, Event
from refcoord.clone.clone import Clone, open_around
from refcoord.clone.context import Context
from refcoord.clone.conversations import visited_trees
from refcoord.clone.sessions import touch_session
from refcoord.core import limits
from refcoord.core.model import Verdict
from refcoord.lines.record import look_after_files
from refcoord.sync import trigger
from refcoord.view.state import Topic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


_NOTICE_CHARS = limits.CONTEXT_CHARS // 3


class HookCall:
    """One event on its way through the clones that it concerns, and the answer so far."""

    def __init__(self, event: Event, now: float) -> None:
        self.event = event
        self.now = now
        self.answer = Answer(notes=[], warnings=[])
        self._entered: list[Clone] = []

    def enter(self, clone: Clone) -> Context:
        """Mark the session as at work in this clone."""
        actor = touch_session(clone, self.event.caller, self.now)
        context = Context(clone=clone, actor=actor, now=self.now, folder=self.event.folder)
        self._entered.append(clone)
        self._credit_past_edits(context)
        return context

    def in_folder(self) -> Iterator[Context]:
        """Enter the clone that the agent stands in, if that is coordinated."""
        if clone := open_around(self.event.folder):
            yield self.enter(clone)

    def in_visited(self) -> Iterator[Context]:
        """Enter each worktree that the conversation has worked in."""
        for tree in visited_trees(self.event.caller.conversation, self.event.folder):
            yield self.enter(Clone(tree))

    def at_files(self) -> Iterator[tuple[Context, str]]:
        """Enter the clone of each written file, wherever the agent was started."""
        for place in self.event.files:
            if clone := open_around(place):
                path = clone.tree.relative(place) or ""
                if ".git" not in path.split("/"):
                    yield self.enter(clone), path

    def say(self, context: Context, verdict: Verdict | None = None) -> bool:
        """Add a verdict and all that waits for the session. False if the agent cannot hear now."""
        verdict = verdict or Verdict(notes=[])
        answer = self.answer
        answer.refusal = "\n".join(filter(None, [answer.refusal, verdict.refusal]))
        self.keep_up(context)
        if not (self.event.hears_notes or answer.refusal):
            for note in verdict.notes:
                context.clone.sessions.notify(context.actor.session, note, self.now)
            return False
        answer.notes += verdict.notes
        if not context.actor.subagent:
            answer.notes += _waiting_news(context)
        self.warn(_broken_config(context))
        return True

    def keep_up(self, context: Context) -> None:
        """Look for lost work and keep the sync going. What that finds waits as a notice."""
        if not self.event.moves:  # half-way through, a moved file looks lost
            look_after_files(context)
        trigger.keep_syncing(context.clone, self.now)

    def is_turned_back(self, context: Context) -> bool:
        """Wait while the worktree's changes are set aside, and refuse the call if that lasts."""
        if not context.clone.tree.may_be_held():
            return False
        from refcoord.guards.hold import wait_out_holds

        refusal = wait_out_holds(context)
        self.answer.refusal = "\n".join(filter(None, [self.answer.refusal, refusal]))
        self.now = context.now = time.time()
        return bool(refusal)

    def warn(self, warnings: list[str]) -> None:
        """Tell both the person and the agent."""
        self.answer.warnings += warnings
        self.answer.notes += warnings

    def finish(self) -> Answer:
        for clone in self._entered:
            clone.db.trim_log()
        return self.answer

    def _credit_past_edits(self, context: Context) -> None:
        """Give a conversation that predates the hooks the lines that its transcript shows."""
        read = self.event.past_edits
        which = (Topic.TRANSCRIPT_READ, self.event.caller.conversation)
        if read and context.clone.told.first_time(*which, now=self.now) and (past := read()):
            from refcoord.lines.reassign import credit_past_edits

            credit_past_edits(context, past)


def _waiting_news(context: Context) -> list[str]:
    clone = context.clone
    notes = clone.sessions.take_notices(context.actor.session, _NOTICE_CHARS)
    if clone.has_directives(context.now):
        from refcoord.peers.deliver import deliver

        notes += deliver(clone, context.actor, context.now)
    return notes


def _broken_config(context: Context) -> list[str]:
    error = context.clone.config_error
    which = (Topic.BROKEN_CONFIG, context.actor.session, error)
    if not (error and context.clone.told.first_time(*which, now=context.now)):
        return []
    from refcoord.core.messages import last_good_settings

    return [last_good_settings(str(error))]
