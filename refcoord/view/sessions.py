"""Sessions in the view, and what this clone's sessions have been or are yet to be told."""

from __future__ import annotations

from refcoord.core.model import AGENT, Session, Struct
from refcoord.view.claims import OWNER
from refcoord.view.database import Database

_COLUMNS = """clone session session_kind branch client started seen live_until ended idle activity
    features context status doc paths"""
_SELECT = f"SELECT sessions.*, {OWNER} FROM sessions JOIN clones ON id = clone WHERE listed AND "


class Sessions(Struct):
    db: Database

    def named(self, name: str) -> Session | None:
        query = "SELECT * FROM sessions WHERE clone = '' AND session = ?"
        return next(iter(self.db.rows(Session, query, name)), None)

    def name_for(self, conversation: str) -> str | None:
        name: str | None = self.db.value(
            "SELECT session FROM conversations WHERE id = ?", conversation
        )
        return name

    def is_vacant(self, name: str) -> bool:
        """Whether a name is unused, or an agent's whose conversation was lost with a view."""
        session = self.named(name)
        query = "SELECT 1 FROM conversations WHERE session = ?"
        return not session or (session.session_kind == AGENT and not self.db.value(query, name))

    def link(self, conversation: str, name: str) -> None:
        self.db.run("REPLACE INTO conversations VALUES (?, ?)", conversation, name)

    def unlink(self, conversation: str) -> str | None:
        """Forget a conversation, and return the name that it had."""
        name = self.name_for(conversation)
        self.db.run("DELETE FROM conversations WHERE id = ?", conversation)
        return name

    def own(self) -> list[Session]:
        return self.db.rows(Session, _SELECT + "clone = '' ORDER BY seen DESC, session")

    def all(self) -> list[Session]:
        return self.db.rows(Session, _SELECT + "1")

    def present(self, now: float) -> list[Session]:
        return self.db.rows(Session, _SELECT + "live_until > ?", now)

    def live(self, now: float) -> list[Session]:
        """The sessions that a coding client is running, in every clone."""
        return self.db.rows(Session, _SELECT + "client != '' AND live_until > ?", now)

    def put(self, sessions: list[Session]) -> None:
        self.db.put("sessions", _COLUMNS, sessions)

    def clear_summary(self, name: str, activity: str) -> None:
        statement = """UPDATE sessions SET (activity, features, context, status, doc, paths)
            = (?, '', '', '', '', '') WHERE clone = '' AND session = ?"""
        self.db.run(statement, activity, name)

    def end_all_own(self) -> None:
        self.db.run("UPDATE sessions SET ended = 1, live_until = 0 WHERE clone = ''")

    def mark_idle(self, name: str) -> None:
        self.db.run("UPDATE sessions SET idle = 1 WHERE clone = '' AND session = ?", name)

    def credit_commit(self, commit: str, name: str, now: float) -> None:
        self.db.run("REPLACE INTO commits VALUES (?, ?, ?)", commit, name, now)

    def drop_subagent_credit(self, name: str, subagent: str) -> None:
        self.db.run("DELETE FROM commits WHERE session = ?", f"{name}/{subagent}")

    def committer(self, commit: str) -> str | None:
        name: str | None = self.db.value("SELECT session FROM commits WHERE id = ?", commit)
        return name

    def notify(self, name: str, text: str, now: float, topic: str = "") -> None:
        self.db.run("REPLACE INTO notices VALUES (?, ?, ?, ?)", name, text, topic, now)

    def withdraw_notices(self, topic: str) -> None:
        self.db.run("DELETE FROM notices WHERE topic = ?", topic)

    def take_notices(self, name: str, room: int) -> list[str]:
        """Remove and return the oldest notices that fit in `room` characters."""
        query = "SELECT text FROM notices WHERE session = ? ORDER BY at, text"
        taken: list[str] = []
        for text in self.db.column(query, name):
            room -= len(text) + 1
            if room < 0 and taken:
                break
            if self.db.run("DELETE FROM notices WHERE session = ? AND text = ?", name, text):
                taken.append(text)
        return taken
