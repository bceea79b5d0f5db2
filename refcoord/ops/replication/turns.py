"""What the pacing rule needs to know, read from the view."""

from refcoord.rules.model import HERE
from refcoord.rules.protocol import records
from refcoord.rules.protocol.pacing import Team, Told
from refcoord.rules.protocol.records import CLAIMS, PRESENCE, AnyDocument, PresenceDocument
from refcoord.storage.tables.ledger import Ledger
from refcoord.storage.tables.view import View

_LATEST_PRESSING = """SELECT max(at) FROM (
    SELECT at FROM edits WHERE clone = '' AND state = 'open'
    UNION ALL SELECT at FROM encounters WHERE clone = ''
    UNION ALL SELECT at FROM fragments WHERE clone = ''
    UNION ALL SELECT at FROM messages WHERE clone = ''
    UNION ALL SELECT at FROM receipts WHERE clone = ''
)"""


def team(view: View, window: float, now: float) -> Team:
    fetched_at, ledger = view.db.get("fetched_at", 0), Ledger(view.db)
    own_id = view.db.get("clone_id")
    # What a fetch brings after a night away is not recent, so ask when it was signed.
    issued = {
        (held.kind, held.clone): min(held.received, records.decode(record.body).issued)
        for held in ledger.held()
        if held.clone != own_id and fetched_at - window < held.received <= now
        if (record := ledger.record(held.kind, held.clone))
    }
    return Team(
        fetched_at=fetched_at,
        active=len({HERE, *(session.clone for session in view.sessions.live(now))}),
        pushes=frozenset(
            (clone, at)
            for (kind, clone), at in issued.items()
            if kind == PRESENCE and at != issued.get((CLAIMS, clone))
        ),
    )


def has_pressing_news(view: View, told: Told) -> bool:
    """Whether there is more to tell than how the sessions are doing."""
    latest = view.db.value(_LATEST_PRESSING)
    return latest is not None and latest >= told.at


def last_told(view: View) -> Told:
    record = Ledger(view.db).record(PRESENCE, view.db.get("clone_id", ""))
    return told_by(records.decode(record.body)) if record else Told()


def told_by(document: AnyDocument) -> Told:
    if not isinstance(document, PresenceDocument):
        return Told()
    running = {s.session: s.seen for s in document.sessions if not s.ended}
    return Told(running, at=document.issued, grace=document.grace)
