"""The soak's own descendants that have outlived their parents. Linux only."""

import ctypes
import os
import signal
import subprocess
import time
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def adopt_from_now_on():
    """They become our children rather than init's, so no other process is ever taken for one."""
    assert ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


def children():
    """Each running child's command line, by its id."""
    command = ["ps", "-ww", "-o", "pid=,stat=,args=", "--ppid", str(os.getpid())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ps:
        rows = [line.rstrip().split(None, 2) for line in ps.stdout]
    return {int(pid): args for pid, state, args in rows if state[0] != "Z" and int(pid) != ps.pid}


def lasting(server_pid, seconds):
    """The children, other than the server, that do not end by themselves in this time."""
    give_up = time.monotonic() + seconds
    while True:
        found = {pid: args for pid, args in children().items() if pid != server_pid}
        if not found or time.monotonic() > give_up:
            return found
        time.sleep(0.2)


def end_all():
    """Kill and reap every child, and the children that each leaves to us."""
    with suppress(ChildProcessError):
        while True:
            for pid in children():
                os.kill(pid, signal.SIGKILL)
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
