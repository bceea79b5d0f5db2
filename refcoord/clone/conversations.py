"""Which worktrees a conversation has worked in. Its end is reported in only one of them."""

import os
import time

from refcoord.clone.clone import is_coordinated
from refcoord.core import limits
from refcoord.git.worktree import Worktree, find_worktree
from refcoord.system.files import read_bytes, remove
from refcoord.system.paths import account_path

_FOLDER = "conversations"


def note_visit(conversation: str, root: str) -> None:
    path = conversation_path(conversation)
    try:
        if root not in _read(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "ab") as file:
                file.write(os.fsencode(root) + b"\0")
    except OSError:
        return  # A sandbox may forbid it. The session's claims elsewhere then expire instead.


def visited_trees(conversation: str, folder: str) -> list[Worktree]:
    """The coordinated worktrees that a conversation has worked in or stands in."""
    trees = filter(None, map(find_worktree, [folder, *_read(conversation_path(conversation))]))
    return list({tree.root: tree for tree in trees if is_coordinated(tree)}.values())


def forget_visits(conversation: str) -> None:
    from contextlib import suppress

    with suppress(OSError):
        remove(conversation_path(conversation))
        for entry in os.scandir(account_path(_FOLDER)):
            if entry.stat().st_mtime < time.time() - limits.HISTORY_KEPT:
                remove(entry.path)


def _read(path: str) -> list[str]:
    return os.fsdecode(read_bytes(path) or b"").split("\0")[:-1]


def conversation_path(conversation: str) -> str:
    """The file that lists a conversation's worktrees.

    Any file whose name starts with this is dropped once it is old.
    """
    return account_path(_FOLDER, "".join(c if c.isalnum() else "-" for c in conversation[:100]))
