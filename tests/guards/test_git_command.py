"""A git command is refused if, and only if, it would hit another session's work."""

import shutil

import pytest

from tests.support.world import Checkout, World

CHANGED, STAGED, NEW = "docs/guide.md", "README.md", "docs/new.md"
THEIRS = (CHANGED, STAGED, NEW)
# Each command, with the other session's files that it would hit.
HITS = {
    "git restore docs/": [CHANGED],
    "git restore .": [CHANGED],
    "git restore '*.md'": [CHANGED],
    "git restore -SW README.md": [STAGED],
    "git restore --source=HEAD README.md": [STAGED],
    "git restore --staged README.md && git restore README.md": [STAGED],
    "git checkout -- docs/guide.md": [CHANGED],
    "git checkout docs": [CHANGED],
    "git checkout HEAD -- .": [CHANGED, STAGED],
    "git reset && git checkout .": [CHANGED, STAGED],
    "git checkout -f": [CHANGED, STAGED],
    "git checkout-index -af": [CHANGED],
    "git read-tree -u --reset HEAD": [CHANGED, STAGED],
    "git reset --hard": [CHANGED, STAGED],
    "git add -A; git reset -q --hard origin/main": THEIRS,
    "git clean -fd": [NEW],
    "cd docs && git clean -fdx": [NEW],
    "git stash": [CHANGED, STAGED],
    "git stash push -m wip docs": [CHANGED],
    "git stash -u": THEIRS,
    "git stash --staged": [STAGED],
    "git add . && git stash": THEIRS,
    "git rm -rf docs": [CHANGED],
    "git mv docs manual": [CHANGED, NEW],
    "git -C docs restore guide.md": [CHANGED],
    "git wipe": [CHANGED, STAGED],
    "git tidy docs": [NEW],
    "ls\n(cd docs; env A=1 bash -c 'git restore guide.md')": [CHANGED],
    "git diff --name-only | xargs git checkout --": [CHANGED],
    "git restore src/app.py": [],
    "git restore README.md": [],
    "git restore --staged .": [],
    "git checkout -- src": [],
    "git checkout main": [],
    "git add docs/new.md && git checkout HEAD -- docs/new.md src": [],
    "cd src && git checkout . && git clean -fd": [],
    "git reset": [],
    "git reset HEAD README.md": [],
    "git rm --cached docs/guide.md": [],
    "git mv src/auth.py docs/": [],
    "git clean -fdn": [],
    "git clean -fdX": [],
    "git clean -fd -e new.md": [],
    "git stash push -u -- src": [],
    "git stash list": [],
    "git pull --ff-only": [],
    "git fetch && git merge origin/main": [],
    "git branch topic": [],
    "git commit -m 'Explain git reset --hard' src/app.py": [],
    "echo git stash; grep 'git clean -fd' README.md": [],
    'cd "$(mktemp -d)" && git init -q && git checkout -b topic; rm -rf "$PWD"': [],
}


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    """A session with work in src/, beside another's work, in a clone that is one commit behind."""
    tree = World(tmp_path_factory.mktemp("git").resolve()).found()
    tree.git("branch", "old")
    tree.commit({"upstream.txt": "news\n"})
    tree.git("push")
    tree.git("reset", "--hard", "HEAD~")
    tree.git("config", "alias.wipe", "reset --hard")
    tree.git("config", "alias.tidy", "!git clean -fd")
    other, agent = tree.agent(), tree.agent()
    for name in THEIRS:
        other.write(name)
    other.git("add", STAGED)
    agent.write("src/app.py")
    agent.write("src/mine.py")
    return agent


def refusal(agent, command):
    return agent.send("PreToolUse-Bash", tool_input={"command": command}).denied


def really_hit(tree, command, scratch):
    """Runs the command, unguarded, in a copy of the clone."""
    copy = Checkout(tree.machine, scratch / "copy")
    shutil.copytree(tree.path, copy.path, ignore=shutil.ignore_patterns("refcoord", "hooks"))
    copy.git("update-index", "-q", "--refresh", code=None)
    copy.run("bash", "-c", command, code=None)
    return {n for n in THEIRS if not (copy.path / n).exists() or copy.read(n) != tree.read(n)}


@pytest.mark.parametrize(("command", "hit"), HITS.items())
def test_the_refusal_lists_what_git_would_really_hit(agent, tmp_path, command, hit):
    said = refusal(agent, command)
    assert really_hit(agent.checkout, command, tmp_path) == set(hit)
    assert {name for name in THEIRS if name in said} == set(hit)
    assert bool(said) == bool(hit)


@pytest.mark.parametrize(
    "command",
    [
        "git switch old",
        "git switch -c topic",
        "git checkout -b topic",
        "git checkout -f old",
        "git checkout --detach",
        "git symbolic-ref HEAD refs/heads/old",
        "git rebase main old",
        "git bisect start HEAD HEAD~",
        "gh pr checkout 7",
        "git rebase --autostash main old",
        "git pull --rebase=interactive --autostash",
        "git rebase --autostash --exec true origin/main",
        "git -c rebase.autoStash=true rebase -i origin/main",
    ],
)
def test_the_branch_never_changes_under_another_session(agent, command):
    assert CHANGED in refusal(agent, command)
    assert CHANGED in refusal(agent, command)


def test_a_pull_that_brings_their_file_is_refused(alice, bob):
    alice.commit({CHANGED: "upstream\n"})
    alice.git("push")
    bob.git("fetch")
    bob.agent().write(CHANGED)
    assert CHANGED in refusal(bob.agent(), "git pull")


@pytest.mark.parametrize("command", ["git restore .", "git stash", f"rm {CHANGED}"])
@pytest.mark.parametrize("owner", ["nobody", "an ended session"])
def test_work_that_no_live_session_owns_stops_an_agent_once(solo, command, owner):
    if owner == "nobody":
        solo.write(CHANGED, "changed\n")
    else:
        (gone := solo.agent()).write(CHANGED)
        gone.end()
    agent = solo.agent()
    assert CHANGED in agent.bash(command).denied
    assert not agent.bash(command).denied


def test_one_refusal_names_all_that_a_second_try_will_pass(solo):
    solo.write(CHANGED, "changed\n")
    solo.write(NEW, "new\n")
    said = refusal(solo.agent(), "git restore . && git clean -fd")
    assert CHANGED in said
    assert NEW in said


def test_undoing_ones_own_work_is_not_reported_as_a_loss(solo):
    agent = solo.agent()
    agent.write(CHANGED)
    assert agent.bash(f"git restore {CHANGED}").silent
    assert agent.prompt().silent


def test_a_forced_removal_of_a_worktree_with_work_in_it_is_refused(solo):
    solo.git("worktree", "add", "../linked")
    Checkout(solo.machine, solo.path.with_name("linked")).agent().write(CHANGED)
    assert CHANGED in refusal(solo.agent(), "git worktree remove --force ../linked")


def test_the_commands_that_a_refusal_suggests_work(solo):
    solo.agent().write(CHANGED)
    agent = solo.agent()
    agent.write("src/app.py")
    lines = refusal(agent, "git reset --hard").splitlines()
    status, worktree = (line.rpartition(": ")[2] for line in lines[-2:])
    assert "src/app.py" in agent.bash(status).result.out
    assert not agent.bash(worktree).denied
    assert solo.git("status", "--porcelain").out == f" M {CHANGED}\n"
