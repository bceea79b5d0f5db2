"""A command that fails on another session's unfinished work is told so, once."""

import json

import pytest

from tests.support.clients import Codex, Gemini

APP = "src/app.py"
TESTS = {"command": "make test"}


def fail(agent, output, **fields):
    agent.send("PreToolUse-Bash", tool_input=TESTS, tool_use_id="1", **fields)
    fields |= {"tool_input": TESTS, "tool_use_id": "1", "error": f"Exit code 1\n{output}"}
    return agent.send("PostToolUseFailure-Bash", **fields)


@pytest.mark.parametrize(
    ("output", "folder"),
    [
        ("src/app.py:3: SyntaxError", ""),
        ('File "{root}/src/app.py", line 3', ""),
        ("at file://{root}/src/app.py:3", ""),
        ("./app.py:3: undefined", "src"),
    ],
)
def test_one_line_names_the_file_and_the_session_once(solo, output, folder):
    writer, agent = solo.agent(), solo.agent()
    writer.write(APP)
    call = (agent, output.format(root=solo.path.as_posix()))
    [line] = fail(*call, cwd=str(solo.path / folder)).context.splitlines()
    assert f"{APP} (session {writer.name})" in line
    assert fail(*call, cwd=str(solo.path / folder)).silent


def test_other_failures_are_silent(solo):
    writer, agent = solo.agent(), solo.agent()
    writer.write(APP)
    assert fail(writer, f"{APP}:3: SyntaxError").silent
    assert fail(agent, "lib/src/app.py src/app.pyc src/app.py.bak app.py src/auth.py").silent
    assert fail(agent, APP, is_interrupt=True).silent
    assert agent.bash(f"grep -l changed {APP}; false", code=1).silent


@pytest.fixture
def shared(solo):
    solo.refcoord("init", "--client", "claude", "--client", "codex", "--client", "gemini")
    solo.agent().write(APP)
    return solo


def test_gemini_is_told_only_beside_an_exit_code(shared):
    gemini = Gemini(shared)
    for facts, is_told in [("", False), ("Exit Code: 2\n", True)]:
        gemini.before_command(TESTS["command"])
        response = {"llmContent": f"Output: {APP}:3\n{facts}Process Group PGID: 7"}
        reply = gemini.send("AfterTool-run_shell_command", tool_input=TESTS, tool_response=response)
        assert (APP in str(reply)) == is_told


def test_codex_is_told_only_if_its_transcript_shows_the_failure(shared, tmp_path):
    codex = Codex(shared)
    transcript = tmp_path / "rollout-1.jsonl"
    items = [{"id": "passed", "exit_code": 0}, {"id": "failed", "exit_code": 2}]
    transcript.write_text("".join(json.dumps({"payload": {"item": i}}) + "\n" for i in items))
    for call in ("passed", "unknown", "failed"):
        fields = {"tool_input": TESTS, "tool_use_id": call, "transcript_path": str(transcript)}
        codex.send("PreToolUse-Bash", **fields)
        reply = codex.send("PostToolUse-Bash", tool_response=f"{APP}:3", **fields)
        assert (APP in str(reply)) == (call == "failed")
