"""Nobody commits, pushes or rewrites another session's work."""

import shutil

import pytest

from tests.install.support import write_script

THEIRS, MINE = "src/auth.py", "src/app.py"
BROAD_COMMITS = [
    "git commit -m All",
    "git commit -am All",
    "git add -A && git commit -m All",
    "git commit -m All src",
    "cd src && git commit -m All auth.py",
    "git commit --amend --no-edit",
    "git commit --no-verify -am All",
    "git -c core.hooksPath= commit -am All",
    "git -c core.hooksPath=/dev/null commit -m All -- src",
]


def refusal(agent, command):
    """From whichever guard refuses: the one before the command, or git's hook."""
    answer = agent.bash(command, code=None)
    return answer.denied or (answer.result.err if answer.result.code else "")


def committed(tree):
    return tree.git("show", "--format=", "--name-only").out.split()


@pytest.fixture(params=["git hooks", "no git hooks"])
def tree(request, solo):
    if request.param == "no git hooks":
        shutil.rmtree(solo.path / ".git/hooks")
    return solo


def test_every_kind_of_broad_commit_is_refused_with_a_command_that_works(tree):
    owner, agent, head = tree.agent(), tree.agent(), tree.head()
    owner.write(THEIRS)
    owner.bash(f"git add {THEIRS}")
    agent.write(MINE)
    name = owner.name
    for command in BROAD_COMMITS:
        said = refusal(agent, command)
        assert name in said, command
        assert THEIRS in said, command
    assert tree.head() == head

    agent.bash(said[said.index("refcoord commit") :].splitlines()[0])
    assert committed(tree) == [MINE]
    assert tree.git("status", "--porcelain").out == f"M  {THEIRS}\n"
    assert not refusal(owner, "git commit -m Theirs")
    assert committed(tree) == [THEIRS]


def test_a_clean_commit_passes_beside_anothers_work(tree):
    tree.agent().write("notes.md")
    agent = tree.agent()
    for command in [
        f"echo x >> {MINE} && git commit -am Mine",
        f"echo y >> {MINE} && git add {MINE} && git commit -m Mine && git commit --amend -m Ours",
        f"echo z >> {MINE}; git add -A; git reset -q notes.md; git commit -m Mine",
        f"echo w >> {MINE}; git add -A; git commit -m Mine {MINE}",
    ]:
        assert not refusal(agent, command), command
        assert committed(tree) == [MINE]


@pytest.mark.parametrize("owner", ["nobody", "an ended session"])
def test_work_that_no_live_session_owns_stops_a_commit_once(tree, owner):
    if owner == "nobody":
        tree.write(THEIRS, "changed\n")
    else:
        (gone := tree.agent()).write(THEIRS)
        gone.end()
    agent = tree.agent()
    assert THEIRS in refusal(agent, "git commit -am All")
    assert not refusal(agent, "git commit -am All")


def test_a_hook_that_rewrites_the_files_does_not_stop_the_second_try(solo):
    write_script(solo.path / ".git/hooks/pre-commit", f"touch {THEIRS}; git add {THEIRS}")
    solo.refcoord("init")
    solo.write(THEIRS, "changed\n")
    agent = solo.agent()
    assert refusal(agent, "git commit -am All")
    assert not refusal(agent, "git commit -am All")


def test_a_person_is_informed_and_never_stopped(solo):
    solo.agent().write(THEIRS)
    assert THEIRS in solo.git("commit", "-am", "All").err


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "git push --no-verify origin HEAD:topic",
        "git commit --amend -m Reworded",
        "git reset --soft HEAD~",
        "git reset --hard origin/main",
    ],
)
def test_carrying_or_rewriting_anothers_commit_stops_once(alice, command):
    maker, agent = alice.agent(), alice.agent()
    maker.bash(f"echo x >> {THEIRS} && git commit -am Theirs")
    said = refusal(agent, command)
    assert alice.head()[:10] in said
    assert maker.name in said
    assert not refusal(agent, command)


def test_anothers_commit_is_known_after_a_rebase_and_ones_own_pass(alice, bob):
    maker, agent = alice.agent(), alice.agent()
    maker.bash(f"echo x >> {THEIRS} && git commit -am Theirs")
    bob.commit({"news": "news\n"})
    bob.git("push")
    agent.bash("git pull --rebase")
    assert maker.name in refusal(agent, "git push")
    assert not refusal(maker, "git commit --amend -m Reworded && git push")
