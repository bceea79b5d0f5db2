"""The sync that hooks start, which nobody has to run or stop."""

import shutil
import sqlite3
import time
from contextlib import closing

from refcoord.clone.clone import open_around
from refcoord.core.limits import HISTORY_KEPT, HOUR
from refcoord.sync import background, housekeeping
from refcoord.sync.run import PUBLISHING, Fetch, Outcome
from tests.support.simulation import Host, Peer
from tests.support.systems import needs_open_files_to_move
from tests.support.world import eventually

QUICK = "[sync]\npushes_per_minute = 600\npoll_seconds = 1\n"


def is_watched(lock):
    with closing(sqlite3.connect(lock, timeout=0)) as connection:
        try:
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            return True
    return False


def is_published(world, text):
    server = world.server()
    refs = server.git("for-each-ref", "--format=%(refname)", "refs/coord/presence").out.split()
    return bool(refs) and server.git("grep", text, *refs, code=None).code == 0


def watch(checkout, monkeypatch, seconds, has_news=True):
    """Runs the watcher's loop on a clock of our own, with a hook's write every second."""
    clone, start, plans = open_around(str(checkout.path)), time.time(), []
    elapsed = 0
    checkout.sql("DELETE FROM meta WHERE key IN ('fetched_at', 'presence_at')")

    def pretend_to_sync(_, plan):
        plans.append(plan)
        if plan.presence:
            clone.state.presence_at = start + elapsed
        if plan.fetch is Fetch.ALWAYS:
            clone.state.fetched_at = start + elapsed
        return Outcome(PUBLISHING, unsent=has_news and not plan.presence)

    monkeypatch.setattr(background, "_sync", pretend_to_sync)
    watcher = background.Watcher(clone)
    for elapsed in range(seconds):
        checkout.sql("REPLACE INTO meta VALUES ('touched', ?)", elapsed)
        watcher._step(start + elapsed)
    return plans


def test_an_edit_is_published_with_no_command_and_the_sync_ends_with_the_session(world, alice):
    alice.configure(QUICK)
    agent = alice.agent()
    agent.write("src/app.py")
    agent.write("debug.log")
    eventually(lambda: is_published(world, "src/app.py"))
    assert not is_published(world, "debug.log")
    agent.end()
    eventually(lambda: not is_watched(alice.path / ".git/refcoord/watch.lock"))
    assert is_published(world, '"ended":true')


@needs_open_files_to_move
def test_the_sync_holds_one_lock_for_the_clone_and_ends_when_that_is_deleted(world, alice):
    alice.configure(QUICK)
    alice.agent()
    eventually(lambda: is_published(world, '"sessions"'))
    lock = world.root / "watch.lock"
    lock.hardlink_to(alice.path / ".git/refcoord/watch.lock")
    assert is_watched(lock)
    shutil.rmtree(alice.path, ignore_errors=True)
    eventually(lambda: not is_watched(lock))


def test_constant_edits_stay_within_the_push_budget(alice, monkeypatch):
    alice.agent()
    plans = watch(alice, monkeypatch, seconds=120)
    assert (plans[0].fetch, plans[1].presence) == (Fetch.ALWAYS, True)
    assert sum(plan.presence for plan in plans) == 2 * 4


def test_a_clone_with_no_live_session_and_nothing_to_send_never_polls(alice, monkeypatch):
    plans = watch(alice, monkeypatch, seconds=200, has_news=False)
    assert {plan.fetch for plan in plans} == {Fetch.BEFORE_SENDING}


def test_the_first_edit_does_not_wait_for_the_turn_that_the_start_took(world, alice):
    alice.configure("[sync]\npushes_per_minute = 0.01\n")
    alice.sql("DELETE FROM meta WHERE key = 'presence_at'")
    agent = alice.agent()
    eventually(lambda: is_published(world, '"sessions"'))
    agent.write("src/app.py")
    eventually(lambda: is_published(world, "src/app.py"))


def test_a_push_counts_against_the_team_unless_it_carried_claims(alice, bob):
    def pushers():
        bob.refcoord("sync")
        team = background.team(open_around(str(bob.path)), HOUR, time.time())
        return team.active, len(team.pushes)

    agent = alice.agent()
    alice.refcoord("sync")
    assert pushers() == (2, 1)
    agent.write("src/app.py")
    alice.refcoord("claim", "README.md")
    assert pushers() == (2, 0)


def test_a_release_that_has_grown_old_is_not_worth_a_push():
    host = Host()
    peer = Peer(host, "alice")
    peer.claim("a.py")
    peer.release()
    host.now += HISTORY_KEPT + HOUR
    assert peer.sync().pushes == 0


def test_a_removed_worktree_is_forgotten(alice):
    spare = alice.path.with_name("spare")
    alice.git("worktree", "add", str(spare))
    clone = open_around(str(spare))
    housekeeping.tidy(clone, time.time(), interval=0)
    assert clone.db.column("SELECT name FROM trees") == ["", "spare"]
    alice.git("worktree", "remove", "--force", str(spare))
    housekeeping.tidy(open_around(str(alice.path)), time.time(), interval=0)
    assert clone.db.column("SELECT name FROM trees") == [""]


def test_the_presence_of_a_killed_session_lapses(alice, bob):
    alice.agent().write("src/app.py")
    alice.refcoord("sync")
    bob.refcoord("who", "src/app.py", code=3)
    bob.sql("UPDATE sessions SET live_until = live_until - 3601")
    bob.refcoord("who", "src/app.py", "--cached")
    assert "left it uncommitted" in bob.refcoord("claim", "src/app.py").err
