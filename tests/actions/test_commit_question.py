"""A commit is whole and only this session's, or it asks first."""

import json

import pytest

from tests.support.sharing import TEXT, dirty, owners, stored

GENERATE = "sh gen.sh"
WITH, WITHOUT = "To commit them too: ", "To leave them uncommitted: "


@pytest.fixture
def tree(solo):
    solo.commit({"notes": TEXT, "gen.sh": "echo a >> out/a; echo b >> out/b\n", "out/a": "0\n"})
    return solo


def way(text, label):
    return text.partition(label)[2].splitlines()[0]


def committed(tree):
    return tree.git("show", "--format=", "--name-only").out.split()


def generating(tree):
    agent = tree.agent()
    agent.bash(GENERATE)
    agent.replace("notes", "one", "ONE")
    return agent


def during_anothers_command(other, action):
    call = {"tool_input": {"command": "pytest"}, "tool_use_id": "long"}
    other.send("PreToolUse-Bash", **call)
    action()
    other.send("PostToolUse-Bash", **call)


def test_generated_files_are_asked_about_and_taken_with_the_message_kept(tree):
    agent, head = generating(tree), tree.head()
    preview = agent.refcoord("diff")
    assert "out/a" not in preview.out
    assert "out/a" in preview.err
    message = "It's $HOME\n\n- one\n- two\u00a0!\n"
    said = agent.refcoord("commit", "-F", "-", stdin=message, code=3).text
    assert f"`{GENERATE}`: out/a (+1 -0), out/b (+1 -0)" in said
    assert tree.head() == head
    assert agent.bash(way(said, WITH)).silent
    assert dirty(tree) == ""
    assert tree.git("log", "-1", "--format=%B").out.startswith(message)


def test_what_was_declined_is_not_asked_again_but_new_changes_are(tree):
    agent = generating(tree)
    asked = agent.refcoord("commit", "-m", "One", "--json", code=3).json
    assert [(q["path"], q["reason"], q["command"]) for q in asked["question"]] == [
        ("out/a", "probable", GENERATE),
        ("out/b", "probable", GENERATE),
    ]
    assert json.loads(agent.bash(asked["without"]).result.out)["files"] == ["notes"]
    agent.replace("notes", "two", "TWO")
    agent.refcoord("commit", "-m", "Two")
    agent.bash(GENERATE)
    agent.refcoord("commit", "-m", "Three", code=3)


def test_the_ways_on_work_from_where_the_command_was_typed(tree):
    agent = generating(tree)
    said = agent.bash(f"cd / && refcoord -C {tree.path}/out commit -m Out .", code=3).result.text
    agent.bash(f"cd / && {way(said, WITH)}")
    assert committed(tree) == ["out/a", "out/b"]


def test_a_named_file_needs_no_question_and_a_folder_does(tree):
    agent = generating(tree)
    assert "+a" in agent.refcoord("diff", "out/a").out
    agent.refcoord("commit", "-m", "Out", "out", code=3)
    assert not agent.refcoord("commit", "-m", "A", "out/a").err
    assert not agent.refcoord("commit", "-m", "Notes", "notes").err
    assert dirty(tree) == "?? out/b\n"


def test_git_add_answers_for_the_files_that_it_names(tree):
    agent = generating(tree)
    agent.bash("git add . out; false && git add out/none; true")
    assert len(agent.refcoord("diff", "--json").json["question"]) == 2
    agent.bash("git reset -q; cd out && git add a")
    agent.bash("false && git add out/b", code=1)
    agent.refcoord("commit", "-m", "Some", "--without")
    assert committed(tree) == ["notes", "out/a"]


def test_git_add_answers_within_one_command_line(tree):
    agent = tree.agent()
    agent.bash(f"{GENERATE} && git add out/a out/b && refcoord commit -m Out")
    assert dirty(tree) == ""


def test_a_rewrite_of_files_that_a_search_finds_is_asked_about(tree):
    agent = tree.agent()
    agent.bash("perl -pi -e s/three/3/ $(grep -l three n*)")
    agent.write("new")
    agent.bash(way(agent.refcoord("commit", "-m", "All", code=3).text, WITH))
    assert dirty(tree) == ""


def test_plain_git_commit_says_nothing_to_a_session_on_its_own(tree):
    answer = generating(tree).bash("git add -A && git commit -qm All")
    assert answer.silent
    assert (answer.result.err, dirty(tree)) == ("", "")


def test_both_candidates_are_asked_and_neither_takes_it_silently(tree):
    first, second = tree.agent(), tree.agent()
    during_anothers_command(second, lambda: first.bash(GENERATE))
    second.replace("notes", "two", "TWO")
    assert not any(f["clash"] for f in first.refcoord("status", "--json").json["files"])
    assert "out/a" in second.git("commit", "-am", "All", code=1).err
    said = second.refcoord("commit", "-m", "Two", code=3).text
    assert f"or else made by session {first.name}" in said
    second.bash(way(said, WITHOUT))
    assert committed(tree) == ["notes"]
    first.bash(way(first.refcoord("commit", "-m", "Out", code=3).text, WITH))
    assert dirty(tree) == ""


@pytest.mark.parametrize("answer", [WITH, WITHOUT])
def test_a_probable_change_on_anothers_line_is_asked_about_even_if_named(tree, answer):
    tree.commit({"gen.sh": "perl -pi -e s/ONE/Uno/ notes\n"})
    owner, agent = tree.agent(), tree.agent()
    owner.replace("notes", "one", "ONE")
    agent.bash(GENERATE)
    agent.edit("notes", "four", "FOUR")
    said = agent.refcoord("commit", "-m", "Four", "notes", code=3).text
    assert f"on top of uncommitted lines of session {owner.name}" in said
    agent.bash(way(said, answer))
    assert ("Uno" in stored(tree)) == (answer == WITH)
    assert ("taken over" in owner.prompt().context) == (answer == WITH)


@pytest.mark.parametrize("answer", [WITH, WITHOUT])
def test_the_persons_line_among_the_sessions_is_asked_about_once(tree, answer):
    agent = tree.agent()
    agent.replace("notes", "one\n", "one\nfirst\nlast\n")
    tree.write("notes", tree.read("notes").replace("last", "by hand\nlast").replace("four", "4"))
    said = agent.refcoord("commit", "-m", "Steps", code=3).text
    assert "notes:3 +by hand" in said
    agent.bash(way(said, answer))
    assert ("by hand" in stored(tree)) == (answer == WITH)
    assert "four" in stored(tree)
    agent.replace("notes", "first\n", "first\nbefore\n")
    agent.replace("notes", "last\n", "after\nlast\n")
    agent.refcoord("commit", "-m", "More")


def test_the_persons_line_beside_the_sessions_is_left_unasked(tree):
    agent = tree.agent()
    agent.replace("notes", "one", "ONE")
    tree.write("notes", tree.read("notes").replace("two", "TWO"))
    assert not agent.refcoord("commit", "-m", "One").err
    assert stored(tree) == TEXT.replace("one", "ONE")


@pytest.mark.parametrize("answer", [WITH, WITHOUT])
def test_an_ended_sessions_work_is_asked_about_only_where_it_was_continued(tree, answer):
    gone, agent = tree.agent(), tree.agent()
    gone.replace("notes", "one", "ONE")
    gone.write("feature")
    name = gone.name
    gone.end()
    agent.write("other")
    assert not agent.refcoord("commit", "-m", "Other").err
    agent.edit("notes", "four", "FOUR")
    said = agent.refcoord("commit", "-m", "Four", code=3).text
    assert f"session {name} (ended)" in said
    agent.bash(way(said, answer))
    assert ("ONE" in stored(tree)) == (answer == WITH)
    assert owners(tree)["feature"] == {name}
    agent.edit("notes", "three", "THREE")
    agent.refcoord("commit", "-m", "Three")


def test_a_mode_and_a_binary_file_are_asked_about_too(tree):
    tree.commit({"gen.sh": "chmod +x notes; printf '\\0' > data; rm out/a\n"})
    agent = tree.agent()
    agent.bash(GENERATE)
    said = agent.refcoord("commit", "-m", "Odd", "--release", "--branch", "odd", code=3).text
    assert "notes (mode)" in said
    assert "released" in agent.bash(way(said, WITH)).result.out
    assert tree.git("diff", "--name-only", "HEAD", "odd").out.split() == ["data", "notes", "out/a"]
    assert dirty(tree) == ""


def test_the_persons_change_to_the_sessions_own_line_is_a_question(tree):
    agent = tree.agent()
    agent.replace("notes", "one", "ONE")
    tree.write("notes", TEXT.replace("one", "ONE!"))
    said = agent.refcoord("commit", "-m", "One", code=3).text
    assert "+ONE!" in said
    agent.bash(way(said, WITH))
    assert dirty(tree) == ""


def test_a_paused_sessions_work_stays_its_own_unless_it_is_taken(tree):
    paused, agent = tree.agent(), tree.agent()
    paused.replace("notes", "one", "ONE")
    name = paused.name
    tree.sql("UPDATE sessions SET live_until = 1 WHERE session = ?", name)
    agent.edit("notes", "four", "FOUR")
    said = agent.refcoord("commit", "-m", "Four", code=3).text
    assert f"session {name} (last at work" in said
    agent.bash(way(said, WITHOUT))
    assert (stored(tree), owners(tree)) == (TEXT.replace("four", "FOUR"), {"notes": {name}})
