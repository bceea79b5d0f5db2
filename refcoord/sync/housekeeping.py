"""Dropping what is too old to matter, so that the view levels off."""

import os

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.lines.journal_files import trim_journal
from refcoord.view.damage import require_sound_view
from refcoord.view.view import View

_AGED = (
    "DELETE FROM edits WHERE clone = '' AND state != 'open' AND at < :history",
    "DELETE FROM encounters WHERE clone = '' AND at < :history",
    "DELETE FROM endings WHERE clone = '' AND keep_until < :now",
    "DELETE FROM commands WHERE started < :history",
    "DELETE FROM messages WHERE clone = '' AND at < :history",
    "DELETE FROM receipts WHERE clone = '' AND at < :history",
    """DELETE FROM meta WHERE (key LIKE 'waiter %' OR key LIKE 'branch %')
        AND substr(key, 8) NOT IN (SELECT session FROM sessions WHERE clone = '')""",
    "DELETE FROM commits WHERE at < :history",
    "DELETE FROM notices WHERE at < :history",
    "DELETE FROM told WHERE at < :history",
    """DELETE FROM sessions WHERE clone = '' AND seen < :history
        AND session NOT IN (SELECT session FROM edits WHERE clone = '')""",
    """DELETE FROM conversations
        WHERE session NOT IN (SELECT session FROM sessions WHERE clone = '')""",
)


def tidy(clone: Clone, now: float, interval: float = limits.HOUR) -> None:
    if abs(now - clone.state.tidied_at) >= interval:
        require_sound_view(clone.db)
        tidy_view(clone, now)
        _forget_removed_worktrees(clone)
        trim_journal(clone.tree, now)


def tidy_view(view: View, now: float) -> None:
    with view.db:
        for statement in _AGED:
            dated = statement.replace(":history", f"{now - limits.HISTORY_KEPT:f}")
            view.db.run(dated.replace(":now", f"{now:f}"))
        view.disclosure.allow_paths(
            [e.path for e in view.edits.own() if view.disclosure.allows_path(e.path)], now
        )
        view.disclosure.forget_paths(before=now - limits.HISTORY_KEPT)
        view.state.tidied_at = now


def _forget_removed_worktrees(clone: Clone) -> None:
    for name in clone.trees.names():
        if name and not os.path.isdir(os.path.join(clone.tree.common_dir, "worktrees", name)):
            clone.trees.forget(name)
