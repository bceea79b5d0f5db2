"""The view: all verified claims, releases and presence, merged with this clone's own."""

from __future__ import annotations

from refcoord.core.paths import is_storable, normalize
from refcoord.view.claims import Claims
from refcoord.view.database import Database
from refcoord.view.disclosure import Disclosure
from refcoord.view.edits import Edits
from refcoord.view.sessions import Sessions
from refcoord.view.state import State, Told
from refcoord.view.trees import Trees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.view.branches import Branches
    from refcoord.view.commands import Commands
    from refcoord.view.directives import Directives
    from refcoord.view.fragments import Fragments


class View:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.claims = Claims(db=db)
        self.disclosure = Disclosure(db=db)
        self.edits = Edits(db=db)
        self.sessions = Sessions(db=db)
        self.state = State(db)
        self.told = Told(db)
        self.trees = Trees(db=db)

    @property
    def branches(self) -> Branches:
        from refcoord.view.branches import Branches

        return Branches(db=self.db)

    @property
    def commands(self) -> Commands:
        from refcoord.view.commands import Commands

        return Commands(db=self.db)

    @property
    def fragments(self) -> Fragments:
        from refcoord.view.fragments import Fragments

        return Fragments(self.db)

    @property
    def directives(self) -> Directives:
        from refcoord.view.directives import Directives

        return Directives(self.db)

    def has_directives(self, now: float) -> bool:
        """Whether a directive might be for this clone. Every hook asks, so it loads nothing."""
        query = "SELECT 1 FROM messages WHERE to_clone IN ('', '*') AND deadline > ? LIMIT 1"
        return bool(self.db.value(query, now))

    def has_fragments(self, path: str | None = None) -> bool:
        """Whether this file, or any, has fragments. Every write asks, so it loads nothing."""
        if path is None:
            return bool(self.db.value("SELECT 1 FROM fragments LIMIT 1"))
        return bool(self.db.value("SELECT 1 FROM fragments WHERE key = ? LIMIT 1", normalize(path)))

    def has_changes_to(self, path: str, tree: str, branch: str) -> bool:
        """Whether anyone but this worktree and its branch is known to change a file."""
        query = """SELECT 1 FROM edits WHERE key = ?1 AND state != 'released' AND (
                clone != '' OR CASE state WHEN 'open' THEN tree != ?3 ELSE branch != ?4 END
            ) UNION ALL SELECT 1 FROM changes WHERE path = ?2 AND EXISTS (
                SELECT 1 FROM branches WHERE (tree IS ?3 AND gain = changes.span) OR (
                    span = changes.span AND standing = 'ahead' AND (branch != ?4 OR ?4 = '')
                )
            ) LIMIT 1"""
        return is_storable(path) and bool(self.db.value(query, normalize(path), path, tree, branch))

    def problems(self) -> list[str]:
        """The records on the remote that could not be read, and so are missing here."""
        from refcoord.core import messages

        query = "SELECT ref, name, problem FROM slots WHERE problem != '' ORDER BY ref, name"
        return [messages.skipped(*row) for row in self.db.tuples(query)]
