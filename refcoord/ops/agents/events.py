"""What each event in a coding client's life sets off, whichever client it is."""

from __future__ import annotations

from refcoord.ops.agents.sessions import attend, recognise
from refcoord.ops.guards.writes import before_write
from refcoord.ops.replication import freshness
from refcoord.ops.tree.recording import Intent, after_edit, before_edit, look_after_files
from refcoord.rules import limits
from refcoord.rules.model import Actor, Caller, Struct, Verdict
from refcoord.storage.clone import Clone, open_around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from refcoord.ops.tree.shell_plan import Plan

START, PROMPT, STOP, END = "start", "prompt", "stop", "end"
BEFORE_WRITE, AFTER_WRITE = "before write", "after write"
BEFORE_COMMAND, AFTER_COMMAND = "before command", "after command"
SUBAGENT_END = "subagent end"
SKILL, OUR_TOOL = "skill", "our tool"
# Clients report files and shells through the same two events.
AS_COMMAND = {BEFORE_WRITE: BEFORE_COMMAND, AFTER_WRITE: AFTER_COMMAND}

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
        actor = attend(clone, event.caller, now)
        verdict = _step(clone, actor, event, part, now)
        answer.refusal = "\n".join(filter(None, [answer.refusal, verdict.refusal]))
        if not event.moves:  # half-way through, a moved file looks lost
            look_after_files(clone, actor, now)
        freshness.keep_syncing(clone, now)
        if event.hears_notes or answer.refusal:
            answer.notes += verdict.notes
            _add_news(clone, actor, event, answer, now)
        else:
            for note in verdict.notes:
                clone.sessions.notify(actor.session, note, now)
        _conclude(clone, actor, event, answer, now)
        clone.db.trim_log()
    return answer


def _clones_concerned(event: Event) -> Iterator[tuple[Clone, str | Plan]]:
    """Each with its part of the event: a file's name, or what a command will do there.

    What is being written picks the repository, wherever the agent was started.
    """
    if event.kind == BEFORE_COMMAND:
        from refcoord.ops.tree.shell_plan import plans_by_worktree

        for tree, plan in plans_by_worktree(event.script, event.folder):
            for call in plan.git_calls:
                call.runs_hooks = event.runs_git_hooks
            yield Clone(tree), plan
    elif event.kind in (AFTER_COMMAND, SUBAGENT_END, STOP):
        from refcoord.storage.state.visits import visited_trees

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
        if moves := tuple(m for m in event.moves if m[1] == clone.tree.absolute(part)):
            from refcoord.ops.tree.renames import follow_moves

            follow_moves(clone, actor, moves, now)
    elif event.kind == AFTER_COMMAND:
        from refcoord.ops.tree.noticing import command_ends

        verdict.notes = command_ends(
            clone, actor, now, stand_in=not event.runs_git_hooks and "commit" in event.script
        )
    elif event.kind == STOP and not event.is_repeat:
        from refcoord.ops.tree.reminders import uncommitted_reminder

        verdict.notes = uncommitted_reminder(clone, actor, event.folder, now)
        if clone.has_fragments():
            from refcoord.ops.inbox.guard import merge_reminder

            verdict.notes += merge_reminder(clone, actor, now)
    elif event.kind in (START, PROMPT, SKILL):
        from refcoord.ops.peers.announcing import note_prompt

        if event.kind != SKILL:
            freshness.refresh(clone, now, limits.VIEW_OLD, _PATIENCE)
        note_prompt(clone, actor, event.prompt, now)
    return verdict


def _add_news(clone: Clone, actor: Actor, event: Event, answer: Answer, now: float) -> None:
    if not actor.subagent:
        answer.notes += clone.sessions.take_notices(actor.session, _NOTICE_CHARS)
        if clone.has_messages(now):
            from refcoord.ops.peers.receiving import deliver

            answer.notes += deliver(clone, actor, now)
    if event.kind in (BEFORE_WRITE, START):
        answer.notes += freshness.old_view_warning(clone, actor, "agent", now)
    error = clone.config_error
    if error and clone.sessions.first_time(f"config {actor.session} {error}", now):
        from refcoord.rules import messages

        warning = messages.last_good_settings(str(error))
        answer.warnings.append(warning)
        answer.notes.append(warning)


def _conclude(clone: Clone, actor: Actor, event: Event, answer: Answer, now: float) -> None:
    """What depends on all else that the agent is being told."""
    if event.kind == OUR_TOOL:
        answer.session = actor.session
    elif event.kind == STOP and not answer.notes:
        clone.sessions.mark_idle(actor.session)
    elif event.kind == START:
        from refcoord.ops.agents import opening

        clone.db.set({f"hooks ran {event.caller.client}": now})
        answer.warnings += (reminder := opening.reminder_to_join(clone))
        answer.notes += reminder
        room = limits.CONTEXT_CHARS - sum(len(note) + 1 for note in answer.notes)
        answer.notes += opening.opening_notes(clone, actor, event.folder, max(room, 1000), now)


def _part(event: Event, now: float) -> None:
    from refcoord.ops.agents import parting

    if not event.relay:
        parting.end_session(event.caller, event.folder, now)
    elif event.kind == END:
        parting.hand_over(event.caller, event.relay, event.folder)
    else:
        cleared = Caller(conversation=event.relay)
        parting.hand_over(cleared, event.caller.conversation, event.folder)
