"""More records, refs and bytes than any team brings, under a cap on memory and CPU time."""

import pytest

from refcoord.core import limits
from refcoord.protocol.quotas import Seats
from refcoord.protocol.records import BadRecordError
from refcoord.protocol.roster import parse_roster, roster_line
from tests.support.forgery import FILE, Forger, capped, claim_entry, clone_of, skipped
from tests.support.simulation import Host, Peer, identity_of

APP = "src/app.py"


@pytest.fixture
def forger(world, alice):
    alice.refcoord("claim", APP)
    return Forger(world, alice)


def count(checkout, code):
    return [*skipped(checkout).values()].count(code)


def test_junk_that_sorts_first_pushes_no_record_out(forger, bob):
    junk, many = (FILE, forger.object("blob", b"junk")), limits.CLONES + 1
    forger.add({f"{n:032}{end}": junk for n in range(many) for end in (".json", ".json.sig")})
    answer = capped(bob, "who", APP, code=3)
    assert "Alice" in answer.text
    assert len(answer.text) < 3000
    assert count(bob, "bad-signature") == many
    capped(bob, "claim", "docs")


def test_one_key_cannot_fill_the_view(forger, bob):
    flood = (forger.record("flood", n) for n in range(limits.CLONES_PER_KEY + 3))
    forger.add({name: file for record in flood for name, file in record.items()})
    assert "Alice" in capped(bob, "who", APP, code=3).text
    assert count(bob, "too-many") == 3


def test_a_full_view_still_has_room_for_its_own_clone_and_listed_keys():
    own, listed, stranger = map(identity_of, ["own", "listed", "stranger"])
    held = {f"{n:020}{0:012}" for n in range(limits.CLONES)}
    seats = Seats(own.clone, held, (), parse_roster(roster_line("*", listed.signer.key)))
    order = [own.clone, min(held), listed.clone, stranger.clone]
    assert [*map(seats.rank, order)] == [0, 1, 2, 3]
    for clone in order[:-1]:
        seats.take(clone)
    with pytest.raises(BadRecordError, match="too-many"):
        seats.take(stranger.clone)


def test_presence_refs_past_the_limit_wait_for_the_next_sync(forger, alice, bob):
    alice.agent().write("docs/guide.md")
    alice.refcoord("sync")
    junk = forger.commit({"a": b""})
    lines = "".join(f"{junk} refs/coord/presence/{n:032}\n" for n in range(limits.CLONES + 2))
    forger.server.write("packed-refs", lines)
    assert "docs/guide.md" in capped(bob, "who").text
    assert count(bob, "postponed") == 3
    capped(bob, "sync")
    assert count(bob, "not-a-record") == len(skipped(bob)) == limits.CLONES + 2


def test_a_sync_reads_a_bounded_number_of_bytes_and_the_next_one_goes_on(forger, bob):
    large, many = (FILE, forger.object("blob", bytes(limits.RECORD_BYTES))), 1000
    forger.add({f"{n:032}.json": large for n in range(many)})
    forger.add({f"{n:032}.json.sig": b"" for n in range(many)})
    each_sync = limits.SYNC_BYTES // limits.RECORD_BYTES
    for syncs in (1, 2):
        assert "Alice" in capped(bob, "who", APP, code=3).text
        assert count(bob, "postponed") == many - syncs * each_sync
    capped(bob, "claim", "docs")


def test_a_postponed_record_is_not_overwritten_with_an_older_one(monkeypatch):
    host = Host()
    ann, ben = Peer(host, "ann"), Peer(host, "ben")
    ann.claim("a")
    ben.sync()
    ann.claim("b")
    newest = host.files()
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SYNC_BYTES", 0)
        assert ben.claim("c")
    assert host.files().items() >= newest.items()
    ben.sync()
    assert ben.holder("b") == "ann"


def test_a_record_is_read_up_to_each_limit_and_refused_past_it(forger, bob):
    edit = {"session": "s", "session_kind": "named", "path": "a", "state": "released", "at": 1}
    sections = [
        (
            limits.CLAIMS_PER_CLONE,
            lambda n: {"claims": [claim_entry(f"z{i}", i) for i in range(n)]},
        ),
        (limits.EDITS_PER_CLONE, lambda n: {"edits": [edit] * n}),
        (limits.PATH_CHARS, lambda n: {"claims": [claim_entry("y" * n)]}),
        (limits.GLOB_CHARS, lambda n: {"claims": [claim_entry("x" * (n - 1) + "*")]}),
        (limits.REASON_CHARS, lambda n: {"claims": [claim_entry("w", reason="r" * n)]}),
        (limits.NAME_CHARS, lambda n: {"claims": [claim_entry("v", branch="b" * n)]}),
        (limits.SESSION_CHARS, lambda n: {"claims": [claim_entry("u", session="s" * n)]}),
        (limits.LONGEST_CLAIM, lambda n: {"claims": [claim_entry("t", renewed=0, expires=n)]}),
    ]
    files, refused = {}, {}
    for number, (most, section) in enumerate(sections):
        past = forger.record("past", number, **section(most + 1))
        files |= forger.record("within", number, **section(most)) | past
        refused[clone_of(past)] = "malformed"
    forger.add(files)
    capped(bob, "claim", "docs")
    assert skipped(bob) == refused
