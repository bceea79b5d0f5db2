"""The claim protocol, in process, under clocks that the tests move."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refcoord.claims.local import ClaimConflictError
from refcoord.core import limits
from refcoord.core.errors import RefcoordError, RemoteError
from refcoord.core.limits import DAY, HOUR, MINUTE
from refcoord.core.overlap import overlap
from refcoord.protocol import sshsig
from tests.support.simulation import Host, Peer

APP = "src/app.py"


@pytest.fixture
def cat(host):
    return Peer(host, "cat")


def holder_for_newcomer(host, path=APP):
    newcomer = Peer(host, "newcomer")
    newcomer.sync()
    return newcomer.holder(path)


def file_of(peer):
    return f"{peer.identity.clone}.json"


def rewrite(host, peer, **fields):
    body = json.dumps(json.loads(host.files()[file_of(peer)]) | fields).encode()
    host.write({file_of(peer): body, file_of(peer) + ".sig": sshsig.sign(peer.identity.key, body)})
    return body


def test_a_batch_that_loses_one_path_loses_all(host, ann, ben):
    assert ann.claim(APP)
    assert not ben.claim("src/*.py", "docs")
    assert ben.view.claims.of_clone() == []
    assert holder_for_newcomer(host, "docs/guide.md") is None


def test_a_push_whose_reply_is_lost_is_confirmed_by_reading_the_remote(ann):
    ann.link.loses_replies = True
    assert ann.claim(APP)


def test_an_expired_claim_is_taken_over_and_its_holder_told_on_return(host, ann, ben):
    ann.claim(APP)
    ben.sync()
    host.now += HOUR
    assert ben.claim(APP)
    assert not ann.claim(APP)
    assert 'ended after it expired by "ben"' in ann.notices()
    assert ann.holder(APP) == "ben"


def test_a_takeover_after_expiry_fails_if_the_holder_renewed_meanwhile(host, ann, ben):
    ann.claim(APP)
    ben.sync()
    host.now += 2 * HOUR
    assert ann.claim(APP)
    assert not ben.claim(APP)
    assert holder_for_newcomer(host) == "ann"


def test_other_changes_to_a_document_do_not_extend_a_claim(host, ann, ben):
    ann.claim(APP)
    ben.sync()
    host.now += HOUR - 1
    ann.claim("docs")
    ben.sync()
    host.now += 1
    assert ben.holder(APP) is None


def test_a_holder_back_after_the_takeover_was_dropped_still_yields(host, ann, ben):
    ann.claim(APP)
    ben.sync()
    ben.claim(APP, force=True, reason="urgent")
    for _ in range(3):
        host.now += 4 * DAY
        ben.claim(APP, lifetime=5 * DAY)
    assert not ann.claim(APP)
    assert holder_for_newcomer(host) == "ben"


def test_a_clone_whose_clock_is_off_says_so_and_takes_over_only_by_force(host, ann):
    fast = Peer(host, "fast", skew=3 * HOUR)
    ann.claim("docs")
    fast.sync()
    host.now += MINUTE
    ann.claim(APP)
    assert not fast.claim(APP)
    assert "ahead of" in fast.ledger.doubts(fast.now())[0]
    assert fast.claim(APP, force=True, reason="my clock is right")


def test_a_claim_dated_far_ahead_is_reported_and_not_enforced(host, ann):
    Peer(host, "fast", skew=30 * DAY).claim(APP)
    ann.sync()
    assert ann.holder(APP) is None
    assert "far in the future" in ann.ledger.doubts(ann.now())[0]


def test_a_rewind_brings_no_released_claim_back(host, ann, ben):
    ann.claim(APP)
    before = dict(host.refs)
    ann.release()
    ben.sync()
    host.refs = before
    assert ben.sync().restored == 1
    assert ben.holder(APP) is holder_for_newcomer(host) is None


def test_two_claims_confirmed_across_a_wipe_have_one_winner_everywhere(host, ann, ben):
    assert ann.claim(APP)
    host.refs.clear()
    assert ben.claim("docs")
    assert ben.claim(APP)
    ann.sync()
    assert ann.holder(APP) == holder_for_newcomer(host) == "ann"
    ben.sync()
    assert "You do not hold src/app.py" in ben.notices()
    assert [claim.text for claim in ben.view.claims.of_clone()] == ["docs"]


def test_a_tampered_record_is_reported_hides_no_other_and_is_repaired(host, ann, ben, cat):
    ann.claim(APP)
    ben.claim("docs")
    host.write({file_of(ann): host.files()[file_of(ann)].replace(b"app.py", b"api.py")})
    [problem] = cat.sync().problems
    assert "bad-signature" in problem
    assert [claim.text for claim in cat.view.claims.all()] == ["docs"]
    ben.sync()
    assert holder_for_newcomer(host) == "ann"


def test_newer_records_and_unknown_files_and_refs_are_carried_along(host, ann, ben):
    ann.claim(APP)
    ben.sync()
    newer = rewrite(host, ann, version=2)
    host.write({"later": b"x"})
    host.write({"later": b"x"}, "later/ref")
    assert ben.claim("docs")
    assert (host.files()[file_of(ann)], host.files()["later"]) == (newer, b"x")
    assert "later/ref" in host.refs
    assert "newer-version" in ben.view.problems()[0]


def test_an_unlisted_key_holds_nothing_and_its_record_is_carried_along(host, ann, ben):
    host.list_only(ben)
    ben.trust.refresh()
    ann.claim(APP)
    record = host.files()[file_of(ann)]
    assert ben.claim(APP)
    assert host.files()[file_of(ann)] == record
    assert holder_for_newcomer(host) == "ben"


def test_an_unlisted_key_takes_nothing_over(host, ann, ben):
    ann.claim(APP)
    ben.sync()
    ben.claim(APP, force=True, reason="mine")
    host.list_only(ann)
    assert holder_for_newcomer(host) == "ann"


def test_the_roster_is_refreshed_before_claiming_over_an_unlisted_key(host, ann, ben):
    host.list_only(ben)
    ben.trust.refresh()
    ann.claim(APP)
    ben.sync()
    host.list_only(ann, ben)
    ben.trust.reachable = False
    with pytest.raises(RemoteError):
        ben.claim(APP)
    assert [claim.confirmed_until for claim in ben.view.claims.of_clone()] == [0]
    ben.trust.reachable = True
    assert not ben.claim(APP)


def test_a_familiar_key_that_takes_another_persons_email_is_shown_as_new(host, ann, ben, cat):
    ben.claim("docs")
    cat.sync()
    host.now += 8 * DAY
    ann.claim(APP)
    cat.sync()
    host.now += MINUTE
    ben.identity.signer.email = ann.identity.signer.email
    ben.claim("notes")
    cat.sync()
    assert {c.person: c.new_key for c in cat.view.claims.all()} == {"ann": False, "ben": True}


def test_a_clone_whose_repository_id_lost_signs_its_records_again(host):
    host.repository = ""
    ann, ben = Peer(host, "ann"), Peer(host, "ben")
    ann.own_repository = "other"
    assert ann.claim(APP)
    assert not ben.claim(APP)
    host.repository = "shop"
    assert holder_for_newcomer(host) is None
    ann.trust.refresh()
    ann.sync()
    assert holder_for_newcomer(host) == "ann"


def test_dead_records_leave_the_remote_and_every_view(host, ann, ben, cat):
    ann.claim(APP)
    ben.sync()
    cat.sync()
    host.now += 5 * DAY
    ben.claim("docs")
    cat.sync()
    assert file_of(ann) not in host.files()
    assert [claim.text for claim in cat.view.claims.all()] == ["docs"]


def test_ten_thousand_past_claims_leave_a_small_record(host, ann):
    for claim in ann.stake("past.py") * 10_000:
        claim.id, claim.confirmed_until = f"{(int(claim.id, 16) + 1) % 16**12:012x}", 1
        ann.view.claims.end(claim, "released", ann.now())
    ann.release()
    assert len(json.loads(host.files()[file_of(ann)])["releases"]) == limits.RECENT


def test_the_work_of_a_look_up_does_not_grow_with_the_claims_in_view(ann, ben):
    def steps_of_a_look_up():
        steps = []
        ben.view.db._connection.set_progress_handler(lambda: steps.append(1), 1)
        assert ben.holder(APP) == "ann"
        ben.view.db._connection.set_progress_handler(None, 1)
        return len(steps)

    ann.claim(APP)
    ben.sync()
    among_one = steps_of_a_look_up()
    ann.claim(*(f"src/{number}.py" for number in range(2000)))
    ben.sync()
    assert steps_of_a_look_up() < 2 * among_one


def test_a_claim_on_a_branch_with_an_overlong_name_is_published(ann):
    assert ann.claim(APP, branch="topic/" * 60 + "x")


def test_a_record_that_peers_would_reject_for_its_size_is_not_pushed(host, ann, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 100)
    with pytest.raises(RefcoordError, match="too much"):
        ann.claim(APP)
    assert host.refs == {}


STEPS = st.tuples(
    st.integers(0, 2),
    st.sampled_from(["claim", "claim", "force", "release", "sync", "wipe", "wait"]),
    st.sampled_from([APP, "src", "src/a*", "docs"]),
)


@settings(max_examples=60)
@given(st.lists(STEPS, min_size=8, max_size=20), st.sampled_from([0, MINUTE, 3 * HOUR, -DAY]))
def test_clones_that_have_synced_never_hold_overlapping_claims(steps, skew):
    host = Host()
    peers = [Peer(host, "ann"), Peer(host, "ben"), Peer(host, "cat", skew)]
    for index, action, path in steps:
        host.now += 40 * MINUTE if action == "wait" else 1
        if action in ("claim", "force"):
            with suppress(ClaimConflictError):
                peers[index].claim(path, force=action == "force")
        elif action == "wipe":
            host.refs.clear()
        elif action != "wait":
            getattr(peers[index], action)()
    for peer in peers * 3:
        peer.sync()
    held = [(p, c.target) for p in peers for c in p.view.claims.of_clone() if c.deadline > p.now()]
    assert not [(a, b) for p, a in held for q, b in held if p is not q and overlap(a, b)]
