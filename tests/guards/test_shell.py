"""Shell commands meet the rules of an edit, and what they change is noticed."""

import pytest

from tests.support.world import World

APP = "src/app.py"
SCRIPT = "python3 -c \"open('src/app.py', 'a').write('script = 1\\\\n')\""


@pytest.fixture(scope="module")
def barred(tmp_path_factory):
    """An agent in a tree where another holds a claim."""
    tree = World(tmp_path_factory.mktemp("shell").resolve()).found()
    tree.agent().refcoord("claim", APP, "-m", "tuning")
    return tree.agent()


def committed(tree):
    return tree.git("show", "--format=", "--name-only").out.split()


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/1/2/ src/app.py",
        "echo x | tee src/app.py",
        "echo x > src/app.py",
        "cd src && echo x >> app.py",
        "ls\nrm src/app.py",
        "rm -r src",
        "mv src/app.py app.py",
        "mv src lib",
        "git rm src/app.py",
        "git mv src lib",
        "perl -pi -e s/1/2/ src/*.py",
    ],
)
def test_a_claimed_file_is_refused_to_the_shell_too(barred, command):
    assert "tuning" in barred.bash(command).denied


@pytest.mark.parametrize(
    "command", ["cat src/app.py > copy.log", "cp src/app.py src/x.log", "echo 'rm src/app.py'"]
)
def test_reading_a_claimed_file_passes(barred, command):
    assert barred.bash(command).silent


def test_a_script_that_gets_past_a_claim_is_noticed_and_stopped_at_commit(solo):
    solo.agent().refcoord("claim", APP, "-m", "tuning")
    agent = solo.agent()
    assert "tuning" in agent.bash(SCRIPT).context
    assert "tuning" in agent.bash("git commit -am Sneak", code=1).result.err


def test_what_a_failed_command_wrote_is_its_sessions(solo):
    agent = solo.agent()
    agent.bash(f"echo x >> {APP}; git mv docs manual; git rm -q README.md; exit 3", code=3)
    assert APP in solo.agent().bash("git restore .").denied
    agent.refcoord("commit", "-m", "Mine")
    assert solo.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("tool", ["Write", "Bash"])
def test_anothers_edit_during_a_command_stays_theirs(solo, tool):
    runner, other, build = solo.agent(), solo.agent(), {"command": "make"}
    runner.send("PreToolUse-Bash", tool_input=build)
    assert not (other.write(APP) if tool == "Write" else other.bash(f"echo x > {APP}")).denied
    runner.send("PostToolUse-Bash", tool_input=build)
    assert APP in runner.git("commit", "-am", "All", code=1).err
    assert runner.stop().silent
    assert other.git("commit", "-am", "Mine").err == ""


@pytest.mark.parametrize("tool", ["Write", "Bash"])
def test_a_look_at_the_tree_before_a_tool_reports_back_is_no_false_alarm(solo, tool):
    agent = solo.agent()
    agent.write(APP, "version = 9\nrest\n")
    command = f"sed -i s/9/10/ {APP}"
    call = {
        "file_path": str(solo.path / APP),
        "content": "version = 10\nrest\n",
        "command": command,
    }
    agent.send(f"PreToolUse-{tool}", tool_input=call)
    solo.write(APP, call["content"])
    solo.refcoord("status")
    assert agent.send(f"PostToolUse-{tool}", tool_input=call).silent
    assert agent.prompt().silent
    assert agent.git("commit", "-am", "Mine").err == ""


def test_a_command_that_a_claim_bars_is_not_reported_to_those_who_edit_beside_it(solo):
    editor, mover = solo.agent(), solo.agent()
    editor.write("src/app.py")
    solo.refcoord("claim", "src/auth.py", "--session", "other")
    for _ in range(2):
        assert "src/auth.py is claimed" in mover.bash("mv src old").denied
    assert editor.prompt().silent
