"""What to do and say when refcoord itself fails (spec G10)."""

from contextlib import suppress
from errno import EDQUOT, ENOSPC, EROFS

from refcoord.clone.clone import read_settings
from refcoord.core import messages
from refcoord.core.errors import RefcoordError
from refcoord.core.model import Verdict
from refcoord.core.text import plain
from refcoord.git.worktree import find_worktree
from refcoord.system.paths import real_path
from refcoord.system.sqlite import failure_name

_FULL = "the disk is full. Claims that are in view still hold. Free some space, then try again."
_READ_ONLY = (
    "cannot write in the git directory. In a sandbox, use refcoord's MCP tools, or run the command "
    "again with permission to write there."
)


def is_unwritable(error: Exception) -> bool:
    return is_full(error) or _is_read_only(error)


def describe(error: Exception) -> str:
    """One line that names the cause and a next step."""
    if isinstance(error, RefcoordError):
        return str(error)
    if is_unwritable(error):
        return _FULL if is_full(error) else _READ_ONLY
    return f"{type(error).__name__}: {plain(str(error), 300)}. To look into it: refcoord doctor"


def could_not_check(error: Exception, place: str, *, may_refuse: bool) -> Verdict:
    """The verdict after a fault: pass with a warning, unless the settings ask for a refusal."""
    refuses = False
    with suppress(RefcoordError, OSError, ValueError):
        if may_refuse and (tree := find_worktree(real_path(place))):
            refuses = read_settings(tree).guard.on_error == "refuse"
    text = messages.could_not_check(describe(error), refuses)
    return Verdict(refusal=text, notes=[]) if refuses else Verdict(notes=[text])


def is_full(error: Exception) -> bool:
    no_room_for_the_log = getattr(error, "sqlite_errorname", "") == "SQLITE_IOERR_SHMSIZE"
    is_refused = getattr(error, "errno", 0) in (ENOSPC, EDQUOT)
    return is_refused or no_room_for_the_log or failure_name(error) == "FULL"


def _is_read_only(error: Exception) -> bool:
    return getattr(error, "errno", 0) == EROFS or failure_name(error) in ("READONLY", "CANTOPEN")
