"""A real coding client whose model is the test. Nothing here depends on which client it is."""

import json
import os
import sys
import tempfile
from contextlib import contextmanager
from multiprocessing import Pipe
from pathlib import Path

from tests.real.harness import stand_in
from tests.real.harness.processes import running

PATIENCE_SECONDS = 120


class OfflineClient:
    """The model's end of the conversation: `receive` a request, then `reply` to it."""

    def __init__(self, process, relay, log):
        self._process = process
        self._relay = relay
        self._log = log

    @property
    def output(self):
        return self._log.read_text()

    def receive(self):
        """The client's next request, or None once it has exited successfully."""
        assert self._relay.poll(PATIENCE_SECONDS), f"the client hangs:\n{self.output}"
        try:
            return json.loads(self._relay.recv_bytes())
        except EOFError:
            code = self._process.wait(PATIENCE_SECONDS)
        assert code == 0, f"the client exited {code}:\n{self.output}"
        return None

    def reply(self, content_type, body):
        self._relay.send((content_type, body))


@contextmanager
def offline_client(checkout, command, env):
    """Start `command` in `checkout`, where `stand_in.URL` is all that the network holds."""
    unshare = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]
    ours, theirs = Pipe()
    with ours, theirs, tempfile.TemporaryDirectory(prefix="client-") as scratch:
        log = Path(scratch, "output")
        with running(
            [*unshare, sys.executable, "-I", stand_in.__file__, str(theirs.fileno()), *command],
            log,
            cwd=checkout.path,
            env=checkout.machine.env | {"TMPDIR": scratch} | env,
            pass_fds=[theirs.fileno()],
        ) as process:
            theirs.close()  # Otherwise the stand-in's exit would not show as the end of the pipe.
            yield OfflineClient(process, ours, log)
