"""A write to a file that is also changed in another worktree, branch or clone (spec M8)."""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.conflicts import messages
from refcoord.conflicts.forecast import SAME_FILE, Conflict, conflicts_from_write
from refcoord.conflicts.news import is_first_time, subject
from refcoord.conflicts.scene import Scene
from refcoord.core import limits
from refcoord.core.model import Verdict
from refcoord.lines.intent import Intent, foresee
from refcoord.lines.versions import read_file
from refcoord.view.state import Topic


def meet_work_elsewhere(
    context: Context, path: str, intent: Intent | None, *, is_stopped: bool
) -> Verdict:
    """Stop a write once if it would conflict. If it `is_stopped` anyway, only add to that stop."""
    told = context.clone.told
    found = [conflict for conflict in _caused(context, path, intent) if not conflict.is_quiet]
    conflicts = [
        conflict
        for conflict in found
        if conflict.kind != SAME_FILE
        and not told.has(Topic.MERGE_CONFLICT, *subject(context, conflict))
    ]
    may_stop = context.clone.settings.guard.overlap != "note"
    subagent = context.actor.subagent
    if may_stop and (
        new := [c for c in conflicts if is_first_time(context, Topic.STOPPED_AT_EDIT, c, subagent)]
    ):
        return Verdict(refusal=messages.stop(context, new), notes=[])
    if is_stopped:
        return Verdict(notes=[])
    # It goes ahead knowingly, so the conflict will not be news.
    known = [c for c in conflicts if is_first_time(context, Topic.MERGE_CONFLICT, c)]
    notes = [messages.note(context, known)] if known and not may_stop else []
    for conflict in found:
        if conflict.kind == SAME_FILE and is_first_time(context, Topic.EDIT_MET, conflict):
            notes.append(messages.same_file(conflict, context.now))
    return Verdict(notes=notes)


def _caused(context: Context, path: str, intent: Intent | None) -> list[Conflict]:
    """The conflicts that the write adds. What cannot be foreseen is told afterwards."""
    clone = context.clone
    if intent is None or clone.tree.may_have_conflicts():
        return []
    _, data = read_file(clone.tree.absolute(path), limits.JOURNAL_FILE_BYTES)
    if (outcome := foresee(intent, data or b"")) is None:
        return []
    scene = Scene(clone, context.now)
    work = scene.checked_out(clone.tree.name)
    return conflicts_from_write(scene, work, path, outcome.data) if work else []
