"""Turning verified documents into the view's rows."""

from typing import Any

import msgspec

from refcoord.core.model import HERE, Claim, Ending, Fold, Receipt
from refcoord.protocol.records import AnyDocument, ClaimsDocument, PresenceDocument
from refcoord.view.section import Arrival
from refcoord.view.sections import DIRECTIVES, TAKEOVERS, sections_of
from refcoord.view.view import View

# A lost view may have dropped a claim before it learned of its renewal.
_UNDO_EXPIRY = """DELETE FROM endings
    WHERE holder = '' AND claim = ? AND NOT takeover AND cause = 'expired' AND at < ?"""


def project(view: View, document: AnyDocument, own_id: str, now: float) -> None:
    """Replace another clone's rows with its document's, or confirm this clone's own."""
    arrival = Arrival(view, document, own_id, now)
    if document.clone != own_id:
        for section in sections_of(document.kind):
            rows = section.rows_from(arrival)  # first, since they may build on the old ones
            section.erase(view, document.clone)
            section.put(view, rows)
    elif isinstance(document, ClaimsDocument):
        _confirm_claims(view, document)
        TAKEOVERS.put(view, TAKEOVERS.rows_from(arrival))
        _confirm_folds(view, document)
    else:
        _recover_directives(view, document, arrival)
        _recover_receipts(view, document)


def erase(view: View, kind: str, clone: str) -> None:
    """Remove the rows that came from another clone's document."""
    for section in sections_of(kind):
        section.erase(view, clone)


def _recover_directives(view: View, document: PresenceDocument, arrival: Arrival) -> None:
    """Bring back the published directives that the view lacks, so that no stop is withdrawn."""
    known = {directive.id for directive in view.directives.own()} if document.messages else set()
    lost = [DIRECTIVES.row_from(e, arrival) for e in document.messages if e.id not in known]
    for directive in lost:
        directive.clone = HERE
        directive.deadline = directive.expires
    view.directives.put(lost)


def _recover_receipts(view: View, document: PresenceDocument) -> None:
    """Bring back the published receipts that the view lacks, so that nothing is delivered twice."""
    kept = view.directives.own_receipts() if document.receipts else []
    answered = {(receipt.message, receipt.session) for receipt in kept}
    view.directives.put_receipts(
        [Receipt(**_fields(e)) for e in document.receipts if (e.message, e.session) not in answered]
    )


def _confirm_claims(view: View, document: ClaimsDocument) -> None:
    """Confirm what the remote holds of ours, even if we missed the reply or lost the view."""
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


def _confirm_folds(view: View, document: ClaimsDocument) -> None:
    folds = {fold.fragment: fold for fold in view.fragments.own_folds()}
    for published in document.folds:
        fold = folds.get(published.fragment) or Fold(**_fields(published))
        if fold.id == published.id and not fold.confirmed:
            fold.confirmed = True
            view.fragments.put_folds([fold])


def _fields(entry: msgspec.Struct) -> dict[str, Any]:
    return msgspec.structs.asdict(entry)
