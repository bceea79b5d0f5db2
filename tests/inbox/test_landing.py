"""A fragment reaches the default branch once, whatever became of the reservations."""

import os

from tests.inbox.support import TARGET, hook, queue, row, states


def fold_twice(alice, bob):
    """Alice's fold has landed. Bob's, in the next round, is on his branch `late`."""
    name = queue(alice, row(1))
    alice.refcoord("inbox", "merge")
    bob.refcoord("inbox", "requeue", name)
    bob.refcoord("inbox", "merge", "--branch", "late")
    alice.git("push")
    return name


def test_the_push_of_a_second_fold_is_refused(alice, bob):
    name = fold_twice(alice, bob)
    bob.git("pull")

    refusal = bob.git("push", "origin", "late", code=1).err

    assert f"folds {name} into {TARGET} a second time" in refusal


def test_the_check_fails_a_second_fold(alice, bob):
    name = fold_twice(alice, bob)

    report = bob.refcoord("check", "--base", "origin/main", "--head", "late", code=3)

    assert f"folds {name} into {TARGET} a second time" in report.out + report.err


def test_a_squashed_copy_of_a_fold_is_no_second_fold(alice):
    queue(alice, row(1))
    alice.refcoord("inbox", "merge", "--branch", "inbox")
    alice.git("merge", "--squash", "inbox")
    alice.git("commit", "--no-edit")
    alice.git("push")

    assert "clear" in alice.refcoord("check", "--base", "origin/main", "--head", "inbox").out


def test_a_fold_that_only_a_lost_view_knew_of_is_not_given_back(world, alice, bob):
    name = queue(alice, row(1))
    # The remote goes away once the reservation is confirmed and the commit made.
    away = f"{world.remote}.away"
    hook(alice, f"mv '{world.remote}' '{away}'", "post-commit")
    alice.refcoord("inbox", "merge")
    os.rename(away, world.remote)
    for file in (alice.path / ".git/refcoord").glob("view.db*"):
        file.unlink()

    alice.refcoord("sync")

    assert states(bob) == {name: "folded"}
