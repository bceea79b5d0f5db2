"""Holding a lock for as long as git's hook runs, of which our part is only the start.

Process ids mean nothing outside a sandbox, so a keeper watches from inside it.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress

from refcoord.system.installation import python_command
from refcoord.system.locks import FileLock

_POLL = 0.02


def lock_while_hook_runs(lock: str, seconds: float) -> str:
    """Start a keeper, and return the hook's identity once it has the lock. "" if it cannot."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    keeper = subprocess.Popen(
        [*python_command(__name__), lock, str(seconds), str(os.getpid())],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        start_new_session=True,
        creationflags=flags,
    )
    assert keeper.stdout
    with keeper.stdout as answer:
        return answer.readline().decode().strip()


def descends_from(identity: str) -> bool:
    import psutil

    with suppress(psutil.Error):
        return any(
            _identity(p.pid, p.create_time()) == identity for p in psutil.Process().parents()
        )
    return False


def main() -> None:
    import psutil

    lock, seconds, caller = sys.argv[1:]
    deadline = time.monotonic() + float(seconds)
    hook = psutil.Process(int(caller))
    for git in hook.parents():
        if os.path.splitext(git.name())[0] == "git":
            break
        hook = git
    else:
        return
    with FileLock(lock, timeout=0), suppress(psutil.Error):
        print(_identity(hook.pid, hook.create_time()), flush=True)
        while time.monotonic() < deadline and all(
            p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in (git, hook)
        ):
            time.sleep(_POLL)


def _identity(pid: int, created: float) -> str:
    return f"{pid} {created:.0f}"
