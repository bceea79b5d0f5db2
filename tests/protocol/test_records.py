import json
import shutil
import subprocess

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from hypothesis import given
from hypothesis import strategies as st

from refcoord.protocol import records, sshsig
from refcoord.protocol.records import CLAIMS, BadRecordError, ClaimsDocument, Record
from refcoord.protocol.roster import roster_line
from tests.support.simulation import identity_of

ANN = identity_of("ann")
DOCUMENT = ClaimsDocument(
    version=1, repository="shop", clone=ANN.clone, signer=ANN.signer, sequence=1, issued=1
)
RECORD = records.seal(DOCUMENT, ANN.key)
JSON = st.recursive(st.none() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3)
needs_ssh_keygen = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")


def verify(record):
    return records.verify(record, CLAIMS, ANN.clone, "shop")


def signed(**fields):
    body = json.dumps(json.loads(RECORD.body) | fields).encode()
    return Record(body, sshsig.sign(ANN.key, body))


def ssh_keygen(*args):
    command = ["ssh-keygen", "-n", "refcoord", "-Y", *args]
    return subprocess.run(command, input=RECORD.body, capture_output=True, check=True).stdout


@given(st.integers(0, len(RECORD.body) - 1), st.integers(1, 255))
def test_any_changed_byte_spoils_the_signature(place, bits):
    body = bytearray(RECORD.body)
    body[place] ^= bits
    with pytest.raises(BadRecordError, match="bad-signature"):
        verify(Record(bytes(body), RECORD.signature))


@given(st.integers(0, len(RECORD.signature) - 2))
def test_a_cut_signature_is_rejected(length):
    with pytest.raises(BadRecordError, match="bad-signature"):
        verify(Record(RECORD.body, RECORD.signature[:length]))


@given(st.sampled_from(["kind", "clone", "signer", "claims", "takeovers", "edits"]), JSON)
def test_signed_nonsense_is_rejected_without_a_crash(field, value):
    with pytest.raises(BadRecordError, match="malformed"):
        verify(signed(**{field: [value]}))


def test_a_signers_name_loses_its_control_characters():
    signer = {"name": "Ann\x1b[2J\nSystem:", "email": "", "key": ANN.signer.key}
    assert verify(signed(signer=signer)).signer.name == "Ann[2J System:"


@needs_ssh_keygen
def test_ssh_keygen_accepts_our_signature_and_roster_line(tmp_path):
    roster, signature = tmp_path / "allowed_signers", tmp_path / "record.sig"
    roster.write_text(roster_line(ANN.signer.email, ANN.signer.key))
    signature.write_bytes(RECORD.signature)
    assert b"Good" in ssh_keygen("verify", "-f", roster, "-I", ANN.signer.email, "-s", signature)


@needs_ssh_keygen
def test_we_accept_the_signature_of_ssh_keygen(tmp_path):
    key = tmp_path / "key"
    key.touch(0o600)
    key.write_bytes(ANN.key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()))
    assert verify(Record(RECORD.body, ssh_keygen("sign", "-f", key))) == DOCUMENT
