"""Whatever someone who can push leaves on the remote is skipped and reported, and stops nobody."""

import sys
import time

import pytest
from cryptography.hazmat.primitives.serialization import load_ssh_private_key

from refcoord.core import limits
from refcoord.protocol import records, sshsig
from refcoord.sync.identity import Identity
from tests.support.forgery import (
    FILE,
    FOLDER,
    LINK,
    MEMORY_KIB,
    SUBMODULE,
    Forger,
    capped,
    claim_entry,
    clone_of,
    skipped,
)

APP = "src/app.py"
LARGEST = limits.LARGEST_NUMBER


@pytest.fixture
def forger(world, alice):
    alice.refcoord("claim", APP)
    return Forger(world, alice)


def assert_the_team_works(alice, bob):
    """Bob sees Alice's claim, and his own claim, push and release reach her."""
    assert "Alice" in capped(bob, "claim", APP, code=3).text
    capped(bob, "claim", "docs")
    assert "Bob" in capped(alice, "who", "docs/guide.md", code=3).text
    bob.commit({"docs/guide.md": "better\n"})
    bob.git("push")
    capped(bob, "release", "docs")
    capped(alice, "claim", "docs")


def clone_id(forger):
    return clone_of(forger.files())


def identity_in(checkout, forger):
    key = load_ssh_private_key(next(checkout.machine.home.rglob("key")).read_bytes(), None)
    signer = records.Signer("Alice", "", sshsig.public_key_line(key.public_key()))
    return Identity(clone_id(forger), signer, key)


def test_each_kind_of_bad_record_is_named_and_hides_nothing(forger, alice, bob):
    def record(name, **fields):
        return forger.record(name, **{"claims": [claim_entry("**")]} | fields)

    def renamed(files, clone):
        return {clone + name[32:]: content for name, content in files.items()}

    def nested(body):
        return body[:-1] + b',"later":' + b"[" * 1_000_000 + b"]" * 1_000_000 + b"}"

    forged, copied, unsigned, padded = map(record, ["forged", "copied", "unsigned", "padded"])
    forged[min(forged)] += b" "
    padded[max(padded)] += b"\n" * limits.SIGNATURE_BYTES
    cases = [
        ("bad-signature", forged),
        ("wrong-key", record("thief", clone=clone_id(forger)[:20] + "f" * 12)),
        ("misplaced", renamed(copied, clone_of(copied)[:20] + "f" * 12)),
        ("misplaced", record("present", kind="presence")),
        ("other-repository", record("stranger", repository="another")),
        ("newer-version", record("newer", version=2)),
        ("bad-sequence", record("last", sequence=LARGEST)),
        ("malformed", record("beyond", sequence=10**400)),
        ("malformed", record("nested", edit=nested)),
        ("malformed", record("binary", edit=lambda body: b"\xff" + body)),
        ("malformed", record("eternal", claims=[claim_entry("**", expires=LARGEST)])),
        ("malformed", record("escaping", claims=[claim_entry("../up")])),
        ("too-large", record("large", later="x" * limits.RECORD_BYTES)),
        ("too-large", padded),
        ("not-a-record", {min(unsigned): unsigned[min(unsigned)]}),
    ]
    forger.add({name: file for _, files in cases for name, file in files.items()})
    claims_as_presence = record("absent")
    forger.point({f"presence/{clone_of(claims_as_presence)}": forger.commit(claims_as_presence)})

    assert "was skipped" in capped(bob, "sync").text
    cases.append(("misplaced", claims_as_presence))
    assert skipped(bob) == {clone_of(files): code for code, files in cases}
    assert_the_team_works(alice, bob)


def test_a_replayed_record_brings_no_claim_back_and_is_replaced(world, forger, alice, bob):
    old = forger.files()
    alice.refcoord("release", APP)
    bob.refcoord("sync")
    forger.add(old)
    bob.refcoord("claim", APP)
    assert forger.files().items().isdisjoint(old.items())
    assert "Bob" in world.clone("Cat").refcoord("who", APP, code=3).text


def test_odd_tree_entries_are_skipped(forger, alice, bob):
    blob = forger.object("blob", b"{}")
    odd = {
        "1" * 32: (SUBMODULE, "1" * 40),
        "2" * 32: (FOLDER, forger.tree({"a": b""})),
        "3" * 32: (LINK, blob),
        "\x1b[2J\n": (FILE, blob),
        "\udcff": (FILE, blob),
        "../up": (FILE, blob),
    }
    forger.add({name + end: odd[name] for name in odd for end in (".json", ".json.sig")})
    forger.add({".git": b"", "x" * 5000: b""})
    assert "\x1b" not in capped(bob, "sync").text
    assert [*skipped(bob).values()] == ["not-a-record"] * len(odd)
    assert_the_team_works(alice, bob)


def test_refs_to_anything_but_our_commits_are_skipped_and_replaced(forger, alice, bob):
    code = forger.server.head("main")
    tag = f"object {code}\ntype commit\ntag t\ntagger M <m@example.com> 1 +0000\n\n"
    headless = f"tree {forger.tree({})}\nauthor nobody\n\n"
    crowded = {f"{n:0200}": (FILE, forger.object("blob", b"")) for n in range(10_000)}
    targets = [
        ("not-a-record", forger.object("blob", b"hello")),
        ("not-a-record", forger.tree({"a": b""})),
        ("not-a-record", forger.object("tag", tag.encode())),
        ("not-a-record", forger.object("commit", headless.encode())),
        ("not-a-record", code),
        ("too-large", forger.commit({}, message="x" * limits.COMMIT_BYTES)),
        ("too-large", forger.commit(crowded)),
    ]
    forger.point({f"presence/{n:032}": target for n, (_, target) in enumerate(targets)})
    capped(bob, "sync")
    assert skipped(bob) == {f"{n:032}": code for n, (code, _) in enumerate(targets)}
    ours = forger.files()
    for _, target in targets:
        forger.point({"claims": target})
        capped(bob, "sync")
        assert forger.files().items() >= ours.items()
    assert_the_team_works(alice, bob)


@pytest.mark.parametrize("name", ["presence", "claims/x", "presence/{clone}/x", "claims/\udcff"])
def test_a_ref_that_takes_the_place_of_ours_is_reported_and_removed(forger, alice, bob, name):
    if not name.isascii() and sys.platform != "linux":
        pytest.skip("this file system takes only Unicode names")
    name = name.format(clone=clone_id(forger))
    forger.wipe()
    forger.point({name: forger.server.head("main")})
    assert "not-a-record" in bob.refcoord("who").text
    alice.agent().write(APP)
    alice.refcoord("sync")
    assert forger.files(f"presence/{clone_id(forger)}")
    assert_the_team_works(alice, bob)
    assert not skipped(bob)


def test_a_blob_larger_than_memory_is_refused_unread_and_left_behind(forger, bob):
    huge = forger.object("blob", *[bytes(1 << 20)] * ((MEMORY_KIB >> 10) + 1))
    files = {f"{'0' * 32}.json": (FILE, huge), f"{'0' * 32}.json.sig": b""}
    forger.point({"claims": forger.commit(forger.files() | files, message="no depth")})
    assert "too-large" in capped(bob, "who", APP, code=3).text
    capped(bob, "claim", "docs")
    assert min(files) not in forger.files()


def test_a_record_from_the_far_future_holds_nothing_and_is_pruned(forger, alice, bob):
    then = int(time.time()) + 1000 * limits.DAY
    claim = claim_entry("**", renewed=then, expires=then + 60)
    future = forger.record("future", issued=then, claims=[claim])
    forger.add(future)
    assert "far in the future" in capped(bob, "sync").text
    assert_the_team_works(alice, bob)
    bob.refcoord("prune")
    alice.refcoord("sync")
    assert min(future) not in forger.files()


def test_the_largest_times_break_no_listing(forger, bob):
    who = {"session": "s", "session_kind": "agent", "at": LARGEST}
    ending = claim_entry("lib", created=LARGEST) | who | {"claim": "0" * 12, "cause": "released"}
    claims = forger.record(
        "late",
        claims=[claim_entry("lib", 1, created=LARGEST)],
        releases=[ending | {"keep_until": LARGEST}],
    )
    presence = forger.record(
        "late",
        kind="presence",
        sessions=[who | {"started": LARGEST, "seen": LARGEST}],
        edits=[who | {"path": "docs/guide.md", "state": "open"}],
    )
    forger.add(claims)
    forger.point({f"presence/{clone_of(presence)}": forger.commit(presence)})
    for command in ("who", "list", "log", "peers"):
        assert "late" in bob.refcoord(command).text
        assert "late" in bob.refcoord(command, "--json").out


def test_the_largest_counter_saturates_nobodys(forger, bob):
    forger.add(forger.record("counted", claims=[claim_entry("lib", counter=LARGEST)]))
    bob.refcoord("sync")
    bob.refcoord("claim", "a")
    bob.refcoord("claim", "b")
    assert bob.sql("SELECT counter FROM claims WHERE clone = '' ORDER BY text") == [(2,), (3,)]


@pytest.mark.parametrize("is_accepted", [True, False])
def test_a_huge_sequence_under_our_own_id_does_not_silence_us(forger, alice, bob, is_accepted):
    identity = identity_in(alice, forger)
    sequence = records.highest_sequence(time.time()) if is_accepted else LARGEST
    forger.add(forger.record(identity, clone=identity.clone, sequence=sequence))
    bob.refcoord("who")
    assert bool(skipped(bob)) != is_accepted
    capped(alice, "claim", "lib")
    assert "Alice" in capped(bob, "claim", "lib", code=3).text


def test_globs_made_to_backtrack_are_matched_in_time(forger, bob):
    half = limits.GLOB_CHARS // 2 - 1
    globs = ["*a" * half + "b", "*?" * half + "b", "**/a/" * (half // 3) + "b.c", "*" * half + "b"]
    forger.add(forger.record("slow", claims=[*map(claim_entry, globs, range(len(globs)))]))
    capped(bob, "claim", "a" * 250 + ".c", "a/" * 200 + "a.c", "*a" * half + ".c")
    assert "slow" in capped(bob, "claim", "a" * 250 + "b", code=3).text
