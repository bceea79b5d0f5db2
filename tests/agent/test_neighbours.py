"""What a starting session hears of the others in its tree."""

import pytest


def test_a_session_alone_in_a_clean_tree_hears_nothing(solo):
    solo.git("worktree", "add", "../apart")
    solo.at("../apart").agent().write("src/app.py")
    finished = solo.agent()
    finished.write("src/auth.py")
    finished.refcoord("commit", "-m", "Done")
    finished.end()
    assert solo.agent().start().silent


def test_live_sessions_are_named_with_their_files(solo):
    writer, reader = solo.agent(), solo.agent()
    writer.write("src/app.py")
    heard = solo.agent().start().context
    assert f'{writer.name}: "src/app.py"' in heard
    assert f"{reader.name}: no changes yet" in heard
    assert "adopt" not in heard


@pytest.mark.parametrize(("way", "remains"), [("adopt", "left\n"), ("discard", "app = 1\n")])
def test_left_over_work_comes_with_commands_that_settle_it(solo, way, remains):
    gone = solo.agent()
    gone.write("src/app.py", "left\n")
    gone.end()
    agent = solo.agent()
    heard = agent.start().context
    assert "src/app.py" in heard

    agent.bash(heard[heard.index(f"refcoord {way}") :].splitlines()[0])

    assert solo.read("src/app.py") == remains
    assert agent.start("resume").silent
