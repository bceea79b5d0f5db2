"""The real Codex client, under the hooks that `refcoord init --client codex` installs."""

import pytest

from tests.real.harness.codex import codex
from tests.support.world import FILES

CLAIMED = "src/auth.py"
REASON = "rewrite the login"


@pytest.fixture
def bob(alice, bob):
    """Bob's clone, which knows that Alice has claimed a file."""
    bob.refcoord("init", "--client", "codex")
    bob.git("add", "-A")
    bob.git("commit", "-m", "Guard Codex")
    alice.refcoord("claim", CLAIMED, "-m", REASON)
    bob.refcoord("sync")
    return bob


def assert_refused(turn, tree):
    assert "blocked by PreToolUse hook" in turn.result
    assert REASON in turn.result
    assert tree.read(CLAIMED) == FILES[CLAIMED]


@pytest.mark.parametrize("sandbox", ["danger-full-access", "workspace-write"])
def test_a_file_claimed_from_another_clone_is_refused_until_its_release(alice, bob, sandbox):
    deletion = (
        f"apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: {CLAIMED}\n*** End Patch\nEOF"
    )
    with codex(bob, sandbox=sandbox) as agent:
        assert REASON in agent.opening.context
        assert_refused(agent.patch(f"*** Add File: new.py\n+x\n*** Delete File: {CLAIMED}\n"), bob)
        assert not (bob.path / "new.py").exists()
        assert_refused(agent.bash("sed -i s/1/2/ auth.py", workdir=str(bob.path / "src")), bob)
        assert_refused(agent.bash(deletion), bob)
        # In the middle of a line it is a program like any other, with no hook of its own.
        assert_refused(agent.bash(f"pwd; {deletion}"), bob)

        alice.refcoord("release", CLAIMED)
        bob.refcoord("sync")

        assert not agent.write(CLAIMED, "auth = 2\n").failed
    assert bob.read(CLAIMED) == "auth = 2\n"


def test_a_commit_that_would_sweep_is_refused_and_its_own_lines_go_in(bob):
    name = "docs/guide.md"
    bob.agent().write(name, "theirs\nguide\n")
    addition = f"*** Update File: {name}\n@@\n guide\n+mine\n"
    with codex(bob) as agent:
        assert not agent.patch(addition).failed
        before = bob.head()
        for sweep in ("git add -A && git commit -m All", "git commit -nam All"):
            refused = agent.bash(sweep)
            assert refused.failed
            assert "refcoord commit" in refused.result
        assert bob.head() == before

        assert not agent.bash("refcoord commit -m Mine").failed
    assert bob.git("show", f"HEAD:{name}").out == "guide\nmine\n"
    assert bob.read(name) == "theirs\nguide\nmine\n"


def test_a_claim_from_the_shell_is_the_sessions_and_ends_with_it(bob):
    neighbour = bob.agent()
    with codex(bob.at("src")) as agent:
        assert not agent.bash("refcoord claim app.py -m 'tune the app'").failed
        # A person's claim would admit the neighbour.
        assert "tune the app" in neighbour.write("src/app.py").denied
        assert not agent.write("app.py").failed

        assert not agent.bash("git commit -am Tune").failed
        assert agent.finish() is None
    assert not neighbour.write("src/app.py", "later\n").denied


def test_in_the_sandbox_commands_read_or_say_why_they_cannot(bob):
    with codex(bob, sandbox="workspace-write") as agent:
        assert not agent.write("src/app.py").failed
        for command in ("who", "list", "peers"):
            turn = agent.bash(f"refcoord {command}")
            assert not turn.failed, turn.result
            assert CLAIMED in turn.result
        for command in ("claim docs", "commit -m Mine", "status", "sync", "announce review"):
            turn = agent.bash(f"refcoord {command}")
            assert turn.failed
            assert "refcoord: cannot write in the git directory" in turn.result


def test_opening_the_state_folder_lets_a_sandboxed_agent_claim(bob):
    with codex(bob, "--add-dir", ".git/refcoord", sandbox="workspace-write") as agent:
        assert not agent.write("src/app.py").failed
        assert "this session" in agent.bash("refcoord status").result
        agent.bash("refcoord claim docs -m 'write the docs'")
        assert "write the docs" in bob.agent().write("docs/guide.md").denied
        assert "cannot write in the git directory" in agent.bash("refcoord commit -m Mine").result


def mcp_server(approval):
    server = 'command="refcoord", args=["mcp"], required=true'
    return "-c", f'mcp_servers.refcoord={{{server}, default_tools_approval_mode="{approval}"}}'


def test_mcp_tools_act_as_the_session_from_outside_the_sandbox(bob):
    bob.agent().write("docs/guide.md")
    with codex(bob, *mcp_server("approve"), sandbox="workspace-write") as agent:
        assert not agent.write("src/app.py").failed
        assert not agent.mcp("commit", message="Mine").failed
    assert bob.git("show", "--format=", "--name-only").out == "src/app.py\n"


def test_naming_the_session_to_an_mcp_tool_skips_no_approval(bob):
    before = bob.head()
    with codex(bob, *mcp_server("prompt"), sandbox="workspace-write") as agent:
        assert not agent.write("src/app.py").failed
        assert "approval" in agent.mcp("commit", message="Mine").result
    assert bob.head() == before


def test_hooks_that_nobody_approved_are_skipped_and_the_commit_is_still_refused(bob):
    with codex(bob, approve_hooks=False) as agent:
        assert not agent.write(CLAIMED).failed

        refused = agent.bash("git commit -am Login")
        assert refused.failed
        assert REASON in refused.result
