"""The essence of each history that once broke an invariant."""

import pytest

from refcoord.actions.claim import secure
from refcoord.claims.local import ClaimConflictError, Request, claim_locally
from refcoord.core.fragment_states import FOLDED
from refcoord.core.limits import DAY, HOUR, MINUTE
from refcoord.core.model import NAMED, Actor
from refcoord.core.paths import guess_target
from refcoord.inbox import queue
from refcoord.inbox import reservations as reserving
from refcoord.inbox.folds import FoldCommit
from refcoord.peers import deliver as delivery
from refcoord.peers import send as sending
from refcoord.sync.run import PUBLISHING, Outcome
from refcoord.view.database import MEMORY, Database
from tests.support.simulation import ACTOR, Peer

APP = "src/app.py"


def lose_view(peer):
    peer.open_view(Database(MEMORY))


def request_for(*paths):
    return Request(targets=[*map(guess_target, paths)], lifetime=HOUR)


def holdings(peer):
    return [(claim.session, claim.text) for claim in peer.view.claims.all_here()]


def test_a_claim_made_after_a_lost_view_yields_to_another_sessions_earlier_one(ann):
    ann.claim(APP)
    lose_view(ann)
    claim_locally(ann.view, Actor(session="late", kind=NAMED), request_for("src"), ann.now())
    ann.sync()
    assert holdings(ann) == [(ACTOR.session, APP)]
    assert "You do not hold src" in ann.view.sessions.take_notices("late", 999)[0]


def test_a_lost_view_and_a_rewind_bring_no_released_claim_back(host, ann, ben):
    ann.claim(APP)
    before = dict(host.refs)
    ann.release()
    ben.sync()
    host.refs = before
    lose_view(ann)
    ann.sync()
    ben.sync()
    ann.sync()
    assert holdings(ann) == []


def test_a_lost_view_neither_withdraws_a_message_nor_delivers_it_again(ann, ben):
    def told(peer):
        peer.sync()
        return delivery.deliver(peer.view, ACTOR, peer.now())

    sending.send(ann.view, ACTOR, sending.Address(), "info", "hello", [], None, ann.now())
    ann.sync()
    lose_view(ann)
    ann.sync()
    assert len(told(ben)) == 1
    ben.sync()
    lose_view(ben)
    assert told(ben) == []


def test_a_reservation_recovered_after_a_lost_view_finds_its_commit(ann):
    fragment = queue.enqueue(ann.view, ACTOR, "items.md", "text", "main", ann.now())
    reserving.reserve(ann.view, ACTOR, {fragment.id}, ann.now())
    ann.sync()
    [reservation] = reserving.reservations(ann.view)
    commit = FoldCommit(id="c0" * 20, fragments={fragment.id}, reservations={reservation.id})
    lose_view(ann)
    ann.sync()
    reserving.conclude(ann.view, [commit], ann.now())
    assert [fold.state for fold in ann.view.fragments.own_folds()] == [FOLDED]


def test_a_request_that_renews_a_claim_which_was_taken_gains_nothing_new(host, ann, ben):
    ann.claim(APP)
    ben.sync()
    ben.claim(APP, force=True, reason="urgent")
    host.now += MINUTE
    assert not ann.claim(APP, "docs")
    ben.sync()
    assert ben.holder("docs") is None
    assert "You do not hold docs/: it was asked for together with src/app.py" in ann.notices()


def test_a_refused_request_leaves_nothing_on_the_remote(ann, ben):
    def publish():
        ann.exchange().publish()
        if ben.sync() and ben.holder(APP) == "ann":
            ben.claim(APP, force=True, reason="urgent")
            ann.sync()
        return Outcome(PUBLISHING)

    with pytest.raises(ClaimConflictError):
        secure(ann.view, ACTOR, request_for(APP, "docs"), publish, ann.now)
    ben.sync()
    assert ben.holder("docs") is None


def test_a_dead_record_that_a_slow_clock_restores_brings_no_claim_back(host, ann, ben):
    slow = Peer(host, "slow", skew=-DAY)
    ann.claim(APP)
    ben.sync()
    slow.sync()
    host.now += 2 * DAY + 2 * HOUR
    ben.claim("docs")  # removes Ann's record
    assert ben.claim(APP)
    slow.claim("notes")  # restores it
    assert [claim.person for claim in slow.view.claims.covering(APP)] == ["ben"]


def test_a_claim_that_outlives_its_takeover_displaces_no_holder_whose_clock_is_off(host, ann, ben):
    ann.claim("docs")
    ann.release()  # which keeps her record on the remote for two weeks
    ann.claim(APP)
    ben.sync()
    host.now += HOUR
    ben.claim(APP, lifetime=7 * DAY)
    host.now += 7 * DAY - HOUR
    ben.claim(APP, lifetime=DAY)
    host.now += 3 * HOUR
    Peer(host, "fast", skew=DAY).claim("notes")
    ben.sync()
    ben.sync()
    assert holdings(ben) == [(ACTOR.session, APP)]


def test_a_lost_view_with_an_old_store_does_not_drop_a_renewed_claim(host, ann):
    ann.claim(APP, lifetime=2 * DAY)
    old_store = ann.link.tips()
    host.now += DAY
    ann.claim(APP, lifetime=7 * DAY)
    host.now += 3 * DAY
    lose_view(ann)
    ann.link.seen = old_store
    ann.exchange().publish()
    assert holdings(ann) == [(ACTOR.session, APP)]


def test_receipts_stay_on_the_remote_for_as_long_as_their_messages(host, ann, ben):
    to = sending.Address(to_clone=ben.identity.clone, to_session=ACTOR.session)
    sending.send(ann.view, ACTOR, to, "info", "hello", [], None, ann.now())
    ann.sync()
    ben.sync()
    assert delivery.deliver(ben.view, ACTOR, ben.now())
    ben.sync()
    ann.sync()
    host.now += 3 * DAY
    ann.sync(prune=True)
    lose_view(ben)
    ben.sync()
    assert not delivery.deliver(ben.view, ACTOR, ben.now())
