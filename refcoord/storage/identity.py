"""Who signs for a clone, and the id that it signs under (spec S4, S7)."""

import os
from dataclasses import dataclass

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from refcoord.rules import limits
from refcoord.rules.records import Signer, key_prefix
from refcoord.rules.sshsig import public_key_line
from refcoord.rules.text import plain
from refcoord.storage.files import read_bytes
from refcoord.storage.git_config import GitConfig


@dataclass(frozen=True)
class Identity:
    clone: str
    signer: Signer
    key: Ed25519PrivateKey


def signer_for(config: GitConfig, key: Ed25519PrivateKey) -> Signer:
    name, email = (plain(text, limits.NAME_CHARS) for text in config.author())
    return Signer(name, email, public_key_line(key.public_key()))


def read_clone_id(path: str) -> str:
    """The id in the file, or "" if there is none or the file is a copy of another clone's."""
    clone, _, inode = (read_bytes(path) or b"").decode(errors="replace").partition(" ")
    return clone if clone and inode.strip() == str(os.stat(path).st_ino) else ""


def write_clone_id(path: str, signer: Signer) -> str:
    clone = key_prefix(signer.key) + os.urandom(6).hex()
    with open(path, "w", encoding="ascii") as file:
        file.write(f"{clone} {os.fstat(file.fileno()).st_ino}\n")
    return clone
