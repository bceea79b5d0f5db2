"""What to do and say when refcoord itself fails (spec G10)."""

import os
from contextlib import suppress
from errno import EROFS

from refcoord.errors import RefcoordError
from refcoord.rules import messages
from refcoord.rules.model import Verdict
from refcoord.rules.text import plain
from refcoord.storage.clone import read_settings
from refcoord.storage.worktree import find_worktree

_CANNOT_WRITE = ("SQLITE_READONLY", "SQLITE_CANTOPEN")


def describe(error: Exception) -> str:
    """One line that names the cause and a next step."""
    if isinstance(error, RefcoordError):
        return str(error)
    if getattr(error, "errno", 0) == EROFS or getattr(error, "sqlite_errorname", "").startswith(
        _CANNOT_WRITE
    ):
        return (
            "cannot write in the git directory. In a sandbox, use refcoord's MCP tools, or run "
            "the command again with permission to write there."
        )
    return f"{type(error).__name__}: {plain(str(error), 300)}. To look into it: refcoord doctor"


def could_not_check(error: Exception, place: str, *, may_refuse: bool) -> Verdict:
    """Pass with a warning, unless the settings ask for a refusal."""
    refuses = False
    with suppress(RefcoordError, OSError, ValueError):
        if may_refuse and (tree := find_worktree(os.path.realpath(place))):
            refuses = read_settings(tree).guard.on_error == "refuse"
    text = messages.could_not_check(describe(error), refuses)
    return Verdict(refusal=text, notes=[]) if refuses else Verdict(notes=[text])


def fallback_reminder(error: Exception, folder: str) -> list[str]:
    """At a stop, when ownership cannot be read at all."""
    from refcoord.ops.tree.reminders import every_dirty_file

    with suppress(RefcoordError, OSError):
        if tree := find_worktree(folder):
            return every_dirty_file(tree, describe(error))
    return []
