"""Merges, rebases and cherry-picks: what arrives from upstream, and what conflicts."""

import pytest

NO_EDITOR = {"GIT_EDITOR": "true"}
LINES = "".join(f"line {number}\n" for number in range(20))


def test_what_only_arrives_from_upstream_is_nobodys_violation(alice, bob, held):
    alice.commit({"src/auth.py": "auth = 2\n"})
    alice.git("push")
    bob.commit({"README.md": "Mine\n"})
    bob.git("fetch")
    for branch, script in {
        "merged": "git merge --no-commit origin/main && git commit -m Merge",
        "squashed": "git merge --squash origin/main && git commit -m Squash",
        "rebased": "git rebase origin/main",
    }.items():
        bob.git("switch", "-c", branch, "main")
        assert "refcoord:" not in bob.run("sh", "-c", f"{script} && git push origin HEAD").err
        assert bob.refcoord("check", "--base", "origin/main", "--json").json["findings"] == []


def test_a_change_slipped_into_a_merge_is_refused(alice, bob, held):
    alice.commit({"docs/guide.md": "New\n"})
    alice.git("push")
    bob.commit({"README.md": "Mine\n"})
    bob.git("pull", "--no-rebase", "--no-commit")
    bob.commit({"src/auth.py": "auth = 2\n"}, code=1)
    bob.git("commit", "--no-verify", "-m", "Merge")
    assert "this push is refused" in bob.git("push", code=1).err
    bob.refcoord("check", "--base", "origin/main", code=3)


def test_rebasing_work_that_was_pushed_before_the_claim_passes_the_push(alice, bob):
    alice.commit({"src/auth.py": LINES})
    alice.git("push")
    bob.git("pull")
    bob.commit({"src/auth.py": LINES + "last\n"})
    bob.git("push", "origin", "HEAD:topic")
    alice.refcoord("claim", "src/auth.py")
    alice.commit({"src/auth.py": "first\n" + LINES})
    alice.git("push")
    bob.git("pull", "--rebase")
    assert "refcoord" not in bob.git("push", "--force", "origin", "HEAD:topic").err


def resolve_a_conflict(alice, bob, operation):
    bob.commit({"src/auth.py": "auth = 'bob'\n"})
    alice.refcoord("claim", "src/auth.py")
    alice.commit({"src/auth.py": "auth = 'alice'\n"})
    alice.git("push")
    bob.git("fetch")
    bob.refcoord("sync")
    onto = "origin/main"
    if operation == "cherry-pick":
        onto = bob.head()
        bob.git("reset", "--hard", "origin/main")
    bob.git(*operation.split(), onto, code=1)
    bob.write("src/auth.py", "auth = 'both'\n")
    bob.git("add", "src")
    finish = ["commit"] if "--squash" in operation else [operation, "--continue"]
    bob.git(*finish, env=NO_EDITOR)


@pytest.mark.parametrize("operation", ["merge", "merge --squash", "rebase", "cherry-pick"])
def test_a_conflict_passes_everywhere_and_the_holder_is_told(alice, bob, ci, operation):
    resolve_a_conflict(alice, bob, operation)
    assert "it resolves a conflict" in bob.git("push", "origin", "HEAD:topic").err
    assert "clear" in ci.refcoord("check", "--base", "origin/main", "--head", "origin/topic").out
    assert "is resolving a merge conflict in src/auth.py" in alice.refcoord("sync").err


def test_a_conflict_exempts_neither_later_work_nor_other_people(world, alice, bob):
    resolve_a_conflict(alice, bob, "rebase")
    bob.git("push")
    bob.commit({"src/auth.py": "auth = 'more'\n"}, code=1)
    bob.git("commit", "--no-verify", "--date=2099-01-01T00:00:00", "-m", "Later")
    assert "this push is refused" in bob.git("push", code=1).err

    carol = world.clone("Carol")
    carol.commit({"src/auth.py": "auth = 'carol'\n"}, code=1)
    carol.git("commit", "--no-verify", "--date=2020-01-01T00:00:00", "-m", "Earlier")
    assert "this push is refused" in carol.git("push", code=1).err
