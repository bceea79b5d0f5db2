"""The holds on a worktree: the commits and autostashes that may have its work set aside.

A commit's hold is a file in the worktree's git folder, and counts while its lock is held. An
autostash leaves git's own files there.
"""

from __future__ import annotations

import os

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.core.model import Struct
from refcoord.git.worktree import HOLD_PREFIX, Worktree
from refcoord.system import fast
from refcoord.system.files import read_bytes, remove, stamp, write_atomically
from refcoord.system.locks import FileLock, LockTimeoutError

COMMIT, AUTOSTASH = "commit", "autostash"

_LOCK = ".lock"
_AUTOSTASHES = ("MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash")
# With one of these, git has stopped and is waiting for someone to act.
_STOPS = ("rebase-merge/stopped-sha", "rebase-apply/original-commit", "MERGE_HEAD")
_INTEGRATIONS = ("pull", "rebase", "merge")
# Long enough that two who ask at once do not take each other for the holder.
_PROBE = 0.05


class Hold(Struct):
    cause: str
    began: float
    # Whose call it is, each as a session and a subagent.
    callers: list[list[str]]
    # The hook whose children are exempt. Empty unless git runs it.
    process: str = ""
    # Whether the work is known to be set aside. If not, it is once `signs` have changed.
    is_certain: bool = False
    index: str = ""
    unstaged: list[str]
    signs: str = ""


def holds_on(clone: Clone, now: float) -> list[Hold]:
    found = [hold for _, hold in _commit_holds(clone.tree, now)]
    return found + _autostash_holds(clone, now)


def new_lock(tree: Worktree) -> str:
    """Name the lock of a new hold."""
    return os.path.join(tree.git_dir, HOLD_PREFIX + os.urandom(6).hex() + _LOCK)


def save_hold(lock: str, hold: Hold) -> None:
    write_atomically(lock.removesuffix(_LOCK), fast.dumps(vars(hold)).encode())


def remove_hold(lock: str) -> None:
    remove(lock.removesuffix(_LOCK))
    try:  # noqa: SIM105
        os.unlink(lock)
    except OSError:
        pass  # gone already, or on Windows still open


def end_holds_of(tree: Worktree, session: str, now: float) -> None:
    for lock, hold in _commit_holds(tree, now):
        if any(name == session for name, _ in hold.callers):
            remove_hold(lock)


def _commit_holds(tree: Worktree, now: float) -> list[tuple[str, Hold]]:
    """Find the live holds with their locks, and clear the dead ones away."""
    found = []
    for name in os.listdir(tree.git_dir):
        if name.startswith(HOLD_PREFIX) and "." not in name:
            record = os.path.join(tree.git_dir, name)
            lock = record + _LOCK
            text = read_bytes(record) if _is_locked(lock) else None
            hold = Hold(**fast.loads(text.decode())) if text else None
            if hold and abs(now - hold.began) < limits.HOLD_LASTS:
                found.append((lock, hold))
            else:
                remove_hold(lock)
    return found


def _is_locked(lock: str) -> bool:
    try:
        with FileLock(lock, _PROBE):
            return False
    except LockTimeoutError:
        return True


def _autostash_holds(clone: Clone, now: float) -> list[Hold]:
    """An autostash is held while the command that made it runs, or git is seen to get on."""
    tree = clone.tree
    name = next(filter(tree.has_git_file, _AUTOSTASHES), "")
    if not name:
        return []
    stash = os.path.join(tree.git_dir, name)
    began = _modified(stash)
    commands = [
        command
        for command in clone.commands.running_at(min(began + 0.05, now), tree.name)
        if command.ended is None and any(word in command.script for word in _INTEGRATIONS)
    ]
    is_running = bool(commands) and now - began < limits.HOLD_LASTS
    last_step = _modified(os.path.dirname(stash)) if "/" in name else began
    is_getting_on = abs(now - last_step) < limits.AUTOSTASH_STEP
    if any(map(tree.has_git_file, _STOPS)) or not (is_running or is_getting_on):
        return []
    callers = [[command.session, command.subagent] for command in commands]
    return [Hold(cause=AUTOSTASH, began=began, callers=callers, is_certain=True, unstaged=[])]


def _modified(place: str) -> float:
    times = stamp(place)
    return times[2] / 1e9 if times else 0
