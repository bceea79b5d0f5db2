"""Directives in the view, and each recipient's receipt."""

from __future__ import annotations

from refcoord.core.limits import CLOCK_ALLOWANCE
from refcoord.core.model import Directive, Receipt, Target
from refcoord.system import fast
from refcoord.view.claims import OWNER
from refcoord.view.database import Database

_OWNED = "clone session session_kind branch"
_HAS_ROSTER = "EXISTS (SELECT 1 FROM meta WHERE key = 'roster' AND value IS NOT NULL)"
_HAS_OWN_KEY = "clones.key = (SELECT key FROM clones WHERE id = '')"
_HERE = "SELECT 1 FROM receipts WHERE clone = '' AND message = messages.id"
# A directive binds if it is signed by this person's own key, or by one on a roster (spec D2).
# The person at the terminal lifts a stop for the whole clone.
_SELECT = f"""
    SELECT messages.*, {OWNER}, {_HAS_OWN_KEY} OR {_HAS_ROSTER} AS binds,
        EXISTS ({_HERE} AND session = 'terminal' AND receipts.lifted) AS lifted_here
    FROM messages JOIN clones ON clones.id = messages.clone WHERE listed AND """
# Sent to the session, or to everyone or its person. A session that started later gets only a
# stop, and what no session of that person has had here (spec D3). A stop is done with once
# known to be lifted; any other directive, once delivered.
_ADDRESSED = f"""
    (messages.clone, messages.session) != ('', ?)
    AND (
        (to_clone, to_session) = ('', ?)
        OR to_clone = '*'
        AND to_email IN ('', (SELECT lower(email) FROM clones WHERE id = ''))
        AND (
            kind = 'stop'
            OR to_email != '' AND NOT EXISTS ({_HERE} AND delivered)
            OR NOT EXISTS (
                SELECT 1 FROM sessions WHERE (clone, session) = ('', ?)
                AND session_kind != 'person' AND started > at + {CLOCK_ALLOWANCE}
            )
        )
    )
    AND NOT EXISTS ({_HERE} AND session = ? AND (receipts.lifted OR delivered AND kind != 'stop'))
"""


class Directives:
    def __init__(self, db: Database) -> None:
        self.db = db

    def all(self) -> list[Directive]:
        return self._select("1")

    def own(self) -> list[Directive]:
        return self._select("messages.clone = ''")

    def for_session(self, session: str, now: float) -> list[Directive]:
        """The directives that a session has not been given yet, and the stops in force for it."""
        return self._select(_ADDRESSED, *[session] * _ADDRESSED.count("?"), now=now)

    def unbound_by(self, directive: Directive) -> list[str]:
        """The people for whom one of this clone's directives is only a request."""
        query = f"""SELECT DISTINCT person FROM clones WHERE NOT ({_HAS_OWN_KEY} OR {_HAS_ROSTER})
            AND ? IN (id, '*') AND ? IN ('', lower(email)) ORDER BY person"""
        return self.db.column(query, directive.to_clone, directive.to_email)

    def put(self, directives: list[Directive]) -> None:
        for directive in directives:
            vars(directive)["paths"] = fast.dumps([(t.kind, t.text) for t in directive.targets])
        columns = (
            "id to_clone to_session to_email kind text paths feature at expires deadline lifted"
        )
        self.db.put("messages", f"{_OWNED} {columns}", directives)

    def any(self) -> bool:
        return bool(self.db.value("SELECT 1 FROM messages LIMIT 1"))

    def receipts(self) -> list[Receipt]:
        return self._receipts("1")

    def own_receipts(self, session: str | None = None) -> list[Receipt]:
        """The receipts of this clone, or of one of its sessions."""
        return self._receipts("clone = '' AND session = coalesce(?, session)", session)

    def answers(self) -> list[Receipt]:
        return self._receipts("report || reply != ''")

    def known_people(self) -> list[tuple[str, str]]:
        """The name and lower-case email of everyone whom a directive can reach."""
        return self.db.tuples(
            "SELECT DISTINCT person, lower(email) FROM clones WHERE listed AND email != ''"
        )

    def own_email(self) -> str:
        return str(self.db.value("SELECT lower(email) FROM clones WHERE id = ''"))

    def put_receipts(self, receipts: list[Receipt]) -> None:
        self.db.put("receipts", f"{_OWNED} message delivered lifted report reply at", receipts)

    def _select(self, condition: str, *values: object, now: float = -1) -> list[Directive]:
        query = f"{_SELECT} {condition} AND deadline > ? ORDER BY at, messages.id"
        directives = self.db.rows(Directive, query, *values, now)
        for directive in directives:
            pairs = fast.loads(vars(directive)["paths"])
            directive.targets = [Target(kind=kind, text=text) for kind, text in pairs]
            directive.lifted = directive.lifted or vars(directive)["lifted_here"]
        return directives

    def _receipts(self, condition: str, *values: object) -> list[Receipt]:
        query = f"""SELECT receipts.*, {OWNER} FROM receipts JOIN clones ON id = clone
            WHERE listed AND {condition} ORDER BY at DESC, message, session"""
        return self.db.rows(Receipt, query, *values)
