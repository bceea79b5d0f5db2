"""The shell commands that this clone's sessions are running."""

from __future__ import annotations

from refcoord.core.model import Actor, Struct
from refcoord.view.database import Database

_WHOSE = "(session, subagent, tree) = (?, ?, ?)"


class RunningCommand(Struct):
    subagent: str
    started: float
    # As JSON: the paths that it names, and each dirty file's version before it.
    facts: str


class Commands(Struct):
    db: Database

    def put(self, actor: Actor, tree: str, facts: str, now: float) -> None:
        row = (actor.session, actor.subagent, tree, now, facts)
        self.db.run("REPLACE INTO commands VALUES (?, ?, ?, ?, ?)", *row)

    def of_actor(self, actor: Actor, tree: str) -> list[RunningCommand]:
        query = f"SELECT * FROM commands WHERE {_WHOSE}"
        return self.db.rows(RunningCommand, query, actor.session, actor.subagent, tree)

    def of_session(self, session: str, tree: str) -> list[RunningCommand]:
        query = "SELECT * FROM commands WHERE session = ? AND tree = ?"
        return self.db.rows(RunningCommand, query, session, tree)

    def started(self, actor: Actor, tree: str) -> float | None:
        return next((command.started for command in self.of_actor(actor, tree)), None)

    def forget(self, actor: Actor, tree: str) -> None:
        """Drop the actor's command. It looks first, because a write would take the lock."""
        if self.of_actor(actor, tree):
            self.db.run(f"DELETE FROM commands WHERE {_WHOSE}", actor.session, actor.subagent, tree)
