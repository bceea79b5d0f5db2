"""Dropping what is too old to matter, so that the view levels off."""

import os

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.lines.trim import trim_journal
from refcoord.lines.versions import VersionStore
from refcoord.view import unshared
from refcoord.view.damage import require_sound_view
from refcoord.view.sections import SECTIONS
from refcoord.view.view import View


def tidy(clone: Clone, now: float, interval: float = limits.HOUR) -> None:
    if abs(now - clone.state.tidied_at) >= interval:
        require_sound_view(clone.db)
        tidy_view(clone, now)
        _forget_removed_worktrees(clone)
        trim_journal(clone, now)
    elif VersionStore(clone.tree).has_grown():
        trim_journal(clone, now)


def tidy_view(view: View, now: float) -> None:
    with view.db:
        for section in SECTIONS:
            section.drop_aged(view, now)
        unshared.drop_aged(view.db, now)
        view.disclosure.allow_paths(
            [e.path for e in view.edits.own() if view.disclosure.allows_path(e.path)], now
        )
        view.disclosure.forget_paths(before=now - limits.HISTORY_KEPT)
        view.state.tidied_at = now


def _forget_removed_worktrees(clone: Clone) -> None:
    for name in clone.trees.names():
        if name and not os.path.isdir(os.path.join(clone.tree.common_dir, "worktrees", name)):
            clone.trees.forget(name)
