"""A sync follows the remote's branches. It needs no `git fetch` by the user."""

import time

import pytest

from refcoord.clone.clone import open_around
from refcoord.core import limits
from refcoord.git.transport import NetworkOptions
from refcoord.sync.run import SyncOptions, sync
from tests.support.branches import NOTES, branch, changed, edit_line, share
from tests.support.tally import tally
from tests.support.world import eventually

QUICK = "[sync]\npushes_per_minute = 600\npoll_seconds = 1\n"


@pytest.fixture
def pat(world, alice):
    """Pushes without refcoord. Alice is on a branch of her own."""
    share(alice)
    alice.git("switch", "-c", "mine")
    world.server().git("config", "uploadpack.allowFilter", "true")
    world.url = world.remote.as_uri()  # git ignores depths and filters for a plain path
    return world.clone("Pat", init=False)


def has(checkout, commit):
    env = {"GIT_NO_LAZY_FETCH": "1"}
    return checkout.git("cat-file", "-e", commit, code=None, env=env).code == 0


def users_own(checkout):
    files = (checkout.path / ".git" / name for name in ("FETCH_HEAD", "shallow", "config"))
    return checkout.git("for-each-ref").out, [f.exists() and f.read_bytes() for f in files]


def land(checkout, text):
    checkout.git("switch", "main")
    checkout.commit({"notes": text})
    checkout.git("push")


def add_branches(world, ages):
    """Make a branch on the server for each age in days. Returns their tips."""
    stream = "".join(
        f"commit refs/heads/aged/{number}\n"
        f"committer Pat <pat@example.com> {int(time.time() - age * limits.DAY)} +0000\n"
        f"data 0\nfrom refs/heads/main\nM 644 inline aged-{number}\ndata 2\nx\n\n"
        for number, age in enumerate(ages)
    )
    world.server().git("fast-import", "--quiet", stdin=stream)
    names = (f"aged/{number}" for number in range(len(ages)))
    return world.server().git("rev-parse", *names).out.split()


@pytest.mark.parametrize(
    "shape", ["--no-tags", "--depth=1", "--single-branch", "--filter=blob:none", "--filter=tree:0"]
)
def test_a_push_without_refcoord_stops_the_same_line_and_moves_nothing(world, pat, shape):
    cleo = world.clone("Cleo", shape)
    cleo.git("switch", "-c", "mine")
    branch(pat, "theirs", 5, push=True)
    land(pat, changed(NOTES, 20, "Pat"))
    before = users_own(cleo)
    cleo.refcoord("sync")
    assert users_own(cleo) == before
    assert tally(cleo, "sync")["fetch"] == 0
    world.remote.rename(world.root / "out-of-reach")
    agent = cleo.agent()
    assert not edit_line(agent, 30).denied
    assert "pushed branch theirs" in edit_line(agent, 5).denied
    assert 'on main by "Pat"' in edit_line(agent, 20).denied


@pytest.mark.parametrize("fate", ["squashed after a fix", "closed"])
def test_a_vanished_containers_work_goes_with_its_branch(world, alice, pat, fate):
    container = world.clone("Cloud")
    container.git("switch", "-c", "task")
    container.agent().replace("notes", "line 5\n", "line 5 by Cloud\n")
    container.git("commit", "-am", "Do the task")
    container.refcoord("sync")
    container.git("push", "-u", "origin", "task")
    alice.refcoord("sync")
    assert "task" in edit_line(alice.agent(), 5).denied
    if fate != "closed":
        land(pat, changed(NOTES, 5, "a reviewer"))
        alice.git("pull", "origin", "main")
    pat.git("push", "origin", ":task")
    alice.refcoord("sync")
    assert edit_line(alice.agent(), 6).silent


def test_a_sync_in_which_nothing_moved_costs_the_same_with_many_branches(world, alice, pat):
    alice.refcoord("sync")
    alice.refcoord("sync")
    without = tally(alice, "sync")
    tips = add_branches(world, [1] * 200)
    assert tally(alice, "sync")["fetch"] == 3  # dates, ancestry and the download
    assert has(alice, tips[-1])
    alice.refcoord("sync")
    assert tally(alice, "sync") == without
    assert (without["ls-remote"], without["fetch"]) == (1, 0)


def test_only_the_newest_branches_are_downloaded_and_sync_says_so(world, alice, pat):
    alice.git("branch", "-d", "main")
    most = limits.BRANCHES_FOLLOWED
    tips = add_branches(world, [*[1] * most, 2, 2, *[30] * 20])
    assert "others left out: 2" in alice.refcoord("sync").text
    assert [has(alice, tips[n]) for n in (0, most - 1, most, -1)] == [True, True, False, False]
    assert tally(alice, "sync")["fetch"] == 0


@pytest.mark.parametrize("allows_filters", ["true", "false"])
def test_an_unrelated_history_is_looked_at_once_and_left(world, alice, pat, allows_filters):
    world.server().git("config", "uploadpack.allowFilter", allows_filters)
    branch(pat, "theirs", 5, push=True)
    pat.git("switch", "--orphan", "gh-pages")
    pat.commit({"index.html": "a page\n"})
    pat.git("push", "origin", "gh-pages")
    assert "branches" not in alice.refcoord("sync").text
    assert has(alice, pat.head("theirs"))
    assert not has(alice, pat.head())
    assert tally(alice, "sync")["fetch"] == 0


def test_a_branch_from_before_a_shallow_history_waits_until_the_user_deepens(world, pat):
    branch(pat, "theirs", 5, push=True)
    land(pat, changed(NOTES, 20, "Pat"))
    cleo = world.clone("Cleo", "--depth=1")
    assert "git fetch --unshallow" in cleo.refcoord("sync").text
    assert not has(cleo, pat.head("theirs"))
    cleo.git("fetch", "--unshallow")
    assert "branches" not in cleo.refcoord("sync").text
    assert "theirs" in edit_line(cleo.agent(), 5).denied


def test_a_missing_blob_makes_a_note_of_the_same_file(world, pat):
    cleo = world.clone("Cleo", "--filter=blob:none")
    branch(pat, "theirs", 5, push=True)
    cleo.git("fetch")
    cleo.refcoord("who", "notes")  # it finds the branch, and downloads nothing
    answer = edit_line(cleo.agent(), 5)
    assert not answer.denied
    assert "theirs" in answer.context
    assert not has(cleo, pat.head("theirs:notes"))


def test_a_failed_download_spares_the_claims_and_is_not_repeated_at_once(world, alice, pat):
    branch(pat, "theirs", 5, push=True)
    alice.refcoord("sync")
    pat.commit({"more": "lost\n"})
    pat.git("push")
    blob = pat.head("HEAD:more")
    (world.remote / "objects" / blob[:2] / blob[2:]).rename(world.root / "blob")
    assert "cannot download branches" in alice.refcoord("sync").text
    assert "theirs" in edit_line(alice.agent(), 5).denied
    (world.root / "blob").rename(world.remote / "objects" / blob[:2] / blob[2:])
    poll = SyncOptions(push=False, presence=False, branches=True)
    assert sync(open_around(str(alice.path)), poll, NetworkOptions(30)).fetched
    assert not has(alice, pat.head())
    alice.refcoord("sync")
    assert has(alice, pat.head())


def test_claiming_and_asking_wait_for_no_download(alice, pat):
    branch(pat, "theirs", 5, push=True)
    alice.refcoord("claim", "src/app.py")
    alice.refcoord("who", "notes")
    assert not has(alice, pat.head())


def test_branches_are_followed_where_claims_have_a_remote_of_their_own(world, alice, pat):
    alice.git("init", "--bare", world.root / "claims.git")
    alice.git("remote", "add", "claims", world.root / "claims.git")
    alice.configure('[sync]\nbackground = false\nremote = "claims"\n')
    branch(pat, "theirs", 5, push=True)
    assert tally(alice, "sync")["ls-remote"] == 1
    assert "theirs" in edit_line(alice.agent(), 5).denied


def test_the_base_of_unpushed_work_is_fetched_though_no_branch_brings_it(world, alice, pat):
    branch(pat, "theirs", 5, push=True)
    bob = world.clone("Bob")
    bob.git("switch", "-c", "on-top", "origin/theirs")
    bob.agent().replace("notes", "line 20\n", "line 20 by Bob\n")
    bob.refcoord("sync")
    pat.git("push", "origin", ":theirs")
    alice.refcoord("sync")
    assert has(alice, pat.head())
    assert "on-top" in edit_line(alice.agent(), 20).denied


def test_the_watcher_downloads_branches_and_publishes_a_commit_that_ran_no_hook(world, alice, pat):
    bob = world.clone("Bob")
    alice.configure(QUICK)
    agent = alice.agent()
    branch(pat, "theirs", 5, push=True)
    eventually(lambda: has(alice, pat.head()))
    alice.write("notes", changed(NOTES, 20, "Alice"))
    alice.git("-c", "core.hooksPath=nowhere", "commit", "-am", "Change a line")

    def has_heard():
        bob.refcoord("sync")
        return bob.sql("SELECT 1 FROM edits WHERE path = 'notes'")

    eventually(has_heard)
    agent.end()
    assert "mine" in edit_line(bob.agent(), 20).denied
