"""Whose the changes are that the real Codex and Gemini CLI make."""

import pytest

from tests.real.harness.codex import codex
from tests.real.harness.gemini import gemini
from tests.support.patches import UPDATES

APP, AUTH = "src/app.py", "src/auth.py"


def guard(tree, client):
    tree.refcoord("init", "--client", client.__name__)
    tree.git("add", "-A")
    tree.git("commit", "-m", "Guard the client")


def waiting_for(signal):
    return f"timeout 20 sh -c 'until test -e {signal}; do sleep 0.1; done'"


@pytest.mark.parametrize("client", [codex, gemini])
def test_the_edits_of_two_shell_calls_sent_at_once_are_both_the_sessions(solo, client):
    guard(solo, client)
    other = solo.agent()
    other.send("PreToolUse-Bash", tool_input={"command": "make test"})
    # Each waits for the other, so neither writes unless the client runs them side by side.
    script = f"""python3 -c "open('{AUTH}', 'a').write('second')" """
    with client(solo) as agent:
        agent.bash_at_once(
            f"touch 1.log; {waiting_for('2.log')} && echo first >> {APP}",
            f"touch 2.log; {waiting_for('1.log')} && sleep 1 && {script}",
        )
        other.send("PostToolUse-Bash", tool_input={"command": "make test"})
        assert APP in other.git("commit", "-am", "All", code=None).err
        turn = agent.bash("refcoord commit -m Mine")
        assert not turn.failed, turn.result
    assert solo.git("show", "--format=", "--name-only").out.split() == [APP, AUTH]
    assert solo.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("client", [codex, gemini])
def test_the_agent_hears_whose_file_its_command_failed_on(solo, client):
    guard(solo, client)
    writer = solo.agent()
    writer.write(APP, "def unfinished(\n")
    with client(solo) as agent:
        turn = agent.bash(f"python3 {APP}")
    assert f"{APP} (session {writer.name})" in turn.result + turn.context


def test_codex_patches_as_foreseen(solo):
    guard(solo, codex)
    cases = {f"case{number}": case for number, case in enumerate(UPDATES.values())}
    solo.commit({name: before for name, (before, _, _) in cases.items()})
    with codex(solo) as agent:
        turn = agent.patch("".join(f"*** Update File: {n}\n{case[1]}" for n, case in cases.items()))
        assert not turn.failed, turn.result
        assert {n: solo.read(n) for n in cases} == {n: case[2] for n, case in cases.items()}
        assert not agent.bash("refcoord commit -m Mine").failed
    assert solo.git("status", "--porcelain").out == ""
