"""The key that signs for a clone, and the id that it publishes under (spec S4, S6, S7)."""

import os
import socket
from dataclasses import dataclass

import msgspec
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from refcoord.claims.settle import takeover_of
from refcoord.clone.clone import ID, Clone
from refcoord.core import limits
from refcoord.core.errors import RefcoordError
from refcoord.core.model import HERE
from refcoord.core.text import plain
from refcoord.git.config import GitConfig
from refcoord.protocol import records
from refcoord.protocol.records import Signer, key_prefix
from refcoord.protocol.sshsig import public_key_line
from refcoord.system.files import read_bytes, replace, write_atomically
from refcoord.system.locks import FileLock
from refcoord.system.paths import account_path
from refcoord.view import projection
from refcoord.view.records import Ledger


@dataclass(frozen=True)
class Identity:
    clone: str
    signer: Signer
    key: Ed25519PrivateKey


def signer_for(config: GitConfig, key: Ed25519PrivateKey) -> Signer:
    name, email = (plain(text, limits.NAME_CHARS) for text in config.author())
    return Signer(name, email, public_key_line(key.public_key()))


class Binding(msgspec.Struct):
    """The id file: an id, and what ties it to one copy of the clone. It is never published."""

    clone: str
    inode: int
    host: str
    path: bytes


def read_clone_id(path: str) -> str:
    """The id in the file, or "" if there is none or the file is a copy of another clone's."""
    bound = _binding_in(path)
    if bound is None:
        return ""
    # A move to another disk is a copy whose original is gone.
    original = _binding_in(os.fsdecode(bound.path))
    is_moved = bound.host == socket.gethostname() and not (
        original and original.clone == bound.clone
    )
    if bound.inode != os.stat(path).st_ino and not is_moved:
        return ""
    if os.fsdecode(bound.path) != path:
        _bind(path, bound.clone)
    return bound.clone


def write_clone_id(path: str, signer: Signer) -> str:
    return _bind(path, key_prefix(signer.key) + os.urandom(6).hex())


def account_key() -> Ed25519PrivateKey:
    """Load this account's signing key, and make it on first use."""
    path = account_path("key")
    try:
        key = serialization.load_ssh_private_key(read_bytes(path) or _generate(path), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise RefcoordError(
            f"{path} is not an Ed25519 key without a passphrase. Move it away to get a new one."
        )
    return key


def identify(clone: Clone, config: GitConfig, now: float) -> Identity:
    key = account_key()
    signer = signer_for(config, key)
    path = clone.tree.state_path(ID)
    with FileLock(path + ".lock", timeout=10), clone.db:
        old_id = clone_id = read_clone_id(path)
        if not old_id.startswith(key_prefix(signer.key)):
            clone_id = write_clone_id(path, signer)
        if clone.state.clone_id not in ("", clone_id):
            _disown_old_records(clone, clone_id, key_was_lost=bool(old_id), now=now)
        if clone.state.clone_id != clone_id:
            clone.state.clone_id = clone_id
            clone.state.read_only = ""
        if clone_id != old_id or clone.state.signs_since is None:
            clone.state.signs_since = now if clone_id == old_id else 0
        Ledger(clone.db).note_signer(HERE, signer, now)
    return Identity(clone_id, signer, key)


def give_up_id(clone: Clone) -> None:
    """Leave the id to its other user. From here on this clone counts as the copy."""
    write_atomically(clone.tree.state_path(ID), b"")


def _binding_in(path: str) -> Binding | None:
    try:
        return msgspec.json.decode(read_bytes(path) or b"", type=Binding)
    except (msgspec.DecodeError, UnicodeDecodeError, OSError):
        return None


def _bind(path: str, clone: str) -> str:
    # A rename keeps the inode, and a full disk or a kill then cannot cost the old id.
    with open(path + ".new", "wb") as file:
        inode = os.fstat(file.fileno()).st_ino
        file.write(
            msgspec.json.encode(Binding(clone, inode, socket.gethostname(), os.fsencode(path)))
        )
    replace(path + ".new", path)
    return clone


def _generate(path: str) -> bytes:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with FileLock(path + ".lock", timeout=10):
        if existing := read_bytes(path):
            return existing
        # Some people keep their whole configuration folder in git.
        write_atomically(account_path(".gitignore"), b"*\n")
        encoded = Ed25519PrivateKey.generate().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.OpenSSH,
            serialization.NoEncryption(),
        )
        write_atomically(path, encoded, mode=0o600)
        return encoded


def _disown_old_records(clone: Clone, new_id: str, *, key_was_lost: bool, now: float) -> None:
    """Treat the records under the old id as another clone's from now on.

    A copy leaves the claims to the original. After a lost key they are still this clone's, and it
    takes them over from its former self.
    """
    ledger = Ledger(clone.db)
    published = [claim for claim in clone.claims.of_clone() if claim.confirmed_until]
    clone.claims.disown_published()
    if key_was_lost:
        for claim in published:
            claim.confirmed_until = 0
        clone.claims.put(published)
    for held in ledger.held():
        # Its old presence is left out: the same sessions would stand in their own way.
        if held.kind == records.CLAIMS and (record := ledger.record(held.kind, held.clone)):
            document = records.decode(record.body)
            ledger.note_signer(held.clone, document.signer, now)
            projection.project(clone, document, new_id, now)
    if key_was_lost:
        # All that the old record lists, or a claim released since would stand until it expires.
        former = clone.claims.of_clone(clone.state.clone_id)
        clone.claims.put_endings([takeover_of(c, c, "forced", "new key", now) for c in former])
