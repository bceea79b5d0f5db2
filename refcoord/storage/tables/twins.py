"""Noticing another writer under this clone's id, as after a disk image was copied (spec V6)."""

from refcoord.rules.protocol.records import AnyDocument, Record
from refcoord.storage.tables.database import Database

# From this time on, the view knows every record that the clone has signed.
SIGNS_SINCE = "signs_since"


class TwinError(Exception):
    """The remote holds a record in this clone's name that it never signed."""


def note_sealed(db: Database, document: AnyDocument, record: Record) -> None:
    row = (document.kind, document.sequence, record.signature)
    db.run("REPLACE INTO sealed VALUES (?, ?, ?)", *row)


def require_own(db: Database, document: AnyDocument, record: Record, held: int | None) -> None:
    """`held` is the sequence last seen on the remote. A lower one is only a replay."""
    since, place = db.get(SIGNS_SINCE), (document.kind, document.sequence)
    if since is None or document.issued < since or document.sequence < (held or 0):
        return
    query = "SELECT signature FROM sealed WHERE kind = ? AND sequence = ?"
    if db.value(query, *place) != record.signature:
        raise TwinError
    db.run("DELETE FROM sealed WHERE kind = ? AND sequence < ?", *place)
