"""Who signs for a clone, and the id that it signs under (spec S4, S7)."""

import os
import socket
from dataclasses import dataclass

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from refcoord.rules import limits
from refcoord.rules.protocol.records import Signer, key_prefix
from refcoord.rules.protocol.sshsig import public_key_line
from refcoord.rules.text import plain
from refcoord.storage.repository.git_config import GitConfig
from refcoord.storage.system.files import read_bytes, replace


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
