"""A record's body or signature. What is accepted must be fit to store, show and sign again."""

import json
from base64 import b64decode
from functools import cache
from pathlib import Path

import msgspec

from refcoord.core import limits, messages
from refcoord.core.overlap import overlap
from refcoord.core.paths import is_repository_path
from refcoord.protocol import records, sshsig
from refcoord.view import projection
from refcoord.view.database import MEMORY, Database
from refcoord.view.records import Ledger
from refcoord.view.view import View

NOW, OWN_ID = 1_800_000_000, "2" * 32
VECTORS = json.loads((Path(__file__).parents[4] / "spec/vectors/records.json").read_text())
GOOD = VECTORS[0]
WORDS = [r"\u0000", r"\u001b", r"\ud800", r"\n", "/../", "**", "glob", str(limits.LARGEST_NUMBER)]

_WHO = {"session": "a", "session_kind": "agent", "branch": "b", "at": NOW, "id": "0" * 12}
_ENDING = {"claim": "1" * 12, "kind": "glob", "text": "a/*", "cause": "forced", "holder": "2" * 32}
_SECTIONS = {
    "claims": {
        "releases": _ENDING | {"created": 1, "keep_until": NOW},
        "takeovers": _ENDING | {"created": 1, "keep_until": NOW, "reason": "r"},
        "folds": {"fragment": "3" * 12, "round": 1, "state": "skipped", "cause": "c"},
        "edits": {"path": "a/b", "state": "released", "marks": "ab cd"},
    },
    "presence": {
        "sessions": {"started": 1, "seen": NOW, "paths": "a\nb/*", "doc": "d", "status": "s"},
        "encounters": {"path": "a", "to_clone": "2" * 32, "to_session": "s", "cause": "overlap"},
        "fragments": {"path": "a.md", "text": "@@ note: n", "position": 1},
        "messages": {"to_clone": "*", "kind": "stop", "expires": NOW + 9, "text": "t"}
        | {"targets": [{"kind": "file", "text": "a"}]},
        "receipts": {"message": "4" * 12, "reply": "r"},
    },
}


def seeds():
    yield from (vector[part].encode() for vector in VECTORS for part in ("body", "signature"))
    for kind, sections in _SECTIONS.items():
        for name, entry in sections.items():
            document = json.loads(GOOD["body"]) | {"kind": kind, "claims": [], name: [_WHO | entry]}
            yield json.dumps(document, separators=(",", ":")).encode()


def check(data):
    if sshsig.signer_of(GOOD["body"].encode(), data) == json.loads(GOOD["body"])["signer"]["key"]:
        assert _unarmoured(data) == _unarmoured(GOOD["signature"].encode())
    try:
        document = records.decode(data)
    except records.BadRecordError as error:
        assert str(error).isprintable()  # noqa: PT017
        return
    assert records.decode(msgspec.json.encode(document)) == document
    if document.clone != OWN_ID:
        _check_in_view(document)


def _check_in_view(document):
    view = _view()
    with view.db:
        Ledger(view.db).note_signer(document.clone, document.signer, NOW)
        projection.project(view, document, OWN_ID, NOW)
        for claim in view.claims.of_clone(document.clone):
            assert claim.deadline <= NOW + limits.LONGEST_CLAIM
            assert is_repository_path(claim.text)
            assert overlap(claim.target, claim.target)
        for claim in view.claims.all():
            assert messages.claim_facts(claim, NOW).isprintable()
            assert messages.target_name(claim.target).isprintable()
        projection.erase(view, document.kind, document.clone)
        assert not view.claims.all()
        view.db.run("DELETE FROM clones WHERE id != ''")


@cache
def _view():
    return View(Database(MEMORY))


def _unarmoured(signature):
    return b64decode(signature.split(b"-----")[2])
