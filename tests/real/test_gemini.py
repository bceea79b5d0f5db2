"""The real Gemini CLI, under the hooks that `refcoord init --client gemini` installs."""

import json

import pytest

from tests.real.harness.gemini import gemini
from tests.support.clients import Gemini
from tests.support.world import FILES, eventually

CLAIMED = "src/auth.py"
REASON = "rewrite the login"


@pytest.fixture
def bob(alice, bob):
    """Bob's clone, which knows that Alice has claimed a file."""
    bob.refcoord("init", "--client", "gemini")
    bob.git("add", "-A")
    bob.git("commit", "-m", "Guard Gemini")
    alice.refcoord("claim", CLAIMED, "-m", REASON)
    bob.refcoord("sync")
    return bob


def assert_refused(turn, tree):
    assert "Tool execution blocked" in turn.result
    assert REASON in turn.result
    assert tree.read(CLAIMED) == FILES[CLAIMED]


def replace(agent, name, old, new):
    return agent.call("replace", file_path=name, old_string=old, new_string=new, instruction="Edit")


def test_a_file_claimed_from_another_clone_is_refused_until_its_release(alice, bob):
    with gemini(bob) as agent:
        assert REASON in agent.opening.context
        for spelling in (CLAIMED, bob.path / CLAIMED, f"@{CLAIMED}", "src/%61uth.py"):
            assert_refused(agent.write(spelling), bob)
        assert_refused(replace(agent, "auth.py", "1", "2"), bob)  # the client would search for it
        assert_refused(agent.bash("sed -i s/1/2/ auth.py", dir_path="src"), bob)

        alice.refcoord("release", CLAIMED)
        bob.refcoord("sync")

        assert not replace(agent, "auth.py", "1", "2").failed
        assert agent.finish() is None
    assert bob.read(CLAIMED) == "auth = 2\n"


def test_a_commit_that_would_sweep_is_refused_and_its_own_lines_go_in(bob):
    name = "docs/guide.md"
    bob.agent().write(name, "theirs\nguide\n")
    with gemini(bob) as agent:
        assert not replace(agent, name, "guide\n", "guide\nmine\n").failed
        before = bob.head()
        for sweep in ("git add -A && git commit -m All", "git commit -am All"):
            refused = agent.bash(sweep)
            assert refused.failed
            assert "refcoord commit" in refused.result
        assert bob.head() == before

        assert not agent.bash("refcoord commit -m Mine").failed
    assert bob.git("show", f"HEAD:{name}").out == "guide\nmine\n"
    assert bob.read(name) == "theirs\nguide\nmine\n"


def test_a_claimed_file_cannot_be_committed_although_git_runs_no_hook(alice, bob):
    before = bob.head()
    with gemini(bob) as agent:
        assert not agent.write("src/app.py").failed
        alice.refcoord("claim", "src/app.py", "-m", "tune the app")
        bob.refcoord("sync")

        for commit in ("git commit -am App", "refcoord commit -m App"):
            assert "tune the app" in agent.bash(commit).result
    assert bob.head() == before


@pytest.mark.parametrize("program", ["refcoord", "timeout 60 refcoord"])
def test_a_claim_from_the_shell_is_the_sessions_and_ends_with_it(bob, program):
    neighbour = bob.agent()
    with gemini(bob) as agent:
        assert not agent.bash(f"cd src && {program} claim app.py -m 'tune the app'").failed
        # A person's claim would admit the neighbour.
        assert "tune the app" in neighbour.write("src/app.py").denied
        assert not agent.write("src/app.py").failed
        assert not agent.bash("git commit -am Tune").failed
        assert agent.finish() is None
    assert not neighbour.write("src/app.py", "later\n").denied


def test_mcp_tools_act_as_the_session(bob):
    bob.agent().write("docs/guide.md")
    servers = {"refcoord": {"command": "refcoord", "args": ["mcp"]}}
    (bob.machine.home / ".gemini").mkdir()
    (bob.machine.home / ".gemini/settings.json").write_text(json.dumps({"mcpServers": servers}))
    with gemini(bob) as agent:
        assert not agent.write("src/app.py").failed
        assert not agent.call("mcp_refcoord_commit", message="Mine").failed
    assert bob.git("show", "--format=", "--name-only").out == "src/app.py\n"


def test_the_users_approval_rules_still_match(bob):
    allowed = "run_shell_command(refcoord claim),run_shell_command(git status)"
    with gemini(bob, "--allowed-tools", allowed, approval="auto_edit") as agent:
        assert not agent.bash("git status refcoord && refcoord claim docs -m Docs").failed
        assert "denied by policy" in agent.bash("refcoord release --all").result
        assert bob.agent().write("docs/guide.md").denied


@pytest.mark.parametrize("folder", [".", "src"], ids=["root", "subdirectory"])
def test_init_for_the_user_guards_once_wherever_the_client_starts(bob, folder):
    bob.refcoord("init", "--user", "--client", "gemini")
    with gemini(bob.at(folder)) as agent:
        assert agent.opening.context.count(REASON) == 1
        assert_refused(agent.write(bob.path / CLAIMED), bob)


def test_a_claim_from_a_shell_without_credentials_is_published_by_the_hooks(hosted_world):
    """The client has no network here, so its hooks and its shell's git settings are played."""
    alice, bob = hosted_world.found("Alice"), hosted_world.clone("Bob", background=True)
    bob.refcoord("init", "--client", "gemini")
    blanked = {"GIT_CONFIG_COUNT": "2", "GIT_CONFIG_VALUE_0": "", "GIT_CONFIG_VALUE_1": ""}
    blanked |= {"GIT_CONFIG_KEY_0": "credential.helper", "GIT_CONFIG_KEY_1": "core.sshCommand"}

    reply = Gemini(bob).before_command("refcoord claim docs")
    command = reply["hookSpecificOutput"]["tool_input"]["command"]
    assert "Claimed docs/" in bob.run("bash", "-c", command, env=blanked, code=None).out

    eventually(lambda: alice.refcoord("who", "docs", code=None).code == 3)
