"""One journey through every shape of repository, and what is special to some of them.

`tests/real/test_shapes.py` runs all of this again with the newest git.
"""

import shutil

import pytest

from tests.shapes.shapes import (
    LINES,
    NOTES,
    SHAPES,
    outline,
    stopped_by_a_conflict,
    without_commits,
)
from tests.support.sharing import dirty, stored

HELD, REASON = "src/auth.py", "rewrite the login"


def join(checkout):
    state = checkout.git("rev-parse", "--git-common-dir").out.strip() + "/refcoord"
    checkout.write(f"{state}/config.toml", "[sync]\nbackground = false\n")
    checkout.refcoord("init")


def joins_under_a_claim(alice, bob):
    """Bob sets up while Alice holds a file. Returns an agent of his, which has been refused it."""
    alice.refcoord("claim", HELD, "-m", REASON)
    join(bob)
    bob.refcoord("doctor")
    agent = agent_in(bob)
    assert REASON in agent.write(HELD).denied
    return agent


def agent_in(checkout):
    return checkout.agent(settings=checkout.path / ".claude/settings.local.json")


@pytest.mark.parametrize("shape", SHAPES)
def test_the_journey(world, shape):
    alice, bob = SHAPES[shape](world)
    remote, before = bob.git("remote").out.strip(), outline(bob)
    first, second = joins_under_a_claim(alice, bob), agent_in(bob)
    assert (dirty(bob), outline(bob)) == ("", before)

    first.edit(NOTES, "one", "ONE")
    second.edit(NOTES, "two", "TWO")
    first.refcoord("commit", "-m", "Shout")
    assert stored(bob, NOTES) == LINES.replace("one", "ONE")
    assert (bob.read(NOTES), dirty(bob)) == ("ONE\nTWO\nthree\nfour\n", f" M {NOTES}\n")
    assert bob.git("diff", "--name-only", "HEAD~", "HEAD").out == f"{NOTES}\n"
    assert outline(bob) == before

    push = ("push", remote, "HEAD:refs/heads/feature")
    assert REASON in bob.commit({HELD: "auth = 2\n"}, code=1).text
    bob.git("commit", "--no-verify", "-m", "Slip past the hook")
    assert REASON in bob.git(*push, code=1).text
    assert REASON in bob.refcoord("check", "--base", "HEAD~", code=3).text

    alice.refcoord("release", HELD)
    bob.git(*push)
    assert not first.write(HELD, "auth = 3\n").denied
    first.refcoord("claim", "src/app.py")
    alice.refcoord("claim", "src/app.py", code=3)

    bob.refcoord("uninstall")
    assert outline(bob)["settings"] == before["settings"]
    bob.git("fsck", "--no-dangling")


@pytest.mark.parametrize(
    ("shape", "command"),
    [
        ("ordinary", "merge"),
        ("ordinary", "rebase"),
        ("reftable", "rebase"),
        ("reftable", "cherry-pick"),
    ],
)
def test_joining_in_the_middle_of_a_conflict(world, shape, command):
    alice, bob = stopped_by_a_conflict(world, shape, command)
    alice.refcoord("claim", "README.md")
    before = outline(bob)
    agent = joins_under_a_claim(alice, bob)
    assert outline(bob) == before

    assert not agent.write("README.md", "# Our shop\n").denied
    assert "Finish it with git" in agent.refcoord("commit", "-m", "Too early", code=1).text
    agent.bash(f"git add README.md && GIT_EDITOR=: git {command} --continue")
    assert (stored(bob, "README.md"), dirty(bob)) == ("# Our shop\n", "")
    assert bob.git("branch", "--show-current").out == "main\n"


def test_before_the_first_commit(world):
    alice, bob = without_commits(world)
    first, second = joins_under_a_claim(alice, bob), agent_in(bob)
    assert REASON in bob.commit({HELD: "auth = 2\n"}, code=1).text
    bob.git("rm", "--force", HELD)

    first.write(NOTES, "one\n")
    second.edit(NOTES, "one\n", "one\ntwo\n")
    first.refcoord("commit", "-m", "Begin")
    assert bob.git("ls-tree", "-r", "--name-only", "HEAD").out == f"{NOTES}\n"
    assert (stored(bob, NOTES), bob.read(NOTES)) == ("one\n", "one\ntwo\n")

    bob.git("push", "origin", "main")
    alice.refcoord("release", HELD)
    bob.refcoord("who", HELD)


@pytest.mark.parametrize("shape", ["blobless", "treeless"])
def test_a_tool_hook_downloads_nothing_into_a_partial_clone(world, shape):
    """Alice's pushed branch makes the hook look for content that Bob does not have."""
    alice, bob = SHAPES[shape](world)
    alice.refcoord("claim", "docs")
    alice.commit({"docs/guide.md": "the longest guide\n"})
    alice.refcoord("release", "docs")
    agent = world.join(bob).agent()
    alice.git("switch", "-c", "longer")
    alice.commit({"docs/guide.md": "a longer guide still\n"})
    alice.git("push", "origin", "longer")
    bob.git("fetch")
    packs = set(bob.path.glob(".git/objects/pack/*"))

    answer = agent.write("docs/guide.md")

    assert "Alice" in answer.denied
    assert not answer.warning
    assert set(bob.path.glob(".git/objects/pack/*")) == packs


def test_a_bare_clone_does_not_push_the_remotes_own_history_again(world):
    """It has no remote-tracking branches to tell it which commits are already there."""
    alice, bob = SHAPES["worktree_of_a_bare_clone"](world)
    join(bob)
    alice.commit({HELD: "auth = 2\n"})
    alice.git("push")
    world.clone("Carol").refcoord("claim", HELD)
    bob.git("pull", "origin", "main")
    bob.commit({"src/app.py": "app = 2\n"})

    assert "refcoord" not in bob.git("push", "origin", "work").err


def test_check_downloads_what_a_partial_checkout_lacks(world):
    alice, runner = SHAPES["treeless"](world)
    alice.git("switch", "-c", "feature")
    alice.commit({HELD: "auth = 2\n"})
    alice.git("push", "origin", "feature")
    world.clone("Carol").refcoord("claim", HELD, "-m", REASON)

    assert REASON in runner.refcoord("check", "--base", "main", "--head", "feature", code=3).text


def test_a_sparse_checkout_gains_only_the_folders_with_settings(world):
    _, bob = SHAPES["sparse"](world)
    bob.write("docs/private.log", "ignored, and outside the cone\n")
    world.join(bob)

    assert bob.git("sparse-checkout", "list").out.split() == [".claude", ".refcoord", "src"]
    assert [path.name for path in bob.path.glob("docs/*")] == ["private.log"]
    bob.git("sparse-checkout", "reapply")
    bob.refcoord("doctor")


def test_a_sparse_checkout_follows_the_settings_after_it_has_dropped_them(world):
    alice, bob = SHAPES["sparse"](world)
    config = ".refcoord/config.toml"
    world.join(bob).git("sparse-checkout", "set", "src", ".claude")
    alice.commit({config: alice.read(config) + f'\n[paths]\ninbox = ["{NOTES}"]\n'})
    alice.git("push")
    bob.git("pull")
    bob.refcoord("sync")

    assert "refcoord inbox add" in bob.agent().write(NOTES).denied


@pytest.mark.parametrize("kind", ["submodule", "nested"])
def test_a_repository_inside_another_keeps_to_itself(world, alice, bob, kind):
    library = world.repository("Bob", folder="library")
    if kind == "submodule":
        bob.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
        bob.git("commit", "-m", "Add the library")
    else:
        shutil.move(library.path, bob.path / "lib")
    alice.refcoord("claim", HELD)
    bob.refcoord("sync")
    agent = bob.agent()

    assert agent.write(f"lib/{HELD}").silent
    assert not agent.bash("cd lib && git commit -qam 'Change the library'").denied
    assert agent.bash(f"cd lib && echo 2 > ../{HELD}").denied
    agent.write("src/app.py")
    agent.refcoord("commit", "-m", "Change the app")
    assert bob.git("diff", "--name-only", "HEAD~", "HEAD").out == "src/app.py\n"
    assert dirty(bob) == {"submodule": " M lib\n", "nested": "?? lib/\n"}[kind]
