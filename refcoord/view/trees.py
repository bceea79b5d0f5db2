"""The clone's worktrees in the view, each with its parsed settings."""

from __future__ import annotations

import os

from refcoord.core.model import Struct
from refcoord.view.database import Database


class Trees(Struct):
    db: Database

    def names(self) -> list[str]:
        return self.db.column("SELECT name FROM trees")

    def root(self, name: str) -> str:
        return os.fsdecode(self.db.value("SELECT root FROM trees WHERE name = ?", name) or b"")

    def settings(self, name: str, stamp: str | None = None) -> str:
        """The settings as JSON, or "". With a `stamp`, only if they were stored under it."""
        query = "SELECT settings FROM trees WHERE name = ? AND stamp = coalesce(?, stamp)"
        return str(self.db.value(query, name, stamp) or "")

    def put(self, name: str, root: str, stamp: str, settings: str) -> None:
        row = (name, os.fsencode(root), stamp, settings)
        self.db.run("REPLACE INTO trees VALUES (?, ?, ?, ?)", *row)

    def outdate_settings(self) -> None:
        self.db.run("UPDATE trees SET stamp = ''")

    def forget(self, name: str) -> None:
        self.db.run("DELETE FROM trees WHERE name = ?", name)
