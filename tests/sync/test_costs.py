"""What a command costs, in round trips to the remote and in signatures verified."""

import time

import pytest

from refcoord.clone.clone import read_settings
from refcoord.git.worktree import find_worktree
from refcoord.protocol.pacing import Backoff
from tests.support.crowd import publish_crowd
from tests.support.simulation import Host, Peer
from tests.support.tally import tally

CLONES = 20


def costs(checkout, *args):
    counts = tally(checkout, *args)
    return {name: n for name in ("ls-remote", "fetch", "push", "verified") if (n := counts[name])}


@pytest.fixture
def crowd(world, alice):
    repository = read_settings(find_worktree(str(alice.path))).repository
    targets = [[("file", f"crowd/{number}.py")] for number in range(CLONES)]
    publish_crowd(world, repository, targets, time.time())


def test_a_sync_fetches_and_verifies_only_what_changed(crowd, alice, bob):
    assert costs(alice, "sync") == {"ls-remote": 1, "fetch": 1, "verified": 2 * CLONES}
    assert costs(alice, "sync") == {"ls-remote": 1}
    bob.refcoord("claim", "src/app.py")
    assert costs(alice, "sync") == {"ls-remote": 1, "fetch": 1, "verified": 1}
    assert costs(alice, "list") == {"fetch": 1}


def test_claiming_and_releasing_take_one_push_and_fetch_only_if_the_remote_has_moved(alice, bob):
    paths = [f"new/{number}.py" for number in range(100)]
    assert costs(alice, "claim", *paths) == {"push": 1, "verified": 1}
    assert costs(alice, "release", "--all") == {"push": 1, "verified": 1}
    assert costs(bob, "claim", "src/app.py") == {"push": 2, "fetch": 1, "verified": 2}


def test_a_clone_pauses_longer_the_more_rivals_got_in_before_it():
    def pause_after_losing_to(rivals):
        host, pauses = Host(), []
        exchange = (ann := Peer(host, "ann")).exchange()
        exchange.sleep = pauses.append
        exchange.pull()
        ann.stake("src/app.py")
        for number in range(rivals):
            Peer(host, f"rival{number}").claim(f"rivals/{number}.py")
        exchange.publish()
        assert (exchange.pushes, len(pauses)) == (2, 1)
        return pauses[0]

    assert pause_after_losing_to(8) > 4 * pause_after_losing_to(1) > 0


def test_a_pause_is_bounded_however_slow_the_remote():
    backoff = Backoff()
    backoff.note_failure(round_seconds=3600)
    assert backoff.longest_pause == 30
