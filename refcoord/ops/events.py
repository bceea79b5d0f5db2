"""What each event in a coding client's life sets off, whichever client it is."""

from __future__ import annotations

import os

from refcoord.ops import freshness
from refcoord.ops.sessions import attend, recognise
from refcoord.ops.tree.recording import Intent, after_edit, before_edit, look_after_files
from refcoord.ops.writes import before_write
from refcoord.rules import limits
from refcoord.rules.model import Actor, Caller, Struct, Verdict
from refcoord.storage.clone import OBSERVER, Clone, open_around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from refcoord.ops.tree.shell_plan import Plan

START, PROMPT, STOP, END = "start", "prompt", "stop", "end"
BEFORE_WRITE, AFTER_WRITE = "before write", "after write"
BEFORE_COMMAND, AFTER_COMMAND = "before command", "after command"
SUBAGENT_END = "subagent end"

# Of the second that a start or prompt may wait, the rest goes to starting the fetch.
_PATIENCE = 0.9
_NOTICE_CHARS = limits.CONTEXT_CHARS // 3


class Event(Struct):
    kind: str
    caller: Caller
    # Where the agent's shell stands, and the files that it writes. Symlinks are resolved.
    folder: str
    files: tuple[str, ...] = ()
    intent: Intent | None = None
    script: str = ""
    # Set when the conversation is cleared: names the client across the end and the next start.
    relay: str = ""


class Answer(Verdict):
    # For the person rather than the agent.
    warnings: list[str]


def handle(event: Event, now: float) -> Answer:
    answer = Answer(notes=[], warnings=[])
    if event.kind == END or event.relay:
        _part(event, now)
    if event.kind == END:
        return answer
    for clone, part in _clones_concerned(event):
        if event.kind == SUBAGENT_END:
            clone.edits.pass_to_parent(
                recognise(clone, event.caller).session, event.caller.subagent
            )
            continue
        actor = attend(clone, event.caller, now)
        verdict = _step(clone, actor, event, part, now)
        answer.refusal = verdict.refusal
        answer.notes += verdict.notes
        look_after_files(clone, actor, now)
        freshness.keep_syncing(clone, now)
        _add_news(clone, actor, event, answer, now)
        if event.kind == START:
            _brief(clone, actor, event.folder, answer, now)
        clone.db.trim_log()
        if answer.refusal:
            break
    return answer


def _clones_concerned(event: Event) -> Iterator[tuple[Clone, str | Plan]]:
    """Each with its part of the event: a file's name, or what a command will do there.

    What is being written picks the repository, wherever the agent was started.
    """
    if event.kind == BEFORE_COMMAND:
        from refcoord.ops.tree.shell_plan import plans_by_worktree

        for tree, plan in plans_by_worktree(event.script, event.folder):
            yield Clone(tree), plan
    elif event.kind in (AFTER_COMMAND, SUBAGENT_END, STOP):
        from refcoord.storage.visits import visited_trees

        yield from (
            (Clone(tree), "") for tree in visited_trees(event.caller.conversation, event.folder)
        )
    else:
        for place in event.files or (event.folder,):
            if clone := open_around(place):
                path = clone.tree.relative(place) or ""
                if not (event.files and ".git" in path.split("/")):
                    yield clone, path


def _step(clone: Clone, actor: Actor, event: Event, part: str | Plan, now: float) -> Verdict:
    verdict = Verdict(notes=[])
    if not isinstance(part, str):
        from refcoord.ops.tree.shell_guard import before_command

        verdict = before_command(clone, actor, part, event.folder, now)
    elif event.kind == BEFORE_WRITE:
        verdict = before_write(clone, actor, part, event.folder, now, event.intent)
        if not verdict.refusal:
            before_edit(clone, actor, part)
    elif event.kind == AFTER_WRITE:
        after_edit(clone, actor, part, event.intent, now)
    elif event.kind == AFTER_COMMAND:
        from refcoord.ops.tree.noticing import command_ends

        verdict.notes = command_ends(clone, actor, now)
    elif event.kind == STOP:
        from refcoord.ops.tree.reminders import uncommitted_reminder

        verdict.notes = uncommitted_reminder(clone, actor, event.folder, now)
        if clone.has_fragments():
            from refcoord.ops.inbox.guard import merge_reminder

            verdict.notes += merge_reminder(clone, actor, now)
    else:
        freshness.refresh(clone, now, limits.VIEW_OLD, _PATIENCE)
    return verdict


def _add_news(clone: Clone, actor: Actor, event: Event, answer: Answer, now: float) -> None:
    if not actor.subagent:
        answer.notes += clone.sessions.take_notices(actor.session, _NOTICE_CHARS)
    if event.kind in (BEFORE_WRITE, START):
        answer.notes += freshness.old_view_warning(clone, actor, "agent", now)
    error = clone.config_error
    if error and clone.sessions.first_time(f"config {actor.session} {error}", now):
        from refcoord.rules import messages

        warning = messages.last_good_settings(str(error))
        answer.warnings.append(warning)
        answer.notes.append(warning)


def _brief(clone: Clone, actor: Actor, folder: str, answer: Answer, now: float) -> None:
    from refcoord.ops import briefing
    from refcoord.rules import messages

    if not (clone.publishes or os.path.exists(clone.tree.state_path(OBSERVER))):
        answer.warnings.append(messages.RUN_INIT)
        answer.notes.append(messages.RUN_INIT)
    answer.notes += messages.listing(clone.problems(), most=5)
    if clone.has_fragments():
        from refcoord.rules import inbox_messages

        answer.notes += inbox_messages.briefing(clone.fragments.unfinished(), now)
    room = limits.CONTEXT_CHARS - sum(len(note) + 1 for note in answer.notes)
    answer.notes += briefing.claims_briefing(clone, actor, folder, room, now)


def _part(event: Event, now: float) -> None:
    from refcoord.ops import parting

    if not event.relay:
        parting.end_session(event.caller, event.folder, now)
    elif event.kind == END:
        parting.hand_over(event.caller, event.relay, event.folder)
    else:
        cleared = Caller(conversation=event.relay)
        parting.hand_over(cleared, event.caller.conversation, event.folder)
