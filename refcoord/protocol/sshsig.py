"""OpenSSH's SSHSIG signatures, for Ed25519 keys in the namespace `refcoord` (spec S1-S3)."""

import binascii
from base64 import b64decode, b64encode
from hashlib import sha512

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

NAMESPACE = "refcoord"
KEY_TYPE = "ssh-ed25519"

_MAGIC = b"SSHSIG"
_BEGIN, _END = b"-----BEGIN SSH SIGNATURE-----", b"-----END SSH SIGNATURE-----"
_COLUMNS = 70
_KEY_BYTES, _SIGNATURE_BYTES = 32, 64


def public_key_line(key: Ed25519PublicKey) -> str:
    """The key as `authorized_keys` and rosters spell it."""
    return f"{KEY_TYPE} {b64encode(_key_blob(key.public_bytes_raw())).decode()}"


def sign(key: Ed25519PrivateKey, message: bytes) -> bytes:
    envelope = _envelope(key.public_key().public_bytes_raw(), key.sign(_signed_data(message)))
    text = b64encode(envelope)
    lines = [text[start : start + _COLUMNS] for start in range(0, len(text), _COLUMNS)]
    return b"\n".join([_BEGIN, *lines, _END, b""])


def signer_of(message: bytes, signature: bytes) -> str | None:
    """The public key that signed the message, or None if the signature is not good."""
    armoured = signature.rstrip()
    if not (armoured.startswith(_BEGIN) and armoured.endswith(_END)):
        return None
    text = b"".join(armoured[len(_BEGIN) : -len(_END)].split())
    try:
        envelope = b64decode(text, validate=True)
        # Every field has a fixed size, so rebuilding the envelope checks all of its framing.
        key_end = len(_head(bytes(_KEY_BYTES)))
        raw_key = envelope[key_end - _KEY_BYTES : key_end]
        raw = envelope[-_SIGNATURE_BYTES:]
        if envelope != _envelope(raw_key, raw):
            return None
        key = Ed25519PublicKey.from_public_bytes(raw_key)
        key.verify(raw, _signed_data(message))
    except (binascii.Error, ValueError, InvalidSignature):
        return None
    return public_key_line(key)


def _strings(*values: bytes) -> bytes:
    return b"".join(len(value).to_bytes(4) + value for value in values)


def _key_blob(raw_key: bytes) -> bytes:
    return _strings(KEY_TYPE.encode(), raw_key)


def _head(raw_key: bytes) -> bytes:
    return _MAGIC + (1).to_bytes(4) + _strings(_key_blob(raw_key))


def _context() -> bytes:
    return _strings(NAMESPACE.encode(), b"", b"sha512")


def _signed_data(message: bytes) -> bytes:
    return _MAGIC + _context() + _strings(sha512(message).digest())


def _envelope(raw_key: bytes, raw_signature: bytes) -> bytes:
    return _head(raw_key) + _context() + _strings(_strings(KEY_TYPE.encode(), raw_signature))
