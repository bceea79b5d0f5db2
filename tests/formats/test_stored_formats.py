"""What each released format version stored still opens whole."""

import json
import sys
import tarfile

import pytest

from tests.formats.capture import ARCHIVES, CONVERSATION, TODAYS, give_key
from tests.support.world import Checkout

# The archive does not age: every command runs a minute after it was made.
BACK_THEN = """import sys, time
clock, shift = time.time, time.time() - float(sys.argv.pop(1)) - 60
time.time = lambda: clock() - shift
from refcoord.__main__ import main
main()"""


class Unpacked(Checkout):
    def refcoord(self, *args, **options):
        captured = (self.path.parent / "captured").read_text()
        env = {"CLAUDE_CODE_SESSION_ID": CONVERSATION, "GIT_COMMITTER_DATE": f"@{captured} +0000"}
        return self.run(sys.executable, "-c", BACK_THEN, captured, *args, env=env, **options)


@pytest.fixture(params=sorted(ARCHIVES.glob("*.tar.xz")), ids=lambda archive: archive.name)
def stored(request, world):
    with tarfile.open(request.param) as archive:
        archive.extractall(world.root, filter="data")
    give_key(world.machine("Alice"))
    alice = Unpacked(world.machine("Alice"), world.root / "alice")
    # Unpacking must not pass for copying.
    file = alice.path / ".git/refcoord/id"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"inode": file.stat().st_ino}))
    return alice


def claims(checkout, *options):
    reply = checkout.refcoord("list", "--json", *options).json
    assert not any("rebuilt" in note or "kipped" in note for note in reply["notes"])
    return {claim["path"]: (claim["holder"], claim["state"]) for claim in reply["claims"]}


BOBS = dict.fromkeys(["src/auth.py", "lib/**/*.py", "F-004"], ("Bob", "claimed"))
ALL = BOBS | {"docs": ("Alice", "claimed")}


def test_todays_formats_have_an_archive():
    assert (ARCHIVES / TODAYS).exists()


def test_the_view_opens_and_its_clone_carries_on(stored):
    assert claims(stored, "--cached") == claims(stored) == ALL
    assert "old.txt" in stored.refcoord("log").out
    assert "a message" in stored.refcoord("messages").out
    stored.refcoord("release", "docs")
    assert claims(stored) == BOBS


def test_owners_rescue_copies_and_fragments_open(stored):
    assert "+uncommitted" in stored.refcoord("diff").out
    stored.refcoord("rescue")
    assert stored.read("src/app.py") == "lost\n"
    stored.refcoord("inbox", "merge")
    assert {"- from Alice", "- from Bob"} <= set(stored.read("README.md").splitlines())


def test_a_new_clone_reads_the_refs(world, stored):
    clone = world.clone("Carol", init=False)
    assert claims(Unpacked(clone.machine, clone.path)) == ALL
