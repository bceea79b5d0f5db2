"""What is said when a session's turn ends, to the person or, if the settings ask, to the agent."""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.core.text import file_list, shell_word
from refcoord.git.run import Git
from refcoord.git.worktree import Worktree
from refcoord.view.state import Topic


def reminders_for_person(context: Context) -> list[str]:
    from refcoord.peers.tree import is_shared

    session = context.actor.session
    told = []
    if (paths := _unmentioned_files(context)) and is_shared(context):
        own, damage = _still_uncommitted(context, paths)
        if own and damage:
            told += every_dirty_file(context.clone.tree, damage, to_agent=False)
        elif own:
            commit = context.hints.command(f"commit --session {shell_word(session)} -m 'Message'")
            told.append(
                f"This session ({session}) has uncommitted changes in {file_list(own)}, and "
                f"another shares the tree. To commit only its lines: {commit}"
            )
    if _fragment_reminder(context):
        merge = context.hints.command("inbox merge")
        told.append(f"This session has inbox fragments queued. To commit them: {merge}")
    return ["\n".join(told)] if told else []


def reminders_for_agent(context: Context) -> list[str]:
    notes = []
    if paths := _unmentioned_files(context):
        from refcoord.lines import messages

        own, damage = _still_uncommitted(context, paths)
        if own and damage:
            notes = every_dirty_file(context.clone.tree, damage, to_agent=True)
        elif own:
            notes = [messages.uncommitted(own, context.hints)]
    return notes + _fragment_reminder(context)


def every_dirty_file(tree: Worktree, cause: str, *, to_agent: bool) -> list[str]:
    """Name every dirty file, for when ownership cannot be read."""
    from refcoord.git.status import dirty_files
    from refcoord.lines import messages

    if not (dirty := sorted(dirty_files(Git(tree.root)))):
        return []
    if to_agent:
        return [messages.ownership_unknown(cause, dirty)]
    return [f"Cannot tell whose changes are whose ({cause}). Uncommitted: {file_list(dirty)}"]


def _fragment_reminder(context: Context) -> list[str]:
    if not context.clone.has_fragments():
        return []
    from refcoord.guards.inbox import merge_reminder

    return merge_reminder(context)


def _unmentioned_files(context: Context) -> list[str]:
    clone = context.clone
    paths = {
        p for name in context.actor.names for p in clone.edits.open_paths(name, clone.tree.name)
    }
    return [path for path in sorted(paths) if not clone.told.has(*_topic(context), path)]


def _still_uncommitted(context: Context, paths: list[str]) -> tuple[list[str], str]:
    """Pick the files that hold the session's changes, each once. Also give any damage found."""
    from refcoord.lines.ownership import examine

    files = examine(context.clone, context.now, paths)
    damage = next(filter(None, (file.damage for file in files.values())), "")
    own = [
        path
        for path, file in files.items()
        if (damage or context.actor.names.intersection(file.owners))
        and context.clone.told.first_time(*_topic(context), path, now=context.now)
    ]
    return own, damage


def _topic(context: Context) -> tuple[str, str, str]:
    return Topic.UNCOMMITTED_FILE, context.actor.session, context.clone.tree.name
