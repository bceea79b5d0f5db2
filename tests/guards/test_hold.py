"""While a commit's hooks have work set aside, and only then, other sessions' calls are held."""

import json
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.holding import PAUSE, add_hook, committing, paused
from tests.support.world import eventually

THEIRS, MINE = "src/auth.py", "src/app.py"
SET_ASIDE = 'git diff >"$HOME/patch"; git checkout -q -- .'
PUT_BACK = '[ ! -s "$HOME/patch" ] || git apply "$HOME/patch"'
STASHING = f"{SET_ASIDE}; {PAUSE}; {PUT_BACK}"


@pytest.fixture
def pair(solo):
    ann, ben = solo.agent(), solo.agent()
    ann.write(THEIRS, "auth = 2\n")
    ben.write(MINE, "app = 2\n")
    return ann, ben


@pytest.mark.parametrize("tool", ["git", "refcoord"])
def test_a_call_is_turned_back_while_work_is_set_aside(solo, pair, tool):
    ann, ben = pair
    add_hook(solo, STASHING)
    with paused(solo, committing(ben, tool, MINE)):
        assert "try again" in ann.write(THEIRS, "auth = 3\n").denied
        assert ann.prompt().silent
        assert not ben.bash("ls").denied
    assert ann.prompt().silent
    assert ann.write(THEIRS, "auth = 3\n").silent
    ann.refcoord("commit", "-m", "Theirs")
    assert solo.git("show", f"HEAD:{THEIRS}").out == "auth = 3\n"
    assert not list(solo.path.glob(".git/refcoord-hold-*"))


def test_the_persons_commit_holds_a_reader_where_hooks_are_forwarded(solo, pair):
    solo.write(".git/own/pre-commit", f"#!/bin/sh\n{STASHING}\n")
    (solo.path / ".git/own/pre-commit").chmod(0o755)
    solo.git("config", "core.hooksPath", ".git/own")
    solo.refcoord("init")
    with paused(solo, lambda: solo.commit({"README.md": "# Store\n"})):
        assert "try again" in pair[0].bash(f"cat {THEIRS}").denied
    assert pair[0].prompt().silent


def test_a_waiting_call_goes_on_when_the_work_is_back(solo, pair):
    ann, ben = pair
    add_hook(solo, f"{SET_ASIDE}; {PAUSE}; sleep 2; {PUT_BACK}")
    with paused(solo, committing(ben, "git", MINE)):
        (solo.machine.home / "go").touch()
        assert ann.bash(f"cat {THEIRS}").result.out == "auth = 2\n"


def test_a_sibling_is_held_and_another_worktree_is_not(solo, pair):
    ann, ben = pair
    solo.git("worktree", "add", "../linked")
    add_hook(solo, STASHING)
    with paused(solo, committing(ben, "git", MINE, agent_id="one")):
        assert "try again" in ben.write("new.py", agent_id="two").denied
        assert not ann.write("../linked/new.py").denied


@pytest.mark.parametrize("tool", ["git", "refcoord"])
def test_a_slow_hook_that_sets_nothing_aside_holds_nobody(solo, pair, tool):
    ann, ben = pair
    add_hook(solo, PAUSE)
    with paused(solo, committing(ben, tool, MINE)):
        assert ann.write(THEIRS, "auth = 3\n").silent
        assert ann.write(THEIRS, "auth = 4\n").silent


@pytest.mark.parametrize("tool", ["git", "refcoord"])
def test_the_hooks_own_children_pass(solo, pair, tool):
    ann, ben = pair
    payload = json.dumps(ann.payload("PreToolUse-Bash", tool_input={"command": "ls"}))
    ask = f'printf %s {shlex.quote(payload)} | refcoord-hook >"$HOME/answer"'
    add_hook(solo, f"{SET_ASIDE}; {ask}; {PUT_BACK}")
    committing(ben, tool, MINE)()
    assert "deny" not in (solo.machine.home / "answer").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="the hook's shell has other process ids")
@pytest.mark.parametrize("ending", ["exit 1", "kill -9 $PPID"])
def test_the_hold_ends_with_the_hook_and_real_losses_are_then_told(solo, pair, ending):
    ann, ben = pair
    add_hook(solo, f"{SET_ASIDE}; {ending}")
    ben.git("add", MINE)
    assert ben.git("commit", "-m", "Mine", code=None).code
    answer = ann.bash("ls")
    assert not answer.denied
    assert THEIRS in answer.context


def test_an_open_editor_holds_nobody(solo, pair):
    ann, ben = pair
    add_hook(solo, f"{SET_ASIDE}; {PUT_BACK}")
    ben.git("add", MINE)
    with paused(solo, lambda: solo.git("commit", env={"GIT_EDITOR": f"{PAUSE}; echo Mine >"})):
        assert ann.write(THEIRS, "auth = 3\n").silent


def test_a_write_that_has_passed_its_first_hook_survives(solo, pair):
    ann, ben = pair
    add_hook(solo, f"{SET_ASIDE}; {PAUSE}; git checkout -q -- .; {PUT_BACK}")
    ben.git("add", MINE)
    (solo.machine.home / "go").touch()
    tool_input = {"file_path": str(solo.path / THEIRS), "content": "auth = 3\n"}
    assert not ann.send("PreToolUse-Write", tool_input=tool_input).denied
    with ThreadPoolExecutor() as pool:
        commit = pool.submit(ben.git, "commit", "-m", "Mine")
        eventually(lambda: commit.done() or list(solo.path.glob(".git/refcoord-hold-*")))
        solo.write(THEIRS, "auth = 3\n")
        commit.result()
    assert solo.read(THEIRS) == "auth = 3\n"


@pytest.mark.skipif(sys.platform == "win32", reason="the hook's shell has other process ids")
def test_killing_git_ends_the_hold_though_its_hook_lives_on(solo, pair):
    ann, ben = pair
    add_hook(solo, f"{SET_ASIDE}; kill -9 $PPID; {PAUSE}")
    ben.git("add", MINE)
    with paused(solo, lambda: ben.git("commit", "-m", "Mine", code=None)):
        assert not ann.bash("ls").denied


@pytest.mark.parametrize("tool", ["git", "refcoord"])
def test_a_command_that_ends_during_the_hold_changes_no_owner(solo, pair, tool):
    ann, ben = pair
    add_hook(solo, STASHING)
    call = {"tool_input": {"command": "make test"}, "tool_use_id": "tests"}
    ann.send("PreToolUse-Bash", **call)
    with paused(solo, committing(ben, tool, MINE)):
        assert ann.send("PostToolUse-Bash", **call).silent
        assert "try again" in ann.send("PreToolUse-Write", tool_name="mcp__refcoord__commit").denied
    assert ann.prompt().silent
    assert ben.prompt().silent
    ann.refcoord("commit", "-m", "Theirs")
    assert solo.git("show", f"HEAD:{THEIRS}").out == "auth = 2\n"
