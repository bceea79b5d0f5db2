"""The view: all verified claims, releases and presence, merged with this clone's own."""

from __future__ import annotations

from refcoord.rules.paths import fold
from refcoord.storage.tables.claims import Claims
from refcoord.storage.tables.database import Database
from refcoord.storage.tables.disclosure import Disclosure
from refcoord.storage.tables.edits import Edits
from refcoord.storage.tables.sessions import Sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.storage.tables.fragments import Fragments
    from refcoord.storage.tables.messages import Messages


class View:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.claims = Claims(db=db)
        self.disclosure = Disclosure(db=db)
        self.edits = Edits(db=db)
        self.sessions = Sessions(db=db)

    @property
    def fragments(self) -> Fragments:
        from refcoord.storage.tables.fragments import Fragments

        return Fragments(self.db)

    @property
    def messages(self) -> Messages:
        from refcoord.storage.tables.messages import Messages

        return Messages(self.db)

    def has_messages(self, now: float) -> bool:
        """Whether any might be for this clone. Asked by every hook, so it loads nothing."""
        query = "SELECT 1 FROM messages WHERE to_clone IN ('', '*') AND deadline > ? LIMIT 1"
        return bool(self.db.value(query, now))

    def has_fragments(self, path: str | None = None) -> bool:
        """Asked on every write, so it loads nothing."""
        if path is None:
            return bool(self.db.value("SELECT 1 FROM fragments LIMIT 1"))
        return bool(self.db.value("SELECT 1 FROM fragments WHERE key = ? LIMIT 1", fold(path)))

    def problems(self) -> list[str]:
        """The records on the remote that could not be read, and so are missing here."""
        from refcoord.rules import messages

        query = "SELECT ref, name, problem FROM slots WHERE problem != '' ORDER BY ref, name"
        return [messages.skipped(*row) for row in self.db.tuples(query)]
