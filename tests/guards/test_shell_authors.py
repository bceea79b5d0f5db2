"""What a package manager, a fixer or an inline script changes is its session's."""

import os

import pytest

APP = "src/app.py"
PROGRAMS = {
    "npm": 'echo "$2" >> package.json; echo "$2" >> package-lock.json',
    "uv": 'echo "$2" >> pyproject.toml; echo "$2" >> uv.lock',
    "ruff": "grep -v '^import' src/app.py > rest.log; cat rest.log > src/app.py",
    "pytest": "ruff",
}
REWRITE = "cd src && python3 - <<'END'\nopen('app.py', 'w').write('app = 2\\n')\nEND"


@pytest.fixture
def tree(solo, tmp_path):
    folder = tmp_path / "programs"
    folder.mkdir()
    for name, script in PROGRAMS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n", newline="\n")
        (folder / name).chmod(0o755)
    solo.machine.env["PATH"] = os.pathsep.join([str(folder), solo.machine.env["PATH"]])
    solo.commit({"package.json": "{}\n", "pyproject.toml": "[project]\n"})
    return solo


@pytest.mark.parametrize(
    "command", ["npm install ms", "uv add httpx", REWRITE, "mkdir new && echo x > new/file"]
)
def test_it_is_committed_whole_though_another_session_runs_tests(tree, command):
    agent, other = tree.agent(), tree.agent()
    other.send("PreToolUse-Bash", tool_input={"command": "make test"})
    assert agent.bash(command).silent
    other.send("PostToolUse-Bash", tool_input={"command": "make test"})
    agent.write("README.md")
    agent.refcoord("commit", "-m", "Mine")
    assert tree.git("status", "--porcelain").out == ""


def test_a_package_manager_meets_a_claim_only_once_it_has_changed_the_file(tree):
    tree.agent().refcoord("claim", "package.json", "-m", "pinning")
    agent = tree.agent()
    assert agent.bash("true || npm install ms").silent
    answer = agent.bash("npm install ms")
    assert not answer.denied
    assert "pinning" in answer.context


@pytest.mark.parametrize(
    ("command", "is_told"),
    [("ruff check --fix", False), (f"ruff check --fix {APP}", False), (f"pytest {APP}", True)],
)
def test_lines_that_a_sessions_own_fixer_drops_raise_no_alarm(tree, command, is_told):
    agent = tree.agent()
    agent.write(APP, "import operating_system\napp = 1\n")
    assert (APP in agent.bash(command).context + agent.prompt().context) == is_told
