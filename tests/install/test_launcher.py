"""The commands in a client's settings, on machines where refcoord is present, broken or gone."""

import json
import os
import shutil
import sys

import pytest

import refcoord
from refcoord.install.hook_entries import hook_entries
from refcoord.install.setup import install_launcher
from tests.install.support import path_without_refcoord, write_script

COMMANDS = {
    event: groups[0]["hooks"][0]["command"] for event, groups in hook_entries("claude").items()
}


@pytest.fixture
def installation(repo, monkeypatch):
    """A launcher for a copy of refcoord that echoes, in a folder that needs quoting."""
    folder = repo.machine.home / "Zoë's $tools {1}"
    write_script(folder / "python", f"exec '{sys.executable}' \"$@\"")
    repo.write(folder / "refcoord/__init__.py", "")
    repo.write(folder / "refcoord/hook.py", "import sys\ndef main(): print(sys.argv[1:], input())")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(folder / "python"))
        patch.setattr(refcoord, "__file__", str(folder / "refcoord/__init__.py"))
        install_launcher()
    repo.machine.env["PATH"] = path_without_refcoord()
    return folder


def outputs(repo):
    """What each event's command prints. All must exit 0."""
    return {
        event: repo.run("sh", "-c", command, stdin="payload").out.strip()
        for event, command in COMMANDS.items()
    }


def assert_only_session_start_speaks(said):
    assert "refcoord init" in json.loads(said.pop("SessionStart"))["systemMessage"]
    assert set(said.values()) == {""}


def test_the_launcher_passes_input_and_arguments_on(repo, installation):
    assert set(outputs(repo).values()) == {"[] payload"}
    sourced = repo.run("sh", "-c", '. "$0"', repo.launcher, "a b", "", stdin="payload")
    assert sourced.out == "['a b', ''] payload\n"


@pytest.mark.parametrize("removed", ["python", "refcoord/__init__.py"])
def test_a_stale_launcher_falls_through(repo, installation, removed):
    (installation / removed).unlink()
    assert_only_session_start_speaks(outputs(repo))


def test_an_interpreter_that_cannot_start_fails_no_hook(repo, installation):
    write_script(installation / "python", "exit 127")
    assert_only_session_start_speaks(outputs(repo))


def test_the_launcher_is_found_under_xdg_config_home(repo, installation):
    moved = shutil.move(repo.machine.home / ".config", repo.machine.home / "my config")
    repo.machine.env["XDG_CONFIG_HOME"] = str(moved)
    assert set(outputs(repo).values()) == {"[] payload"}


def test_without_a_launcher_the_program_on_the_path_runs(repo):
    repo.launcher.unlink()
    folder = repo.machine.home / "bin"
    repo.machine.env["PATH"] = os.pathsep.join([str(folder), path_without_refcoord()])
    assert_only_session_start_speaks(outputs(repo))
    assert repo.run("sh", "-c", COMMANDS["PreToolUse"]).err == ""

    write_script(folder / "refcoord-hook", "cat")
    assert set(outputs(repo).values()) == {"payload"}

    write_script(folder / "refcoord-hook", "", "#!/removed/python")
    assert_only_session_start_speaks(outputs(repo))
