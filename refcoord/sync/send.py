"""Writing this clone's own documents from the view, and signing them."""

from typing import Any

import msgspec

from refcoord.core import limits
from refcoord.core.errors import RefcoordError
from refcoord.core.model import Ending
from refcoord.protocol import records
from refcoord.protocol.records import (
    CLAIMS,
    PRESENCE,
    AnyDocument,
    ClaimsDocument,
    PresenceDocument,
)
from refcoord.sync.identity import Identity
from refcoord.view.records import Ledger
from refcoord.view.section import Draft
from refcoord.view.sections import sections_of
from refcoord.view.view import View

_NOT_NEWS = ("sequence", "issued", "grace")


def claims_document(
    view: View, identity: Identity, repository: str, new_takeovers: list[Ending], now: float
) -> ClaimsDocument:
    draft = Draft(view, identity.clone, now, new_takeovers)
    return ClaimsDocument(**_header(identity, repository, now), **_sections(CLAIMS, draft))


def presence_document(
    view: View, identity: Identity, repository: str, now: float
) -> PresenceDocument:
    draft = Draft(view, identity.clone, now)
    return PresenceDocument(
        **_header(identity, repository, now), grace=view.state.grace, **_sections(PRESENCE, draft)
    )


def is_news(document: AnyDocument, published: records.Record | None) -> bool:
    """Whether a document says more than the last one did."""
    if published is None:
        return any(value for value in _gist(document).values() if isinstance(value, list))
    new, old = _gist(document), _gist(records.decode(published.body))
    if isinstance(document, ClaimsDocument):
        # That a release has grown old is not worth a push: it goes with the next one.
        for section in ("releases", "edits"):
            before = set(map(msgspec.json.encode, old.pop(section, ())))
            if not before.issuperset(map(msgspec.json.encode, new.pop(section, ()))):
                return True
    return new != old


def seal(view: View, identity: Identity, document: AnyDocument) -> records.Record:
    """Give the document the next sequence, and sign it (spec R7)."""
    ledger = Ledger(view.db)
    # Counting from the time keeps a clone that lost its view ahead of its old records.
    document.sequence = 1 + max(
        (view.state.sequence or document.issued),
        ledger.sequence(document.kind, document.clone) or 0,
    )
    view.state.sequence = document.sequence
    record = records.seal(document, identity.key)
    if len(record.body) > limits.RECORD_BYTES:
        raise RefcoordError("this clone has too much to publish. Claim folders, not files.")
    ledger.note_sealed(document, record)
    return record


def _gist(document: AnyDocument) -> dict[str, Any]:
    gist: dict[str, Any] = msgspec.to_builtins(document) | dict.fromkeys(_NOT_NEWS)
    if isinstance(document, PresenceDocument):
        # Mere signs of life are worth a push only once in a heartbeat.
        for section, time in (("sessions", "seen"), ("edits", "at")):
            coarse = (e | {time: e[time] // limits.HEARTBEAT} for e in gist.get(section, ()))
            gist[section] = sorted(map(msgspec.json.encode, coarse))
    return gist


def _header(identity: Identity, repository: str, now: float) -> dict[str, Any]:
    return {
        "version": records.VERSION,
        "repository": repository,
        "clone": identity.clone,
        "signer": identity.signer,
        "sequence": 0,
        "issued": int(now),
    }


def _sections(kind: str, draft: Draft) -> dict[str, Any]:
    return {section.field: section.own_entries(draft) for section in sections_of(kind)}
