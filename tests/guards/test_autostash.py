"""An autostash passes when everyone's lines will come back, and one's own git work is silent."""

import pytest

from tests.support.holding import PAUSE, add_hook, paused

NAME = "list.txt"
TEXT = "".join(f"line {number}\n" for number in range(1, 10))
PULL = "git pull --rebase --autostash"


@pytest.fixture
def owner(alice, bob):
    """A session in Bob's clone that has changed line 2."""
    alice.commit({NAME: TEXT})
    alice.git("push")
    bob.git("pull")
    agent = bob.agent()
    agent.replace(NAME, "line 2", "mine 2")
    return agent


def push_change(alice, number):
    alice.commit({NAME: TEXT.replace(f"line {number}", f"upstream {number}")})
    alice.git("push")


@pytest.mark.parametrize(
    "command",
    [PULL, "git merge --autostash origin/main", "git -c rebase.autoStash=true rebase origin/main"],
)
def test_lines_that_apply_again_pass_and_keep_their_owner(alice, bob, owner, command):
    push_change(alice, 8)
    bob.git("fetch")
    puller = bob.agent()
    assert puller.bash(command).silent
    assert owner.prompt().silent
    assert puller.refcoord("commit", "-m", "Nothing", code=None).code
    owner.refcoord("commit", "-m", "Mine")
    assert bob.git("status", "--porcelain").out == ""
    assert "mine 2" in bob.read(NAME)
    assert "upstream 8" in bob.read(NAME)


def test_an_adjacent_change_is_refused_naming_only_that_file(alice, bob, owner):
    owner.write("README.md")
    push_change(alice, 3)
    bob.git("fetch")
    said = bob.agent().bash(PULL).denied
    assert NAME in said
    assert "README.md" not in said


def test_a_rebase_that_would_stop_halfway_is_refused(alice, bob, owner):
    alice.commit({"README.md": "theirs\n"})
    alice.git("push")
    bob.commit({"README.md": "ours\n"})
    bob.git("fetch")
    assert NAME in bob.agent().bash(PULL).denied


def test_a_conflict_that_the_pull_itself_fetches_is_told(alice, bob, owner):
    push_change(alice, 3)
    assert not bob.agent().bash(PULL, code=None).denied
    assert NAME in owner.prompt().context
    assert "mine 2" in bob.git("stash", "show", "-p").out
    assert NAME in owner.refcoord("rescue").text


def test_a_rebase_that_stops_after_its_own_fetch_holds_nobody_and_is_told(alice, bob, owner):
    alice.commit({"README.md": "theirs\n"})
    alice.git("push")
    bob.commit({"README.md": "ours\n"})
    assert not bob.agent().bash(PULL, code=1).denied
    answer = owner.bash("ls")
    assert not answer.denied
    assert NAME in answer.context
    assert NAME in owner.refcoord("rescue").text


def test_others_are_held_while_the_autostash_is_out(alice, bob, owner):
    push_change(alice, 8)
    bob.commit({"README.md": "ours\n"})
    add_hook(bob, PAUSE, "post-checkout")
    puller = bob.agent()
    with paused(bob, lambda: puller.bash(PULL)):
        assert owner.prompt().silent
        assert "try again" in owner.bash(f"cat {NAME}").denied
    assert owner.prompt().silent
    owner.refcoord("commit", "-m", "Mine")
    assert bob.git("status", "--porcelain").out == ""


def test_stashing_and_staging_ones_own_work_is_silent(solo):
    solo.agent().write("untracked.txt")
    agent = solo.agent()
    agent.write("src/app.py")
    for command in ("git stash", "git stash pop", "git add src/app.py", "git add -A"):
        assert agent.bash(command).silent, command
    assert "untracked.txt" in agent.bash("git commit -m All", code=1).result.text


@pytest.mark.parametrize("separator", [" && ", "\0"])
def test_squashing_ones_own_commits_is_silent(solo, separator):
    solo.agent().write("README.md")
    agent = solo.agent()
    for name in ("src/app.py", "src/new.py"):
        agent.write(name)
        agent.bash(f"git add {name} && git commit -m Step")
    for command in f"git reset --soft HEAD~2{separator}git commit -m Whole".split("\0"):
        answer = agent.bash(command)
        assert answer.silent
        assert "refcoord" not in answer.result.text
