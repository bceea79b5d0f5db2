"""What each event in a coding client's life sets off, whichever client it is."""

from __future__ import annotations

from refcoord.clone.clone import Clone, open_around
from refcoord.clone.context import Context
from refcoord.clone.sessions import recognise, touch_session
from refcoord.core import limits
from refcoord.core.model import Caller, Struct, Verdict
from refcoord.guards.write import before_write
from refcoord.lines.record import Intent, PastEdit, after_edit, before_edit, look_after_files
from refcoord.sync import trigger
from refcoord.view.state import Topic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from refcoord.shell.plan import ShellPlan

START, PROMPT, STOP, END = "start", "prompt", "stop", "end"
BEFORE_WRITE, AFTER_WRITE = "before write", "after write"
BEFORE_COMMAND, AFTER_COMMAND = "before command", "after command"
SUBAGENT_END = "subagent end"
SKILL, OUR_TOOL = "skill", "our tool"
# Clients report files and shells through the same two events.
AS_COMMAND = {BEFORE_WRITE: BEFORE_COMMAND, AFTER_WRITE: AFTER_COMMAND}

# Of the second that a start or prompt may wait, the rest goes to starting the fetch.
_TIMEOUT = 0.9
_NOTICE_CHARS = limits.CONTEXT_CHARS // 3


class Event(Struct):
    kind: str
    caller: Caller
    # Where the agent's shell stands, and the files that it writes. Symlinks are resolved.
    folder: str
    files: tuple[str, ...] = ()
    intent: Intent | None = None
    moves: tuple[tuple[str, str], ...] = ()
    script: str = ""
    prompt: str = ""
    # A stop that follows one which a hook turned down.
    is_repeat: bool = False
    # What this client does not do.
    runs_git_hooks: bool = True
    hears_notes: bool = True
    # Set when the conversation is cleared: names the client across the end and the next start.
    relay: str = ""
    # Reads the conversation's transcript, where the client keeps one.
    past_edits: Callable[[], list[PastEdit]] | None = None


class Answer(Verdict):
    # For the person rather than the agent.
    warnings: list[str]
    # Set for a call to one of our MCP tools, which has no other way to know its caller.
    session: str = ""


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
        actor = touch_session(clone, event.caller, now)
        context = Context(clone=clone, actor=actor, now=now, folder=event.folder)
        _credit_past_edits(context, event)
        verdict = _step(context, event, part)
        answer.refusal = "\n".join(filter(None, [answer.refusal, verdict.refusal]))
        if not event.moves:  # half-way through, a moved file looks lost
            look_after_files(context)
        trigger.keep_syncing(clone, now)
        if event.hears_notes or answer.refusal:
            answer.notes += verdict.notes
            _add_news(context, event, answer)
        else:
            for note in verdict.notes:
                clone.sessions.notify(actor.session, note, now)
        _conclude(context, event, answer)
        clone.db.trim_log()
    return answer


def _clones_concerned(event: Event) -> Iterator[tuple[Clone, str | ShellPlan]]:
    """Each with its part of the event: a file's name, or what a command will do there.

    What is being written picks the repository, wherever the agent was started.
    """
    if event.kind == BEFORE_COMMAND:
        from refcoord.shell.plan import plans_by_worktree

        for tree, plan in plans_by_worktree(event.script, event.folder):
            for call in plan.git_calls:
                call.runs_hooks = event.runs_git_hooks
            yield Clone(tree), plan
    elif event.kind in (AFTER_COMMAND, SUBAGENT_END, STOP):
        from refcoord.clone.conversations import visited_trees

        yield from (
            (Clone(tree), "") for tree in visited_trees(event.caller.conversation, event.folder)
        )
    else:
        for place in event.files or (event.folder,):
            if clone := open_around(place):
                path = clone.tree.relative(place) or ""
                if not (event.files and ".git" in path.split("/")):
                    yield clone, path


def _credit_past_edits(context: Context, event: Event) -> None:
    """Give a conversation that predates the hooks the lines that its transcript shows."""
    if (
        event.past_edits
        and context.clone.told.first_time(
            Topic.TRANSCRIPT_READ, event.caller.conversation, now=context.now
        )
        and (past := event.past_edits())
    ):
        from refcoord.lines.reassign import credit_past_edits

        credit_past_edits(context, past)


def _step(context: Context, event: Event, part: str | ShellPlan) -> Verdict:
    clone = context.clone
    verdict = Verdict(notes=[])
    if not isinstance(part, str):
        from refcoord.guards.shell import before_command

        verdict = before_command(context, part)
    elif event.kind == BEFORE_WRITE:
        verdict = before_write(context, part, event.intent)
        if not verdict.refusal:
            before_edit(context, part)
    elif event.kind == AFTER_WRITE:
        after_edit(context, part, event.intent)
        if moves := tuple(m for m in event.moves if m[1] == clone.tree.absolute(part)):
            from refcoord.lines.reassign import follow_moves

            follow_moves(context, moves)
    elif event.kind == AFTER_COMMAND:
        from refcoord.lines.after_command import command_ends

        started = clone.commands.started(context.actor, clone.tree.name)
        verdict.notes = command_ends(context)
        if started and not event.runs_git_hooks and "commit" in event.script:
            from refcoord.guards.hookless import after_hookless_command

            after_hookless_command(context, started)
    elif event.kind == STOP and not event.is_repeat:
        from refcoord.agent.stop import uncommitted_reminder

        verdict.notes = uncommitted_reminder(context)
        if clone.has_fragments():
            from refcoord.guards.inbox import merge_reminder

            verdict.notes += merge_reminder(context)
    elif event.kind in (START, PROMPT, SKILL):
        from refcoord.peers.summary import note_prompt

        if event.kind != SKILL:
            trigger.refresh(clone, context.now, limits.VIEW_OLD, _TIMEOUT)
        note_prompt(context, event.prompt)
    return verdict


def _add_news(context: Context, event: Event, answer: Answer) -> None:
    clone = context.clone
    actor = context.actor
    if not actor.subagent:
        answer.notes += clone.sessions.take_notices(actor.session, _NOTICE_CHARS)
        if clone.has_directives(context.now):
            from refcoord.peers.deliver import deliver

            answer.notes += deliver(clone, actor, context.now)
    if event.kind in (BEFORE_WRITE, START):
        answer.notes += trigger.old_view_warning(context, "agent")
    error = clone.config_error
    if error and clone.told.first_time(Topic.BROKEN_CONFIG, actor.session, error, now=context.now):
        from refcoord.core import messages

        warning = messages.last_good_settings(str(error))
        answer.warnings.append(warning)
        answer.notes.append(warning)


def _conclude(context: Context, event: Event, answer: Answer) -> None:
    """What depends on all else that the agent is being told."""
    if event.kind == OUR_TOOL:
        answer.session = context.actor.session
    elif event.kind == STOP and not answer.notes:
        context.clone.sessions.mark_idle(context.actor.session)
    elif event.kind == START:
        from refcoord.agent import start as session_start

        context.clone.state.set_hooks_ran_at(event.caller.client, context.now)
        answer.warnings += (reminder := session_start.reminder_to_join(context.clone))
        answer.notes += reminder
        room = limits.CONTEXT_CHARS - sum(len(note) + 1 for note in answer.notes)
        answer.notes += session_start.opening_notes(context, max(room, 1000))


def _part(event: Event, now: float) -> None:
    from refcoord.agent import end as session_end

    if not event.relay:
        session_end.end_session(event.caller, event.folder, now)
    elif event.kind == END:
        session_end.hand_over(event.caller, event.relay, event.folder)
    else:
        cleared = Caller(conversation=event.relay)
        session_end.hand_over(cleared, event.caller.conversation, event.folder)
