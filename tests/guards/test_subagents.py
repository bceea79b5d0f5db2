"""Running subagents are parties of their own."""

import pytest

from tests.support.sharing import dirty


@pytest.fixture
def agent(solo):
    """A session whose subagent `one` has changed one file and made another."""
    agent = solo.agent()
    agent.write("src/app.py", agent_id="one")
    agent.write("new.py", agent_id="one")
    return agent


def test_a_running_siblings_work_is_guarded_like_a_sessions(agent):
    for command in ("git stash", "git reset --hard", "git checkout -- .", "git clean -fd"):
        for _ in range(2):
            refusal = agent.bash(command, agent_id="two").denied
            assert "running subagent one" in refusal
            assert "Alice" not in refusal
    assert "running subagent one" in agent.bash("rm new.py", agent_id="two").denied
    discard = agent.bash(f"refcoord discard {agent.name}", code=3, agent_id="two")
    assert "running subagent one" in discard.result.err


def test_its_own_its_parents_and_a_finished_siblings_work_stay_free(solo, agent):
    agent.write("src/auth.py")
    assert not agent.bash("git checkout -- .", agent_id="one").denied
    agent.send("SubagentStop-none", agent_id="one")
    assert not agent.bash("git clean -fd", agent_id="two").denied
    assert dirty(solo) == ""


def test_the_parent_is_stopped_once(agent):
    assert "running subagent one" in agent.bash("git stash").denied
    assert not agent.bash("git stash").denied


@pytest.mark.parametrize("program", ["git", "refcoord"])
def test_a_siblings_commit_is_guarded_until_it_finishes(agent, program):
    amend = "git commit --amend -m Other"
    agent.bash(f"{program} commit -m One src/app.py", agent_id="one")
    assert "running subagent one" in agent.bash(amend, agent_id="two").denied
    assert not agent.bash("git commit --amend -m Mine", agent_id="one").denied
    agent.send("SubagentStop-none", agent_id="one")
    assert not agent.bash(amend, agent_id="three").denied
