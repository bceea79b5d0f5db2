"""Keeping the journal within its bounds."""

import os

from refcoord.clone.clone import JOURNAL
from refcoord.core import limits
from refcoord.git.worktree import Worktree
from refcoord.lines.journal import SEEN, list_folder
from refcoord.system.files import remove


def trim_journal(tree: Worktree, now: float) -> None:
    """Drop what is past its age, and then the oldest until the rest fits."""
    root = tree.state_path(JOURNAL)
    trees = [os.path.join(root, name) for name in list_folder(root)]
    journals = [os.path.join(folder, name) for folder in trees for name in list_folder(folder)]
    files = []
    for journal in journals:
        try:
            entries = list(os.scandir(journal))
            files += [(e.name.startswith(SEEN), now - e.stat().st_mtime, e) for e in entries]
            # Only long after its last use, or a hook could be about to write into it.
            if not entries and os.stat(journal).st_mtime < now - limits.HOUR:
                os.rmdir(journal)
        except OSError:
            continue  # a hook is at work on it
    room = limits.JOURNAL_BYTES
    for is_copy, age, entry in sorted(files, key=lambda file: file[:2]):
        room -= entry.stat().st_size
        if room < 0 or age > (limits.JOURNAL_COPY_KEPT if is_copy else limits.JOURNAL_KEPT):
            remove(entry.path)
