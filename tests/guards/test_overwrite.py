"""In one tree a write is stopped by the lines that it hits, not by its file."""

import pytest

from refcoord.core import limits
from tests.peers.support import overview

FILE = "list.txt"
TEXT = "".join(f"line {number}\n" for number in range(10, 40))


@pytest.fixture
def tree(solo):
    solo.commit({FILE: TEXT})
    return solo


def paste(agent, text, start):
    return agent.bash(text[text.index(start) :].splitlines()[0])


def test_other_lines_of_a_shared_file_are_silent_for_both(tree):
    first, second = tree.agent(), tree.agent()
    first.replace(FILE, "line 11", "first's")
    assert second.replace(FILE, "line 12", "second's").silent
    assert second.replace(FILE, "first's\n", "first's\nbelow\n").silent
    assert second.write(FILE, tree.read(FILE).replace("line 30", "thirty")).silent
    assert second.bash(f"echo more >> {FILE}").context == ""
    tree.refcoord("sync")
    assert first.prompt().silent
    assert second.prompt().silent
    assert overview(tree)["conflicts"] == []


def test_each_write_over_new_lines_of_another_session_is_stopped_once(tree):
    first, second = tree.agent(), tree.agent()
    first.replace(FILE, "line 11\n", "line 11\nsame\n")
    first.replace(FILE, "line 31\n", "line 31\nsame\n")

    stop = second.replace(FILE, "line 11\nsame\n", "line 11\n").denied
    assert "3: +same" in stop
    assert f"session {first.name}" in stop
    assert "Alice" not in stop
    paste(second, stop, "refcoord send")
    assert not second.replace(FILE, "line 11\nsame\n", "line 11\n").denied

    assert "23: +same" in second.replace(FILE, "same", "other").denied
    assert not second.replace(FILE, "same", "other").denied
    assert second.replace(FILE, "other", "another").silent
    assert "is changing uncommitted lines of yours" in first.prompt().context
    assert "+another" in first.replace(FILE, "another", "same").denied


def test_a_stale_rewrite_that_brings_back_removed_lines_is_stopped(tree):
    tree.agent().replace(FILE, "line 11\n", "")
    assert "-line 11" in tree.agent().write(FILE, TEXT + "more\n").denied


def test_lines_count_though_the_second_hook_never_ran(tree):
    first, second = tree.agent(), tree.agent()
    first.replace(FILE, "line 11", "first's", reports=False)
    assert "+first's" in second.replace(FILE, "first's", "second's").denied


def test_an_ended_sessions_lines_stay_its_own(tree):
    first, second = tree.agent(), tree.agent()
    name = first.name
    first.replace(FILE, "line 11", "first's")
    first.end()
    assert second.replace(FILE, "line 30", "second's").silent
    second.refcoord("commit", "--without", "-m", "Mine")
    assert "first's" not in tree.git("show", f"HEAD:{FILE}").out
    assert f"adopt --from {name}" in second.replace(FILE, "first's", "changed").denied


def test_a_siblings_lines_count_only_while_it_runs(tree):
    agent = tree.agent()
    agent.replace(FILE, "line 11\n", "one\ntwo\n", agent_id="first")
    assert agent.replace(FILE, "line 30", "far", agent_id="second").silent
    assert "running subagent" in agent.replace(FILE, "one", "1", agent_id="second").denied
    agent.send("Stop-none", hook_event_name="SubagentStop", agent_id="first")
    assert agent.replace(FILE, "two", "2", agent_id="second").silent


def test_only_a_rewrite_that_drops_the_persons_lines_is_stopped(tree):
    agent = tree.agent()
    tree.write(FILE, TEXT + "draft\nidea\n")
    assert agent.replace(FILE, "idea", "plan").silent
    assert agent.write(FILE, "draft\n" + TEXT[8:] + "plan\n").silent

    tree.write(FILE, tree.read(FILE) + "thought\n")
    assert agent.replace(FILE, "line 20", "twenty").silent
    stop = agent.write(FILE, TEXT).denied
    assert "+thought" in stop
    assert "the person" in stop
    assert "+thought" in paste(agent, stop, "git diff").result.out
    assert not agent.write(FILE, TEXT).denied


def test_a_binary_file_counts_whole(tree):
    first, second = tree.agent(), tree.agent()
    first.write("image.bin", "\0one\ntwo\n")
    assert "the whole file" in second.write("image.bin", "\0one\ntwo\nthree\n").denied
    assert not second.write("image.bin", "\0one\ntwo\nthree\n").denied


def test_the_setting_makes_stops_notes(tree):
    tree.configure('[sync]\nbackground = false\n[guard]\noverlap = "note"\n')
    first, second = tree.agent(), tree.agent()
    first.replace(FILE, "line 11\n", "one\ntwo\n")
    assert second.replace(FILE, "line 30", "far").silent
    assert "+one" in second.replace(FILE, "one", "1").context
    assert first.name in second.bash(f"echo gone > {FILE}").context
    assert tree.read(FILE) == "gone\n"


def test_the_setting_locks_the_whole_file_while_its_session_is_at_work(tree):
    tree.configure('[sync]\nbackground = false\n[guard]\noverlap = "refuse"\n')
    first, second = tree.agent(), tree.agent()
    first.replace(FILE, "line 11", "first's")
    for _ in range(2):
        assert first.name in second.replace(FILE, "line 30", "far").denied
    assert second.bash(f"echo more >> {FILE}").denied
    first.end()
    assert second.replace(FILE, "line 30", "far").silent


def test_a_redirection_over_another_sessions_lines_is_stopped_once(tree):
    first, second = tree.agent(), tree.agent()
    first.replace(FILE, "line 11", "first's")
    assert first.name in second.bash(f"echo gone > {FILE}").denied
    assert not second.bash(f"echo gone > {FILE}").denied


def test_git_is_asked_only_before_the_first_rewrite_of_a_clean_file(tree, tmp_path):
    trace = tmp_path / "trace"
    agent = tree.agent(env={"GIT_TRACE": str(trace)})
    agent.write("warm.txt")
    trace.write_text("")
    agent.replace("README.md", "Shop", "Store")
    agent.write("src/app.py", "app = 1\nmore = 2\n")
    agent.write("new.txt", "one\n")
    agent.replace("new.txt", "one", "two")
    agent.write("new.txt", "three\n")
    assert trace.read_text() == ""
    agent.write(FILE, "short\n")
    agent.write(FILE, "shorter\n")
    assert len(trace.read_text().splitlines()) == 1


def test_a_large_file_counts_whole(tree):
    first, second = tree.agent(), tree.agent()
    first.write("large.txt", "start\n" + "filler\n" * (limits.JOURNAL_FILE_BYTES // 7 + 1))
    assert "the whole file" in second.replace("large.txt", "start", "begin").denied
    assert not second.replace("large.txt", "start", "begin").denied
