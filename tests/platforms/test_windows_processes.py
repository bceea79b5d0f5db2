"""Detached processes, pipes, and what `doctor` says on Windows."""

import io
import json
import subprocess
import sys
from contextlib import closing

import pytest

from refcoord.clone.clone import open_around
from refcoord.install.diagnosis import NOTE, PROBLEM
from refcoord.install.doctor_clients import examine_clients
from refcoord.sync.trigger import keep_syncing
from refcoord.system.streams import prepare_output

NO_WINDOW, OWN_GROUP = 0x08000000, 0x200


@pytest.fixture
def clone(solo, monkeypatch):
    for name, value in solo.machine.env.items():
        monkeypatch.setenv(name, value)
    for name in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    solo.configure("")
    clone = open_around(str(solo.path))
    with closing(clone.db):
        yield clone


def test_the_background_sync_opens_no_window_and_holds_no_pipe_or_folder(
    clone, windows, monkeypatch
):
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: started.append(options))
    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", NO_WINDOW, raising=False)
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", OWN_GROUP, raising=False)

    keep_syncing(clone, 1000)

    (options,) = started
    assert options["creationflags"] == NO_WINDOW | OWN_GROUP
    assert {options[name] for name in ("stdin", "stdout", "stderr")} == {subprocess.DEVNULL}
    assert clone.tree.relative(options["cwd"]) is None


def test_doctor_says_what_goes_unguarded(solo, clone, windows):
    solo.refcoord("init", "--client", "gemini")
    found = {subject: list(findings) for subject, findings in examine_clients(clone).items()}

    assert (NOTE, "PowerShell commands are checked only after they run.") in found["clients"]
    assert [text for status, text in found["gemini"] if status == PROBLEM and "POSIX shell" in text]
    assert PROBLEM not in dict(found["claude"])


def test_a_pipe_gets_utf8_and_plain_line_breaks(windows, monkeypatch):
    pipes = {"stdout": io.BytesIO(), "stderr": io.BytesIO()}
    for name, pipe in pipes.items():
        monkeypatch.setattr(sys, name, io.TextIOWrapper(pipe, "cp1252", newline="\r\n"))

    prepare_output()

    for name, pipe in pipes.items():
        print("Zoë 李 \udcff", file=getattr(sys, name), flush=True)
        assert pipe.getvalue() == "Zoë 李 \\udcff\n".encode()


def test_hooks_speak_ascii_whatever_the_code_page(solo):
    solo.refcoord("claim", "src/app.py", "--session", "other", "-m", "Zoë 李")
    agent = solo.agent(env={"LANG": "C", "PYTHONIOENCODING": "cp1252"})
    payload = agent.payload("PreToolUse-Write", tool_input={"file_path": "src/app.py"})

    said = solo.run("refcoord-hook", stdin=json.dumps(payload), env=agent.hook_env).out

    assert said.isascii()
    assert "Zoë 李" in json.loads(said)["hookSpecificOutput"]["permissionDecisionReason"]
