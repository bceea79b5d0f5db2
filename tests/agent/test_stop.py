"""The reminder of uncommitted work at the end of a turn."""

import pytest

from tests.peers.support import send

REMIND = "[sync]\nbackground = false\n[guard]\nremind_agent_at_stop = true\n"


@pytest.fixture
def reminding(solo):
    solo.configure(REMIND)
    return solo


def test_the_person_is_told_once_and_only_while_the_tree_is_shared(solo):
    solo.git("worktree", "add", "../apart")
    solo.at("../apart").agent()
    solo.agent().end()
    agent = solo.agent()
    agent.write("src/app.py")
    assert agent.stop().silent

    solo.agent().write("src/auth.py")
    answer = agent.stop()
    assert not answer.blocked
    assert "changes in src/app.py," in answer.warning
    assert agent.stop().silent
    solo.run("sh", "-c", answer.warning[answer.warning.index("refcoord commit") :])
    assert solo.git("status", "--porcelain").out == " M src/auth.py\n"


def test_notices_and_information_wait_for_the_next_call(solo):
    agent = solo.agent()
    agent.write("src/app.py")
    solo.git("restore", "src/app.py")
    send(solo, agent.name, "info", "lunch")
    assert agent.stop().silent
    heard = agent.prompt().context
    assert "vanished" in heard
    assert "lunch" in heard


@pytest.mark.parametrize("reminds", [False, True])
def test_a_failure_blocks_the_stop_only_where_the_agent_is_to_be_reminded(solo, reminds):
    if reminds:
        solo.configure(REMIND)
    agent = solo.agent()
    agent.write("src/app.py")
    solo.sql("PRAGMA user_version = 999")
    answer = agent.stop()
    assert bool(answer.blocked) == reminds
    assert "src/app.py" in (answer.blocked if reminds else answer.warning)


def test_a_session_hears_of_its_own_files_only_and_once_each(reminding):
    reminding.agent().write("src/auth.py")
    reminding.write("README.md", "the person's\n")
    agent = reminding.agent()
    assert agent.stop().silent
    agent.write("src/app.py")
    said = agent.stop().blocked
    assert "changes in src/app.py." in said
    assert "only if they have asked" in said

    agent.write("src/app.py", "again\n")
    assert agent.stop().silent
    agent.bash("echo x > new.py")
    assert "changes in new.py." in agent.stop().blocked

    agent.bash(said[said.index("refcoord commit") :])
    assert reminding.git("status", "--porcelain").out == " M README.md\n M src/auth.py\n"


def test_committed_and_undone_work_needs_no_reminder(reminding):
    agent = reminding.agent()
    agent.bash("echo x >> README.md && git commit -am Mine")
    agent.write("src/app.py")
    agent.write("src/app.py", "app = 1\n")
    assert agent.stop().silent


def test_an_agent_that_a_stop_hook_has_kept_going_is_let_go(reminding):
    agent = reminding.agent()
    agent.write("src/app.py")
    assert agent.send("Stop-active").silent


def test_without_ownership_every_dirty_file_is_listed_with_the_reason(reminding):
    agent = reminding.agent()
    agent.write("src/app.py")
    reminding.write("README.md", "the person's\n")
    for entry in reminding.path.glob(".git/refcoord/journal/*/*/*"):
        entry.write_text("damaged")
    said = agent.stop().blocked
    assert "journal is damaged" in said
    assert "README.md, src/app.py" in said
