"""The reminder of uncommitted work at the end of a turn."""


def test_a_session_hears_of_its_own_files_only_and_once_each(solo):
    solo.agent().write("src/auth.py")
    solo.write("README.md", "the person's\n")
    agent = solo.agent()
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
    assert solo.git("status", "--porcelain").out == " M README.md\n M src/auth.py\n"


def test_committed_and_undone_work_needs_no_reminder(solo):
    agent = solo.agent()
    agent.bash("echo x >> README.md && git commit -am Mine")
    agent.write("src/app.py")
    agent.write("src/app.py", "app = 1\n")
    assert agent.stop().silent


def test_an_agent_that_a_stop_hook_has_kept_going_is_let_go(solo):
    agent = solo.agent()
    agent.write("src/app.py")
    assert agent.send("Stop-active").silent


def test_without_ownership_every_dirty_file_is_listed_with_the_reason(solo):
    agent = solo.agent()
    agent.write("src/app.py")
    solo.write("README.md", "the person's\n")
    for entry in solo.path.glob(".git/refcoord/journal/*/*/*"):
        entry.write_text("damaged")
    said = agent.stop().blocked
    assert "journal is damaged" in said
    assert "README.md, src/app.py" in said
