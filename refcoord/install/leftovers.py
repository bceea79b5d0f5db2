"""The users' work in a clone's state folder, which `uninstall` leaves there."""

import os
import time

from refcoord.ops.tree.ownership import examine
from refcoord.storage.clone import JOURNAL, Clone
from refcoord.storage.state import fragment_files

_SET_ASIDE = "rescued"


def folders_with_work(clone: Clone) -> dict[str, str]:
    """What each holds, by its name in the state folder."""
    found = {}
    if _has_lost_work(clone):
        found[JOURNAL] = "copies of lost work (refcoord init && refcoord rescue --list)"
    if os.path.isdir(clone.tree.state_path(_SET_ASIDE)):
        found[_SET_ASIDE] = "the copies that `rescue` set aside"
    if fragment_files.saved_ids(clone.tree):
        found[fragment_files.FOLDER] = "queued fragments (refcoord init && refcoord inbox list)"
    return found


def _has_lost_work(clone: Clone) -> bool:
    """Without a loss, the journal holds no line that the working trees lack."""
    names = clone.db.column("SELECT name FROM trees")
    return any(
        file.sheet and file.sheet.losses
        for seen_from in filter(None, map(clone.in_worktree, names))
        for file in examine(seen_from, time.time()).values()
    )
