"""What a client is told when the handling of its event has failed (spec G10, V4)."""

import time
from contextlib import suppress

from refcoord.agent.events import BEFORE_COMMAND, BEFORE_WRITE, STOP, Answer, Event
from refcoord.agent.stop import every_dirty_file
from refcoord.clone.clone import Clone, is_coordinated, read_only_view, read_settings
from refcoord.clone.context import Context
from refcoord.clone.conversations import visited_trees
from refcoord.clone.faults import could_not_check, describe, is_unwritable
from refcoord.clone.sessions import recognise
from refcoord.core.errors import RefcoordError
from refcoord.git.worktree import Worktree, find_worktree
from refcoord.guards.write import claim_refusal
from refcoord.shell.plan import plans_by_worktree


def answer_despite(error: Exception, event: Event) -> Answer:
    if is_unwritable(error):
        with suppress(Exception):
            return _from_claims_alone(error, event, time.time())
    is_guarded = event.kind in (BEFORE_WRITE, BEFORE_COMMAND)
    verdict = could_not_check(error, (*event.files, event.folder)[0], may_refuse=is_guarded)
    answer = Answer(refusal=verdict.refusal, notes=[], warnings=verdict.notes)
    if event.kind == STOP and not event.is_repeat:
        _add_reminder(answer, error, event.folder)
    return answer


def trees_concerned(event: Event) -> list[Worktree]:
    """One worktree of each clone that handling the event may have opened."""
    trees = visited_trees(event.caller.conversation, event.folder)
    trees += [tree for tree in map(find_worktree, _places(event)) if tree and is_coordinated(tree)]
    return list({tree.state_dir: tree for tree in trees}.values())


def _from_claims_alone(error: Exception, event: Event, now: float) -> Answer:
    """Judge by the claims, when the view can be read but not written. Raises if none refuses."""
    for place in _places(event) if event.kind in (BEFORE_WRITE, BEFORE_COMMAND) else ():
        if (tree := find_worktree(place)) and is_coordinated(tree):
            clone = Clone(tree, read_only_view(tree))
            actor = recognise(clone, event.caller)
            context = Context(clone=clone, actor=actor, now=now, folder=event.folder)
            path = tree.relative(place) or ""
            if refusal := claim_refusal(context, path):
                return Answer(refusal=refusal, notes=[], warnings=[describe(error)])
    raise error


def _places(event: Event) -> list[str]:
    plans = plans_by_worktree(event.script, event.folder) if event.script else []
    return [*event.files, *(write.place for _, plan in plans for write in plan.writes)]


def _add_reminder(answer: Answer, error: Exception, folder: str) -> None:
    """List every dirty file at a stop, since ownership cannot be read."""
    with suppress(RefcoordError, OSError):
        if tree := find_worktree(folder):
            to_agent = read_settings(tree).guard.remind_agent_at_stop
            said = answer.notes if to_agent else answer.warnings
            said += every_dirty_file(tree, describe(error), to_agent=to_agent)
