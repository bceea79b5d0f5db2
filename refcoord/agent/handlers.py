"""What each kind of event sets off. A handler imports late what only its own kind needs."""

from __future__ import annotations

import time

from refcoord.agent import events
from refcoord.agent.events import Answer, Event
from refcoord.agent.hook_call import HookCall
from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.clone.conversations import note_visit, visited_trees
from refcoord.clone.sessions import recognise
from refcoord.core import limits
from refcoord.core.model import Caller, Verdict
from refcoord.guards.write import before_write
from refcoord.lines.record import after_edit, before_edit
from refcoord.sync import trigger
from refcoord.sync.retry import with_sound_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from refcoord.git.worktree import Worktree

# Of the second that a start or prompt may wait, the rest goes to starting the fetch.
_FETCH_TIMEOUT = 0.9
_LEAST_BRIEFING_CHARS = 1000


def handle(event: Event) -> Answer:
    def attempt() -> Answer:
        call = HookCall(event, time.time())
        _HANDLERS[event.kind](call)
        return call.finish()

    def trees() -> list[Worktree]:
        from refcoord.agent.on_error import trees_concerned

        return trees_concerned(event)

    return with_sound_view(attempt, trees)


def _on_start(call: HookCall) -> None:
    from refcoord.agent.start import briefing, reminder_to_join
    from refcoord.peers.tree import note_terminal

    event = call.event
    if event.relay:
        from refcoord.agent.end import hand_over

        hand_over(Caller(conversation=event.relay), event.caller.conversation, event.folder)
    for context in call.in_folder():
        if event.relay:  # its terminal no longer shows that prompt
            context.clone.state.set_first_prompt(context.actor.session, "")
        note_terminal(context, "")
        _read_prompt(call, context, fetch=True)
        call.answer.notes += trigger.old_view_warning(context, "agent")
        context.clone.state.set_hooks_ran_at(event.caller.client, call.now)
        call.warn(reminder_to_join(context.clone))
        room = limits.CONTEXT_CHARS - sum(len(note) + 1 for note in call.answer.notes)
        call.answer.notes += briefing(context, max(room, _LEAST_BRIEFING_CHARS))


def _on_prompt(call: HookCall) -> None:
    from refcoord.peers.tree import note_terminal

    for context in call.in_folder():
        note_terminal(context, call.event.prompt)
        _end_unreported_commands(context)
        _read_prompt(call, context, fetch=True)


def _on_skill(call: HookCall) -> None:
    for context in call.in_folder():
        _read_prompt(call, context, fetch=False)


def _read_prompt(call: HookCall, context: Context, *, fetch: bool) -> None:
    from refcoord.peers.summary import note_prompt

    if fetch:
        trigger.refresh(context.clone, call.now, limits.VIEW_OLD, _FETCH_TIMEOUT)
    note_prompt(context, call.event.prompt)
    call.say(context)


def _on_our_tool(call: HookCall) -> None:
    for context in call.in_folder():
        if call.is_turned_back(context):
            return
        call.say(context)
        call.answer.session = context.actor.session


def _before_write(call: HookCall) -> None:
    for context, path in call.at_files():
        if call.is_turned_back(context):
            return
        place = context.clone.tree.absolute(path)
        intent = call.event.intent_for(place)
        # A file that moves takes its lines along, and they keep their owners.
        is_moved = any(source == place for source, _ in call.event.moves)
        verdict = before_write(context, path, None if is_moved else intent)
        if not verdict.refusal:
            before_edit(context, path, intent, call.event.call_id)
        if call.say(context, verdict):
            call.answer.notes += trigger.old_view_warning(context, "agent")


def _after_write(call: HookCall) -> None:
    for context, path in call.at_files():
        place = context.clone.tree.absolute(path)
        after_edit(context, path, call.event.intent_for(place), call.event.call_id)
        if moves := tuple(move for move in call.event.moves if move[1] == place):
            from refcoord.lines.reassign import follow_moves

            follow_moves(context, moves)
        call.say(context)


def _before_command(call: HookCall) -> None:
    from refcoord.guards.shell import before_command
    from refcoord.shell.plan import plans_by_worktree

    for tree, plan in plans_by_worktree(call.event.script, call.event.folder):
        for git_call in plan.git_calls:
            git_call.runs_hooks = call.event.runs_git_hooks
        context = call.enter(Clone(tree))
        note_visit(call.event.caller.conversation, tree.root)  # its end is looked for there
        if call.is_turned_back(context):
            return
        call.say(context, before_command(context, plan, call.event.script, call.event.call_id))


def _after_command(call: HookCall) -> None:
    from refcoord.lines.after_command import command_ends

    may_commit_unseen = not call.event.runs_git_hooks and "commit" in call.event.script
    for context in call.in_visited():
        command = context.clone.commands.find(
            context.actor, context.clone.tree.name, call.event.call_id, call.event.script
        )
        notes = command_ends(context, command) if command else []
        if command and command.known_effects().added:
            from refcoord.lines.answers import answer_by_adding

            answer_by_adding(context, [command])
        if command and call.event.failed:
            from refcoord.guards.failure import failure_notes

            notes += failure_notes(context, call.event.output)
        if command and may_commit_unseen:
            from refcoord.guards.hookless import after_hookless_command

            after_hookless_command(context, command.started)
        call.say(context, Verdict(notes=notes))


def _on_stop(call: HookCall) -> None:
    """End a turn. A note to the agent would block that, and replace a headless run's answer."""
    from refcoord.agent.stop import reminders_for_agent, reminders_for_person

    for context in call.in_visited():
        _end_unreported_commands(context)
        notes = []
        if not context.clone.settings.guard.remind_agent_at_stop:
            call.answer.warnings += reminders_for_person(context)
        elif not call.event.is_repeat:
            notes = reminders_for_agent(context)
        if notes or _must_act(context):
            call.say(context, Verdict(notes=notes))
        else:
            call.keep_up(context)
        if not call.answer.notes:
            context.clone.sessions.mark_idle(context.actor.session)


def _must_act(context: Context) -> bool:
    if not context.clone.has_directives(context.now):
        return False
    from refcoord.peers.deliver import is_asked_to_act

    return is_asked_to_act(context.clone, context.actor.session, context.now)


def _end_unreported_commands(context: Context) -> None:
    """Close the commands of a turn that is over. One that the person turned down never reports."""
    for command in context.clone.commands.running(context.actor.session, context.clone.tree.name):
        if command.subagent == context.actor.subagent:
            from refcoord.lines.after_command import command_ends

            command_ends(context, command, is_reported=False)


def _on_subagent_end(call: HookCall) -> None:
    caller = call.event.caller
    for clone in map(Clone, visited_trees(caller.conversation, call.event.folder)):
        actor = recognise(clone, caller)
        _end_unreported_commands(
            Context(clone=clone, actor=actor, now=call.now, folder=call.event.folder)
        )
        clone.edits.pass_to_parent(actor.session, caller.subagent)
        clone.sessions.drop_subagent_credit(actor.session, caller.subagent)


def _on_end(call: HookCall) -> None:
    from refcoord.agent.end import end_session, hand_over

    event = call.event
    if event.relay:
        hand_over(event.caller, event.relay, event.folder)
    else:
        end_session(event.caller, event.folder, call.now)


_HANDLERS: dict[str, Callable[[HookCall], None]] = {
    events.START: _on_start,
    events.PROMPT: _on_prompt,
    events.SKILL: _on_skill,
    events.OUR_TOOL: _on_our_tool,
    events.BEFORE_WRITE: _before_write,
    events.AFTER_WRITE: _after_write,
    events.BEFORE_COMMAND: _before_command,
    events.AFTER_COMMAND: _after_command,
    events.STOP: _on_stop,
    events.SUBAGENT_END: _on_subagent_end,
    events.END: _on_end,
}
