"""What a killed refcoord leaves behind. `tests/tools/soak` looks for more of the kind."""

import os
import signal
import socket
import subprocess
from contextlib import closing, contextmanager
from unittest.mock import patch

import pytest

from refcoord.core.errors import RemoteError
from refcoord.git.config import GitConfig
from refcoord.git.run import Git
from refcoord.git.transport import NetworkOptions, Transport
from refcoord.sync.remote import GitRemote
from refcoord.sync.store import Store
from tests.inbox.support import TARGET, TRACKER, hook, queue, row, states
from tests.support.systems import needs_signals
from tests.support.world import eventually

pytestmark = needs_signals

# Says that it has been reached, then waits for the test, or for a minute.
PAUSE = "touch {0}/waiting; for _ in $(seq 1200); do [ -e {0}/go ] && break; sleep 0.05; done"


@contextmanager
def started(checkout, *args):
    command = ["refcoord", *args]
    options = {"cwd": checkout.path, "env": checkout.machine.env, "start_new_session": True}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_git_on_a_stalled_connection_ends_with_refcoord(alice):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        alice.git("remote", "set-url", "origin", f"http://127.0.0.1:{server.getsockname()[1]}/r")
        with started(alice, "sync"):
            connection, _ = server.accept()
        with connection, connection.makefile("rb") as request:
            connection.settimeout(30)
            assert request.read()[:3] in (b"GET", b"")  # returns only when git hangs up


def test_a_kill_as_a_branch_moves_leaves_no_lock(world, solo):
    solo.refcoord("claim", "README.md", "--session", "one")
    solo.write("README.md", "changed\n")
    hook(solo, PAUSE.format(world.root), "reference-transaction")
    commit = ("commit", "-m", "Change", "--session", "one", "--branch", "topic")
    with started(solo, *commit) as process:
        eventually((world.root / "waiting").exists)
        os.killpg(process.pid, signal.SIGKILL)
    (world.root / "go").touch()
    eventually(lambda: not list(solo.path.glob(".git/refs/**/*.lock")))
    assert solo.read("README.md") == "changed\n"


def test_a_fold_that_lands_after_its_command_was_killed_is_not_given_to_another_clone(world):
    alice = world.found("Alice", config=f'[paths]\ninbox = ["{TARGET}"]\n')
    alice.commit({TARGET: TRACKER})
    alice.git("push")
    bob, name = world.clone("Bob"), queue(alice, row(1))
    hook(alice, PAUSE.format(world.root), "reference-transaction")
    with started(alice, "inbox", "merge"):
        eventually((world.root / "waiting").exists)
    alice.refcoord("sync")
    (world.root / "go").touch()
    eventually(lambda: "| 1 |" in alice.read(TARGET))

    assert "nothing to fold" in bob.refcoord("inbox", "merge").out
    assert states(alice) == {name: "folded"}


def test_a_stray_fetch_into_the_store_does_not_move_the_lease(world, alice, bob):
    path = str(bob.path / ".git/refcoord/store")
    with patch.dict(os.environ, bob.machine.env, clear=True), closing(Store(path, "sha1")) as store:
        config = GitConfig(Git(str(bob.path)))
        transport = Transport(str(bob.path), config, NetworkOptions(timeout=60))
        remote = GitRemote(store, transport, config, "origin", "refs/coord")
        alice.refcoord("claim", "src")
        bob.git(f"--git-dir={path}", "fetch", world.url, "+refs/coord/*:refs/fetched/*")

        with pytest.raises(RemoteError, match="stale info"):
            remote.push({"claims": {"made without reading": b"Alice's claim"}})
