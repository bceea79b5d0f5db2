"""Long-running programs that end with the `with` block that started them."""

import os
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.support.world import eventually

LOOPBACK = "127.0.0.1"
GRACE_SECONDS = 10


@contextmanager
def running(command, log, **options):
    """Run `command` in a process group of its own, so that its children are stopped with it."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        _signal_group(process, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        _signal_group(process, signal.SIGKILL)
        process.wait()


@contextmanager
def serving(command, port, log, **options):
    """Like `running`, but waits until the program accepts connections on `port`."""

    def listening():
        assert process.poll() is None, f"{command[0]} exited:\n{log.read_text()}"
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, port)) == 0

    with running(command, log, **options) as process:
        eventually(listening, seconds=120)
        yield process


def free_port():
    with socket.create_server((LOOPBACK, 0)) as holder:
        return holder.getsockname()[1]


def _signal_group(leader, number):
    with suppress(ProcessLookupError):
        os.killpg(leader.pid, number)
