"""Whose a change is when calls overlap, hooks go missing, or the person is at work too."""

import pytest

from tests.support.clients import Codex, Gemini
from tests.support.sharing import TEXT, dirty, owners, stored


def starts(agent, command):
    """Send a command's first hook, and return a function that sends the second."""
    call = {"tool_input": {"command": command}, "tool_use_id": f"call of {command}"}
    assert not agent.send("PreToolUse-Bash", **call).denied
    return lambda: agent.send("PostToolUse-Bash", **call)


def announces(agent, old, new):
    """Send an edit's first hook, and return a function that sends the second."""
    quoted = {"file_path": str(agent.checkout.path / "notes"), "old_string": old, "new_string": new}
    call = {"tool_input": quoted, "tool_use_id": f"edit of {old}"}
    assert not agent.send("PreToolUse-Edit", **call).denied
    return lambda: agent.send("PostToolUse-Edit", tool_response={}, **call)


def change(checkout, old, new):
    checkout.write("notes", checkout.read("notes").replace(old, new))


@pytest.fixture
def agent(solo):
    solo.commit({"notes": TEXT})
    return solo.agent()


def test_a_script_that_names_its_file_keeps_it_while_another_session_runs_tests(solo, agent):
    tester = solo.agent()
    tests_end = starts(tester, "pytest")
    agent.bash("""python3 - <<'END'\nopen("notes", "a").write("five\\n")\nEND""")
    tests_end()
    assert owners(solo) == {"notes": {agent.name}}
    tester.refcoord("commit", "-m", "Nothing", code=1)
    agent.refcoord("commit", "-m", "Five")
    assert dirty(solo) == ""


@pytest.mark.parametrize("tests_end_first", [True, False])
def test_both_are_asked_about_a_script_that_names_no_file(solo, agent, tests_end_first):
    tester = solo.agent()
    ends = [starts(tester, "pytest"), starts(agent, "make generate")]
    change(solo, "one", "ONE")
    for end in ends if tests_end_first else reversed(ends):
        end()
    for session in (tester, agent):
        assert "notes" in session.refcoord("commit", "-m", "Work", code=3).text
    assert tester.git("commit", "-am", "Everything", code=None).code
    agent.refcoord("commit", "--with", "-m", "Work")
    assert dirty(solo) == ""


@pytest.mark.parametrize("client", [Codex, Gemini])
def test_two_commands_of_one_session_at_once_both_count(solo, client):
    solo.refcoord("init", "--client", client.NAME)
    solo.commit({"notes": TEXT})
    agent = client(solo)
    calls = []
    for name in ("notes", "README.md"):
        call = {"tool_input": {"command": f"echo more >> {name}"}}
        calls.append(call | {"tool_use_id": name} if client is Codex else call)
        agent.send(f"{agent.BEFORE}-{agent.SHELL}", **calls[-1])
    for call in calls:
        solo.run("sh", "-c", call["tool_input"]["command"])
        agent.send(f"{agent.AFTER}-{agent.SHELL}", **call)
    [(session,)] = solo.sql("SELECT DISTINCT session FROM commands")
    assert owners(solo)["notes"] == owners(solo)["README.md"] == {session}
    assert solo.sql("SELECT is_reported FROM commands") == [(1,), (1,)]


def test_a_command_in_another_worktree_is_seen_to_end(solo, agent):
    solo.git("worktree", "add", "../other")
    agent.bash("cd ../other && python3 -c pass")
    assert solo.sql("SELECT DISTINCT is_reported FROM commands") == [(1,)]


def test_an_edit_without_its_second_hook_is_guarded_and_committed(solo, agent):
    agent.replace("notes", "one", "ONE", reports=False)
    assert "ONE" in solo.agent().write("notes", TEXT + "five\n").denied
    change(solo, "four", "the person's")
    agent.refcoord("commit", "-m", "One")
    assert stored(solo) == TEXT.replace("one", "ONE")


@pytest.mark.parametrize("saves_first", [True, False])
def test_a_save_between_the_two_hooks_stays_the_persons(solo, agent, saves_first):
    reports = announces(agent, "one", "ONE")
    changes = [("four", "the person's"), ("one", "ONE")]
    for old, new in changes if saves_first else reversed(changes):
        change(solo, old, new)
    reports()
    agent.refcoord("commit", "-m", "One")
    assert stored(solo) == TEXT.replace("one", "ONE")


def test_an_edit_that_is_set_aside_before_its_second_hook_comes_back_as_the_sessions(solo, agent):
    reports = announces(agent, "one", "ONE")
    change(solo, "one", "ONE")
    solo.git("stash")
    reports()
    solo.git("stash", "pop")
    assert owners(solo) == {"notes": {agent.name}}


@pytest.mark.parametrize(("old", "code"), [("one", 1), ("not in the file", 3)])
def test_an_edit_that_was_turned_down_does_not_take_the_next_save(solo, agent, old, code):
    announces(agent, old, "ONE")
    change(solo, "four", "the person's")
    agent.refcoord("commit", "-m", "Nothing", code=code)
    assert stored(solo) == TEXT


def test_a_file_that_was_clean_has_its_committed_mode(solo, agent):
    agent.bash("chmod +x notes")
    solo.git("checkout", "notes")
    other = solo.agent()
    other.bash("echo five >> notes")
    assert owners(solo) == {"notes": {other.name}}


def test_a_command_keeps_its_change_when_the_clock_is_set_back(solo, agent):
    ends = starts(agent, "echo five >> notes; make")
    solo.sql("UPDATE commands SET started = started + 600")
    solo.write("generated", "new\n")
    ends()
    assert "generated" in agent.refcoord("commit", "-m", "Generate", code=3).text


def test_thousands_of_untracked_files_crowd_out_no_source_file(solo, agent):
    for number in range(5000):
        solo.write(f"cache/{number}", "")
    solo.write("src/app.py", "app = 1\n\nperson = 1\n")
    agent.bash("sed -i.log s/app/APP/ src/app.py")
    agent.refcoord("commit", "-m", "Rename")
    assert stored(solo, "src/app.py") == "APP = 1\n"


def test_a_session_is_told_when_a_stale_buffer_replaces_its_lines(solo, agent):
    agent.replace("notes", "one\ntwo", "ONE\nTWO")
    change(solo, "four", "the person's")
    assert agent.prompt().silent
    solo.write("notes", TEXT.replace("four", "the person's"))
    assert "vanished" in agent.prompt().context
    agent.refcoord("rescue")
    assert solo.read("notes") == "ONE\nTWO\nthree\nthe person's\n"


def test_a_removal_is_missed_though_an_older_commit_lacks_the_line_too(solo, agent):
    solo.commit({"notes": TEXT + "five\n"})
    agent.replace("notes", "five\n", "")
    agent.replace("notes", "one", "ONE")
    assert agent.prompt().silent
    change(solo, "four\n", "four\nfive\n")
    assert "vanished" in agent.prompt().context


def test_setting_work_aside_for_a_test_run_raises_no_alarm(solo, agent):
    agent.replace("notes", "one", "ONE")
    assert agent.bash("git stash; true; git stash pop").silent
    for command in ("git stash", "true", "git stash pop"):
        assert agent.bash(command).silent
    assert agent.prompt().silent
    agent.refcoord("commit", "-m", "One")
    assert dirty(solo) == ""


@pytest.mark.parametrize("by_person", [True, False])
@pytest.mark.parametrize(
    "command",
    [
        "git switch -c topic && git commit -am One && git switch main",
        "git commit -am One && git rebase upstream",
        "git commit -a --fixup HEAD && git -c sequence.editor=true rebase -i --autosquash HEAD~2",
        "git commit -am One && git pull --no-rebase --no-edit . upstream",
        "git pull --autostash --rebase . upstream",
    ],
)
def test_moving_through_history_raises_no_alarm(solo, agent, command, by_person):
    solo.git("switch", "-c", "upstream")
    solo.commit({"notes": TEXT.replace("four", "FOUR")})
    solo.git("switch", "main")
    agent.replace("notes", "one", "ONE")
    if by_person:
        solo.run("sh", "-c", command)
    else:
        assert agent.bash(command).silent
    assert agent.prompt().silent
    assert "vanished" not in solo.refcoord("status").text
    assert owners(solo) == ({"notes": {agent.name}} if dirty(solo) else {})
