"""What changes when a person watches."""

import os
import subprocess
from contextlib import suppress

import pytest

from tests.peers.support import say

termios = pytest.importorskip("termios")


def on_a_terminal(checkout, *args, columns, env=None):
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    env = checkout.machine.env | {"TERM": "xterm"} | (env or {})
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with (
        subprocess.Popen(["refcoord", *args], cwd=checkout.path, env=env, **streams) as process,
        open(screen, "rb", buffering=0) as output,
    ):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux reports the end
            while chunk := output.read(4096):
                shown += chunk
    assert process.returncode == 0, shown
    return shown.decode()


def test_a_spinner_shows_only_on_a_terminal(alice):
    shown = on_a_terminal(alice, "claim", "src", columns=80)
    assert shown.index("Claiming") < shown.index("Claimed src/")
    assert alice.refcoord("claim", "docs").text == "Claimed docs/ for 12h.\n"


def test_a_narrow_terminal_gets_blocks_that_fit(solo):
    reason = "rotating the tokens of every client before the old signing keys expire"
    solo.refcoord("claim", "src/auth.py", "-m", reason)
    assert on_a_terminal(solo, "who", "--cached", columns=200).startswith("PATH ")
    lines = on_a_terminal(solo, "who", "--cached", columns=40).splitlines()
    assert lines[0] == "src/auth.py"
    assert max(map(len, lines)) <= 40
    assert reason in " ".join(line.strip() for line in lines)


@pytest.mark.parametrize("command", ["status", "peers"])
def test_only_the_person_sees_how_a_session_began(solo, command):
    agent, other = solo.agent(), solo.agent()
    for prompt in ("refcoord: a directive has come", "Fix the\nlogin \x1b[2Jform", "And the tests"):
        say(agent, prompt)
    agent.write("src/app.py")
    assert 'began with "Fix the login [2Jform"' in on_a_terminal(solo, command, columns=100)
    assert "login" not in on_a_terminal(solo, command, columns=100, env=other.env)
