"""Putting on a scratch remote what no refcoord would write."""

import hashlib
import json
import sys
import time
import tomllib
import zlib

from refcoord.protocol import records, sshsig
from tests.support.simulation import identity_of

FILE, LINK, FOLDER, SUBMODULE = b"100644", b"120000", b"40000", b"160000"
MEMORY_KIB, CPU_SECONDS = 300 << 10, 120

# The limits apply to the command and to each git that it starts.
_CAPPED = f'ulimit -d {MEMORY_KIB} && ulimit -t {CPU_SECONDS} && exec refcoord "$@"'


def capped(checkout, *args, **options):
    """Run refcoord with limited memory and CPU time, where the system can limit them."""
    if sys.platform != "linux":
        return checkout.refcoord(*args, **options)
    return checkout.run("sh", "-c", _CAPPED, "sh", *args, **options)


def skipped(checkout):
    """The rejection of each record that the clone has skipped, by its name or else its ref."""
    rows = checkout.sql("SELECT ref, name, problem FROM slots WHERE problem != ''")
    return {name or ref: problem.partition(":")[0] for ref, name, problem in rows}


def claim_entry(text, number=0, **fields):
    now = int(time.time())
    entry = {"session": "s", "session_kind": "named", "id": f"{number:012x}", "counter": 1}
    times = {"created": now, "renewed": now, "expires": now + 3600}
    return entry | times | {"kind": "glob" if "*" in text else "folder", "text": text} | fields


class Forger:
    """Writes raw objects and refs, so that git's own checks do not get in the way."""

    def __init__(self, world, checkout):
        self.server = world.server()
        self.repository = tomllib.loads(checkout.read(".refcoord/config.toml"))["repository"]
        # The server runs under the client's limits here, so it must stream large blobs too.
        self.server.git("config", "core.bigFileThreshold", "8m")

    def record(self, name, number=0, *, edit=bytes, **fields):
        """The two files of a validly signed record. `edit` changes the body before signing."""
        identity = identity_of(name) if isinstance(name, str) else name
        clone = fields.pop("clone", f"{identity.clone[:20]}{number:012x}")
        header = {"kind": "claims", "version": records.VERSION, "repository": self.repository}
        signer = {
            "name": identity.signer.name,
            "email": "m@example.com",
            "key": identity.signer.key,
        }
        header |= {"clone": clone, "signer": signer, "sequence": 1, "issued": int(time.time())}
        body = edit(json.dumps(header | fields).encode())
        return {f"{clone}.json": body, f"{clone}.json.sig": sshsig.sign(identity.key, body)}

    def object(self, kind, *chunks):
        digest, packer, packed = hashlib.sha1(), zlib.compressobj(1), []
        for chunk in (f"{kind} {sum(map(len, chunks))}\0".encode(), *chunks):
            digest.update(chunk)
            packed.append(packer.compress(chunk))
        name = digest.hexdigest()
        if not (self.server.path / (file := f"objects/{name[:2]}/{name[2:]}")).exists():
            self.server.write(file, b"".join(packed) + packer.flush())
        return name

    def tree(self, files):
        """Each file is its content, or a mode and an object."""
        entries = []
        for name, file in sorted(files.items()):
            mode, target = (FILE, self.object("blob", file)) if isinstance(file, bytes) else file
            raw_name = name.encode(errors="surrogateescape")
            entries.append(mode + b" " + raw_name + b"\0" + bytes.fromhex(target))
        return self.object("tree", b"".join(entries))

    def commit(self, files, message="depth 0"):
        who = "M <m@example.com> 1 +0000"
        text = f"tree {self.tree(files)}\nauthor {who}\ncommitter {who}\n\n{message}\n"
        return self.object("commit", text.encode())

    def files(self, ref="claims"):
        listing = self.server.git("ls-tree", "-z", f"refs/coord/{ref}", code=None).out
        entries = (entry.split(maxsplit=3) for entry in listing.split("\0")[:-1])
        return {name: (mode.lstrip("0").encode(), target) for mode, _, target, name in entries}

    def add(self, files):
        self.point({"claims": self.commit(self.files() | files)})

    def point(self, refs):
        for ref, target in refs.items():
            self.server.write(f"refs/coord/{ref}", target + "\n")

    def wipe(self):
        deletions = self.server.git("for-each-ref", "--format=delete %(refname)", "refs/coord").out
        self.server.git("update-ref", "--stdin", stdin=deletions)


def clone_of(files):
    return min(files).removesuffix(".json")
