"""Queuing fragments on several machines, and folding each of them once."""

import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.inbox.support import TARGET, TRACKER, files_of, hook, queue, row, states


def test_fragments_of_two_machines_fold_into_one_commit_of_that_file_alone(alice, bob):
    first = queue(bob, "@@ note: found in review\n" + row(1), "--session", "reviewer")
    second = queue(alice, "@@ section: Notes\n- two\n")
    alice.write("src/app.py", "staged\n")
    alice.git("add", "src/app.py")

    assert "Would fold 2" in alice.refcoord("inbox", "merge", "--dry-run").out
    assert alice.read(TARGET) == TRACKER
    alice.refcoord("inbox", "merge")

    assert alice.read(TARGET) == TRACKER.replace("first |\n", "first |\n| 1 | item |\n") + "- two\n"
    assert files_of(alice) == [TARGET]
    assert alice.git("status", "--porcelain").out == "M  src/app.py\n"
    message = alice.git("log", "-1", "--format=%B").out
    for credit in (first, second, "found in review", "reviewer", "Bob <bob@example.com>"):
        assert credit in message
    assert states(bob) == {first: "folded", second: "folded"}
    assert "nothing to fold" in bob.refcoord("inbox", "merge").out

    alice.git("push")
    bob.refcoord("sync")
    assert states(bob) == states(alice) == {}
    assert not list((bob.path / ".git/refcoord/inbox").iterdir())


def test_a_fragment_is_checked_when_it_is_added(alice):
    said = alice.refcoord("inbox", "add", TARGET, stdin="@@ row: Open\n| 1 |\n", code=1).err
    assert "line 2" in said
    assert states(alice) == {}


def test_a_fragment_that_no_longer_fits_is_kept_and_its_author_told(alice, bob):
    author = bob.agent()
    queue(alice, "@@ replace: - one\n- uno\n")
    stale = queue(author, row(1) + "@@ replace: - one\n- eins\n")
    queue(alice, row(2))

    assert "line 3" in alice.refcoord("inbox", "merge", code=3).out

    assert "| 1 |" not in alice.read(TARGET)
    assert "| 2 |" in alice.read(TARGET)
    assert states(bob)[stale] == "skipped"
    assert f"inbox drop {stale}" in author.prompt().context
    alice.refcoord("inbox", "drop", stale, code=3)
    author.refcoord("inbox", "drop", stale)
    assert stale not in states(alice)


def test_a_dirty_target_refuses_the_whole_run(alice):
    name = queue(alice, row(1))
    alice.write(TARGET, TRACKER + "- by hand\n")
    alice.refcoord("inbox", "merge", code=3)
    assert states(alice) == {name: "queued"}


@pytest.mark.parametrize("script", ["exit 1", 'kill -9 "$(ps -o ppid= $PPID)"'])
def test_a_failed_or_killed_merge_loses_nothing(alice, bob, script):
    name, head = queue(alice, row(1)), alice.head()
    hook(alice, script)

    assert alice.refcoord("inbox", "merge", code=None).code != 0

    assert (alice.head(), alice.git("status", "--porcelain").out) == (head, "")
    alice.refcoord("sync")
    assert states(bob) == {name: "queued"}
    bob.refcoord("inbox", "merge")
    assert bob.read(TARGET).count("| 1 |") == 1


def test_a_feature_branch_is_never_folded_into(alice):
    alice.git("switch", "-c", "feature")
    alice.commit({"src/app.py": "work\n"})
    queue(alice, row(1))
    alice.refcoord("inbox", "merge", "--branch", "feature", code=3)

    advice = alice.refcoord("inbox", "merge", code=3).err.rpartition(": ")[2]
    alice.run("sh", "-c", advice)

    branch = advice.split()[-1]
    assert alice.read(TARGET) == TRACKER
    assert (files_of(alice, branch), alice.head(f"{branch}^")) == ([TARGET], alice.head("main"))


def test_a_fold_lands_by_squash_or_is_queued_again(alice, bob):
    name = queue(bob, row(1))
    alice.refcoord("inbox", "merge", "--branch", "abandoned")
    assert states(bob) == {name: "folded"}

    bob.refcoord("inbox", "requeue", name)
    alice.refcoord("inbox", "merge", "--branch", "second")
    alice.git("merge", "--squash", "second")
    alice.git("commit", "-m", "No trailers")
    alice.git("push", "--no-verify")

    alice.refcoord("sync")
    assert states(bob) == {}


def test_fragments_outlive_their_session_and_the_database(alice, bob):
    agent = alice.agent()
    name = queue(agent, row(1))
    answer = agent.stop()
    assert "inbox merge" in answer.warning
    assert not answer.blocked
    assert agent.stop().silent
    agent.end()
    for file in (alice.path / ".git/refcoord").glob("view.db*"):
        file.unlink()
    alice.refcoord("sync")
    bob.refcoord("prune")
    assert name in bob.agent().start().context


def test_offline_a_fragment_is_kept_and_nothing_is_folded(world, alice):
    world.remote.rename(world.root / "away")
    name = queue(alice, row(1), code=4)
    alice.refcoord("inbox", "merge", code=4)
    assert (alice.read(TARGET), states(alice)) == (TRACKER, {name: "queued"})


def test_with_no_remote_and_crlf_files_a_merge_finishes_the_job(solo):
    solo.git("config", "core.autocrlf", "true")
    solo.commit({TARGET: TRACKER.replace("\n", "\r\n")})
    solo.write("fragment.txt", "\ufeff@@ section: Notes\r\n- é\r\n")
    solo.refcoord("inbox", "add", TARGET, "fragment.txt")
    solo.refcoord("inbox", "merge")
    assert solo.read(TARGET) == (TRACKER + "- é\n").replace("\n", "\r\n")
    assert states(solo) == {}


def test_three_machines_merging_at_once_with_kills_fold_each_fragment_once(world, alice, bob):
    clones, chance = [alice, bob, world.clone("Carol")], random.Random(23)

    def merge(checkout, kill_after):
        options = {"cwd": checkout.path, "env": checkout.machine.env, "start_new_session": True}
        with subprocess.Popen(
            ["refcoord", "inbox", "merge"], stdout=subprocess.DEVNULL, **options
        ) as run:
            time.sleep(kill_after or 0)
            if kill_after:
                run.kill()

    with ThreadPoolExecutor(3) as pool:
        for number in range(1, 24):
            queue(clones[number % 3], row(number), "--session", f"s{number % 20}")
            if number % 4 == 0:
                list(
                    pool.map(
                        merge,
                        clones,
                        [chance.choice([0, chance.uniform(0.3, 1.5)]) for _ in clones],
                    )
                )
        for _ in range(2):
            list(pool.map(merge, clones, [0, 0, 0]))

    rows = [line for c in clones for line in c.read(TARGET).splitlines() if "item" in line]
    assert sorted(rows) == sorted(f"| {number} | item |" for number in range(1, 24))
    for checkout in clones:
        assert checkout.git("status", "--porcelain").out == ""
        for commit in checkout.git("rev-list", "origin/main..").out.split():
            assert files_of(checkout, commit) == [TARGET]
