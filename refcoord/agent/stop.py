"""What a session is reminded of when it stops."""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.git.run import Git
from refcoord.git.worktree import Worktree
from refcoord.view.state import Topic


def reminders(context: Context) -> list[str]:
    notes = _uncommitted_reminder(context)
    if context.clone.has_fragments():
        from refcoord.guards.inbox import merge_reminder

        notes += merge_reminder(context)
    return notes


def _uncommitted_reminder(context: Context) -> list[str]:
    """Name the session's own uncommitted files, each once."""
    clone = context.clone
    topic = (Topic.UNCOMMITTED_FILE, context.actor.session, clone.tree.name)

    paths = sorted(
        {p for name in context.actor.names for p in clone.edits.open_paths(name, clone.tree.name)}
    )
    if not (paths := [path for path in paths if not clone.told.has(*topic, path)]):
        return []
    from refcoord.lines import messages as line_messages
    from refcoord.lines.ownership import examine

    files = examine(clone, context.now, paths)
    damage = next(filter(None, (file.damage for file in files.values())), "")
    own = [
        path
        for path, file in files.items()
        if damage or context.actor.names.intersection(file.owners)
    ]
    if not (own := [path for path in own if clone.told.first_time(*topic, path, now=context.now)]):
        return []
    if damage:
        return every_dirty_file(clone.tree, damage)
    return [line_messages.uncommitted(own, context.hints)]


def every_dirty_file(tree: Worktree, cause: str) -> list[str]:
    """Name every dirty file, for when ownership cannot be read."""
    from refcoord.git.status import dirty_files
    from refcoord.lines import messages as line_messages

    dirty = sorted(dirty_files(Git(tree.root)))
    return [line_messages.ownership_unknown(cause, dirty)] if dirty else []
