"""This account's signing key (spec S6)."""

import os

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from refcoord.errors import RefcoordError
from refcoord.storage.state.account import account_path
from refcoord.storage.system.files import read_bytes, write_atomically
from refcoord.storage.system.locks import FileLock


def account_key() -> Ed25519PrivateKey:
    """The key, made on first use."""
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


def _generate(path: str) -> bytes:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with FileLock(path + ".lock", patience=10):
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
