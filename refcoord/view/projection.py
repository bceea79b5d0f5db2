"""Turning verified documents into the view's rows."""

from typing import Any

import msgspec

from refcoord.core import limits
from refcoord.core.model import (
    HERE,
    RELEASED,
    Claim,
    Directive,
    Edit,
    Ending,
    Fold,
    Fragment,
    OverlapNotice,
    Receipt,
    Session,
    Target,
)
from refcoord.protocol import clocks
from refcoord.protocol.records import (
    CLAIMS,
    PRESENCE,
    AnyDocument,
    ClaimsDocument,
    DirectiveEntry,
    PresenceDocument,
)
from refcoord.view.view import View

_TABLES = {
    CLAIMS: ("claims", "endings", "folds"),
    PRESENCE: ("sessions", "encounters", "fragments", "messages", "receipts"),
}
# A lost view may have dropped a claim before it learned of its renewal.
_UNDO_EXPIRY = """DELETE FROM endings
    WHERE holder = '' AND claim = ? AND NOT takeover AND cause = 'expired' AND at < ?"""


def project(view: View, document: AnyDocument, own_id: str, now: float) -> None:
    if document.clone == own_id:
        if isinstance(document, ClaimsDocument):
            _confirm_claims(view, document)
            _confirm_folds(view, document)
        else:
            _recover_directives(view, document)
    elif isinstance(document, ClaimsDocument):
        _project_claims(view, document, own_id, now)
    else:
        _project_presence(view, document, own_id, now)


def erase(view: View, kind: str, clone: str) -> None:
    """Remove the rows that came from another clone's document."""
    for table in _TABLES[kind]:
        view.db.run(f"DELETE FROM {table} WHERE clone = ?", clone)
    query = "DELETE FROM edits WHERE clone = ? AND (state = ?) = ?"
    view.db.run(query, clone, RELEASED, kind == CLAIMS)


def _project_claims(view: View, document: ClaimsDocument, own_id: str, now: float) -> None:
    clone = document.clone
    # A claim's lifetime runs from when it was first seen, not from its document's last change.
    deadlines = {(c.id, c.renewed, c.expires): c.deadline for c in view.claims.of_clone(clone)}
    erase(view, CLAIMS, clone)
    claims = []
    for entry in document.claims:
        deadline = clocks.deadline(entry.renewed, entry.expires, now)
        deadline = deadlines.get((entry.id, entry.renewed, entry.expires), deadline)
        claims.append(Claim(clone=clone, deadline=deadline, **_fields(entry)))
    view.claims.put(claims)
    view.fragments.put_folds([Fold(clone=clone, **_fields(entry)) for entry in document.folds])
    releases = [Ending(clone=clone, holder=clone, **_fields(e)) for e in document.releases]
    view.claims.put_endings(releases + _takeovers(document, own_id))
    view.edits.put([Edit(clone=clone, **_fields(e)) for e in document.edits if e.state == RELEASED])


def _project_presence(view: View, document: PresenceDocument, own_id: str, now: float) -> None:
    clone, issued = document.clone, document.issued
    erase(view, document.kind, clone)
    sessions = []
    for entry in document.sessions:
        lapses = min(entry.seen, issued) + limits.SESSION_LAPSES + document.grace
        live_until = 0 if entry.ended else clocks.deadline(issued, lapses, now)
        sessions.append(Session(clone=clone, live_until=live_until, **_fields(entry)))
    view.sessions.put(sessions)
    view.fragments.put([Fragment(clone=clone, **_fields(entry)) for entry in document.fragments])
    view.edits.put([Edit(clone=clone, **_fields(e)) for e in document.edits if e.state != RELEASED])
    notices = [OverlapNotice(clone=clone, **_fields(entry)) for entry in document.encounters]
    for notice in notices:
        notice.to_clone = _in_view(notice.to_clone, own_id)
    view.edits.put_overlap_notices(notices)
    directives = [
        _directive(sent, clone, own_id, clocks.deadline(max(issued, sent.at), sent.expires, now))
        for sent in document.messages
    ]
    view.directives.put(directives)
    view.directives.put_receipts([Receipt(clone=clone, **_fields(e)) for e in document.receipts])


def _directive(sent: DirectiveEntry, sender: str, own_id: str, deadline: float) -> Directive:
    directive = Directive(clone=sender, deadline=deadline, **_fields(sent))
    directive.to_clone = _in_view(sent.to_clone, own_id)
    directive.targets = [Target(kind=target.kind, text=target.text) for target in sent.targets]
    return directive


def _recover_directives(view: View, document: PresenceDocument) -> None:
    """A lost view must neither withdraw a stop nor deliver a message again."""
    known = {directive.id for directive in view.directives.own()} if document.messages else set()
    lost = [sent for sent in document.messages if sent.id not in known]
    view.directives.put([_directive(sent, HERE, document.clone, sent.expires) for sent in lost])
    kept = view.directives.own_receipts() if document.receipts else []
    answered = {(receipt.message, receipt.session) for receipt in kept}
    view.directives.put_receipts(
        [Receipt(**_fields(e)) for e in document.receipts if (e.message, e.session) not in answered]
    )


def _confirm_claims(view: View, document: ClaimsDocument) -> None:
    """What the remote holds of ours is confirmed, even if we missed the reply or lost the view."""
    known = {claim.id: claim for claim in view.claims.of_clone()}
    for entry in document.claims:
        if entry.id not in known:
            view.db.run(_UNDO_EXPIRY, entry.id, entry.expires)
    ended = {ending.claim for ending in view.claims.own_endings() if ending.holder == HERE}
    releases = [Ending(**_fields(entry)) for entry in document.releases if entry.claim not in ended]
    view.claims.put_endings(releases)
    for release in releases:
        view.db.run("DELETE FROM claims WHERE clone = '' AND id = ?", release.claim)
    for entry in document.claims:
        if entry.id in ended:
            query = "UPDATE endings SET published = 1 WHERE holder = '' AND claim = ?"
            view.db.run(query, entry.id)
            continue
        if entry.id not in known:
            view.state.claims_recovered = True
        claim = known.get(entry.id) or Claim(deadline=entry.expires, **_fields(entry))
        if claim.confirmed_until != entry.expires:
            claim.confirmed_until = entry.expires
            view.claims.put([claim])
    view.claims.put_endings(_takeovers(document, document.clone))


def _confirm_folds(view: View, document: ClaimsDocument) -> None:
    folds = {fold.fragment: fold for fold in view.fragments.own_folds()}
    for published in document.folds:
        fold = folds.get(published.fragment) or Fold(**_fields(published))
        if fold.id == published.id and not fold.confirmed:
            fold.confirmed = True
            view.fragments.put_folds([fold])


def _takeovers(document: ClaimsDocument, own_id: str) -> list[Ending]:
    taker = _in_view(document.clone, own_id)
    takeovers = [Ending(clone=taker, takeover=True, **_fields(e)) for e in document.takeovers]
    for takeover in takeovers:
        takeover.holder = _in_view(takeover.holder, own_id)
    return takeovers


def _in_view(clone: str, own_id: str) -> str:
    return HERE if clone == own_id else clone


def _fields(entry: msgspec.Struct) -> dict[str, Any]:
    return msgspec.structs.asdict(entry)
