"""The view: all verified claims, releases and presence, merged with this clone's own."""

from refcoord.storage.claims import Claims
from refcoord.storage.database import Database
from refcoord.storage.edits import Edits
from refcoord.storage.sessions import Sessions


class View:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.claims = Claims(db=db)
        self.edits = Edits(db=db)
        self.sessions = Sessions(db=db)

    def problems(self) -> list[str]:
        """The records on the remote that could not be read, and so are missing here."""
        from refcoord.rules import messages

        query = "SELECT ref, name, problem FROM slots WHERE problem != '' ORDER BY ref, name"
        return [messages.skipped(*row) for row in self.db.tuples(query)]
