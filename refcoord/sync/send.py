"""Writing this clone's own documents from the view, and signing them."""

from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from refcoord.core import limits
from refcoord.core.errors import RefcoordError
from refcoord.core.model import RELEASED, Edit, Ending, Fold, Owned
from refcoord.core.text import plain
from refcoord.peers.directives import STOP
from refcoord.protocol import records
from refcoord.protocol.records import AnyDocument, ClaimsDocument, PresenceDocument
from refcoord.sync.identity import Identity
from refcoord.view import records as view_records
from refcoord.view.records import Ledger
from refcoord.view.view import View

_NOT_NEWS = ("sequence", "issued", "grace")

Entry = TypeVar("Entry")
Row = TypeVar("Row", bound=Owned)
Work = TypeVar("Work", Edit, Ending, Fold)


def claims_document(
    view: View, identity: Identity, repository: str, new_takeovers: list[Ending], now: float
) -> ClaimsDocument:
    endings = [e for e in view.claims.own_endings() if e.published and now < e.keep_until]
    endings = _without_unpushed(view, endings)
    folds = _without_unpushed(view, view.fragments.own_folds())
    named = {(e.holder, e.claim): e for e in (*new_takeovers, *endings) if e.takeover}
    # One that its holder has not seen yet must stay. The others are only for the log.
    takeovers = [
        _with(takeover, holder=takeover.holder or identity.clone)
        for age, takeover in enumerate(sorted(named.values(), key=lambda e: (-e.at, e.claim)))
        if age < limits.RECENT or view.claims.is_listed_by(takeover.holder, takeover.claim)
    ]
    return ClaimsDocument(
        **_header(identity, repository, now),
        claims=_entries(records.ClaimEntry, view.claims.of_clone(), limits.CLAIMS_PER_CLONE),
        releases=_entries(records.ReleaseEntry, (e for e in endings if not e.takeover)),
        takeovers=_entries(records.TakeoverEntry, takeovers, limits.CLAIMS_PER_CLONE),
        folds=_entries(records.FoldEntry, folds, limits.FOLDS_PER_CLONE),
        edits=_entries(
            records.EditEntry,
            (edit for edit in _public_edits(view) if edit.state == RELEASED),
            limits.EDITS_PER_CLONE,
        ),
    )


def presence_document(
    view: View, identity: Identity, repository: str, now: float
) -> PresenceDocument:
    edits = (edit for edit in _public_edits(view) if edit.state != RELEASED)
    encounters = (
        met for met in view.edits.own_overlap_notices() if view.disclosure.allows_path(met.path)
    )
    # Sessions that are away stay listed for as long as a directive could wait for them.
    sessions = [
        session for session in view.sessions.own() if now < session.seen + limits.MESSAGE_KEPT
    ]
    directives = [
        _with(m, to_clone=m.to_clone or identity.clone)
        for m in view.directives.own()
        if now < m.expires
    ]
    # A stop must not be pushed out by chatter.
    directives.sort(key=lambda message: (message.kind != STOP, -message.at))
    return PresenceDocument(
        **_header(identity, repository, now),
        grace=view.state.grace,
        sessions=_entries(records.SessionEntry, sessions, limits.SESSIONS_LISTED),
        messages=_entries(records.DirectiveEntry, directives),
        receipts=_entries(
            records.ReceiptEntry, view.directives.own_receipts(), limits.RECEIPTS_PER_CLONE
        ),
        edits=_entries(records.EditEntry, edits, limits.EDITS_PER_CLONE),
        fragments=_entries(records.FragmentEntry, view.fragments.own(), limits.FRAGMENTS_PER_CLONE),
        encounters=_entries(records.OverlapNoticeEntry, encounters),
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
    # Counting from the time keeps a clone that lost its view ahead of its old records.
    document.sequence = 1 + max(
        (view.state.sequence or document.issued),
        Ledger(view.db).sequence(document.kind, document.clone) or 0,
    )
    view.state.sequence = document.sequence
    record = records.seal(document, identity.key)
    if len(record.body) > limits.RECORD_BYTES:
        raise RefcoordError("this clone has too much to publish. Claim folders, not files.")
    view_records.note_sealed(view.db, document, record)
    return record


def _public_edits(view: View) -> list[Edit]:
    return _without_unpushed(view, filter(view.disclosure.allows_edit, view.edits.own()))


def _without_unpushed(view: View, rows: Iterable[Work]) -> list[Work]:
    """A hash of what is not pushed would confirm a guess at it (spec W10)."""
    pushed = view.disclosure.pushed_commits()
    return [row if row.commit_id in pushed else _with(row, commit_id="", marks="") for row in rows]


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


def _entries(shape: type[Entry], rows: Iterable[Owned], most: int = limits.RECENT) -> list[Entry]:
    """A row that peers would reject, such as one with an overlong path, stays local."""
    entries: list[Entry] = []
    for row in rows:
        fields = vars(row) | {"branch": plain(row.branch, limits.NAME_CHARS)}
        try:
            entries.append(msgspec.convert(fields, shape, strict=False, from_attributes=True))
        except msgspec.ValidationError:
            continue
    return entries[:most]


def _with(row: Row, **changes: Any) -> Row:
    return type(row)(**vars(row) | changes)
