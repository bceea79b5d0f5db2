"""What a session is reminded of when it stops."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.core.model import Actor
from refcoord.git.run import Git
from refcoord.git.worktree import Worktree
from refcoord.view.state import Topic


def uncommitted_reminder(clone: Clone, actor: Actor, folder: str, now: float) -> list[str]:
    """Its own uncommitted files, each once."""

    topic = (Topic.UNCOMMITTED_FILE, actor.session, clone.tree.name)

    paths = sorted(
        {p for name in actor.names for p in clone.edits.open_paths(name, clone.tree.name)}
    )
    if not (paths := [path for path in paths if not clone.told.has(*topic, path)]):
        return []
    from refcoord.core.hints import hints_for
    from refcoord.lines import messages as line_messages
    from refcoord.lines.ownership import examine

    files = examine(clone, now, paths)
    damage = next(filter(None, (file.damage for file in files.values())), "")
    own = [path for path, file in files.items() if damage or actor.names.intersection(file.owners)]
    if not (own := [path for path in own if clone.told.first_time(*topic, path, now=now)]):
        return []
    if damage:
        return every_dirty_file(clone.tree, damage)
    return [line_messages.uncommitted(own, hints_for(folder, clone.tree.root))]


def every_dirty_file(tree: Worktree, cause: str) -> list[str]:
    """The reminder when ownership cannot be read."""
    from refcoord.git.status import dirty_files
    from refcoord.lines import messages as line_messages

    dirty = sorted(dirty_files(Git(tree.root)))
    return [line_messages.ownership_unknown(cause, dirty)] * bool(dirty)
