"""`refcoord check` annotates merge conflicts, and passes all the same."""

import pytest

from tests.support.branches import NOTES, branch, changed, share
from tests.support.world import Checkout

CHECK = ("check", "--base", "origin/main")


@pytest.fixture
def topic(alice, bob):
    """Bob's pushed branch changes line 5."""
    share(alice, bob)
    branch(bob, "topic", 5, push=True)
    return bob


def runner_at(world, commit):
    """A shallow, detached checkout of one commit."""
    runner = Checkout(world.machine("Runner"), world.root / "runner")
    runner.path.mkdir()
    runner.git("init")
    runner.git("remote", "add", "origin", world.remote.as_uri())
    runner.git("fetch", "--depth=1", "origin", commit)
    runner.git("checkout", "--detach", "FETCH_HEAD")
    return runner


def rivals(checkout, *args):
    report = checkout.refcoord(*CHECK, *args, "--json").json
    assert (report["clear"], report["warnings"]) == (True, [])
    return [(c["path"], c["lines"], c["with"]["branch"]) for c in report["conflicts"]]


def test_a_shallow_checkout_gets_a_notice_in_each_format_and_keeps_nothing(world, alice, topic):
    branch(alice, "same-line", 5, push=True)
    branch(alice, "far-off", 20, push=True)
    runner = runner_at(world, topic.head())
    assert rivals(runner) == [("notes", [[5, 5]], "same-line")]
    notice, summary = runner.refcoord(*CHECK).out.splitlines()
    assert notice.startswith("notice: merge conflict in notes, line 5:")
    assert summary == "Checked 1 commit: clear."
    annotated = runner.refcoord(*CHECK, "--format=github").out
    assert annotated.startswith("::notice file=notes,line=5,endLine=5,title=refcoord::merge")
    assert runner.git("for-each-ref").out == ""
    assert not (runner.path / ".git/refcoord").exists()


def test_a_head_that_is_not_checked_out_meets_what_its_target_has_gained(alice, topic, ci):
    assert rivals(ci, "--head", "origin/topic") == []
    alice.commit({"notes": changed(NOTES, 5, "Alice")})
    alice.git("push")
    assert rivals(ci, "--head", "origin/topic") == [("notes", [[5, 5]], "main")]


def test_its_own_pushed_copy_never_counts_although_it_was_rewritten(world, alice, topic):
    branch(alice, "same-line", 5, push=True)
    runner = runner_at(world, topic.head())
    topic.commit({"notes": changed(NOTES, 5, "review")}, "--amend")
    topic.git("push", "--force")
    assert rivals(runner) == [("notes", [[5, 5]], "same-line")]
    assert rivals(runner, "--branch", "topic") == [("notes", [[5, 5]], "same-line")]


def test_a_hosts_merge_commit_meets_another_branch_of_the_same_author(world, topic):
    branch(topic, "same-line", 5, push=True)
    topic.git("switch", "--detach", "main")
    topic.git("merge", "--no-ff", "--no-edit", "topic")
    topic.git("push", "origin", "HEAD:refs/pull/1/merge")
    assert rivals(runner_at(world, topic.head())) == [("notes", [[5, 5]], "same-line")]


def test_a_failed_forecast_is_a_warning_and_the_verdict_stands(world, alice, topic):
    branch(alice, "same-line", 5, push=True)
    blob = alice.head("same-line:notes")
    file = world.remote / "objects" / blob[:2] / blob[2:]
    file.unlink()
    file.write_bytes(b"damaged")
    warning, summary = topic.refcoord(*CHECK).out.splitlines()
    assert warning.startswith("warning: cannot forecast merge conflicts: ")
    assert summary == "Checked 1 commit: clear."
