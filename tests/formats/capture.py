"""Stores what this release writes, for every later one to open: `python -m tests.formats.capture`.

Run it once for each new format version. An archive is never made again.
"""

import json
import shutil
import tarfile
import tempfile
import time
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from refcoord.lines import journal
from refcoord.protocol import records
from refcoord.view import database
from tests.support.simulation import key_of
from tests.support.world import Agent, Checkout, World

ARCHIVES = Path(__file__).parents[1] / "fixtures" / "formats"
TODAYS = f"records-{records.VERSION}-view-{database.VERSION}-journal-{journal.VERSION}.tar.xz"
CONVERSATION = "00000000-0000-4000-8000-000000000001"


def give_key(machine):
    key = key_of(machine.name).private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
    Checkout(machine, machine.home).write(".config/refcoord/key", key)


def use_every_feature(world):
    for name in ("Alice", "Bob"):
        give_key(world.machine(name))
    alice = world.found("Alice", config='[paths]\nfree = ["**/*.lock"]\n')
    bob = world.clone("Bob")
    bob.refcoord("claim", "src/auth.py", "lib/**/*.py", "--feature", "F-004", "-m", "tokens")
    bob.refcoord("inbox", "add", "README.md", stdin="@@ section: Shop\n- from Bob\n")
    bob.git("switch", "-c", "tokens")
    bob.commit({"src/auth.py": "auth = 2\n"})
    bob.git("push", "origin", "tokens")
    bob.commit({"src/auth.py": "auth = 3\n"})
    agent = Agent(alice)
    agent.id = CONVERSATION
    agent.start()
    agent.refcoord("claim", "docs", "old.txt")
    agent.refcoord("release", "old.txt")
    agent.refcoord("inbox", "add", "README.md", stdin="@@ section: Shop\n- from Alice\n")
    agent.write("docs/guide.md", "guide\nuncommitted\n")
    agent.write("src/app.py", "lost\n")
    alice.git("restore", "src/app.py")
    agent.refcoord("sync")
    bob.refcoord("send", "all", "info", "a message")
    alice.refcoord("sync")
    alice.git("remote", "set-url", "origin", "../remote.git")
    shutil.rmtree(alice.path / ".git/logs")
    alice.sql("UPDATE trees SET root = ?, stamp = ?", b"", "")  # they name the scratch folder
    alice.sql("VACUUM")


def without_samples(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return None if entry.name.endswith(".sample") else entry


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="refcoord-") as scratch:
        world = World(Path(scratch).resolve())
        use_every_feature(world)
        (world.root / "captured").write_text(str(int(time.time())))
        bind = world.root / "alice/.git/refcoord/id"
        bind.write_text(json.dumps(json.loads(bind.read_text()) | {"host": ""}))
        ARCHIVES.mkdir(exist_ok=True)
        with tarfile.open(ARCHIVES / TODAYS, "x:xz") as archive:
            for part in ("captured", "alice", "remote.git"):
                archive.add(world.root / part, part, filter=without_samples)
