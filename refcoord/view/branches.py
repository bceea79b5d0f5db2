"""Branches in the view: each one's work, its files, and comparisons that need not be repeated."""

from __future__ import annotations

from refcoord.core.model import Struct
from refcoord.core.paths import is_storable
from refcoord.core.work import Change, Hunk, Work
from refcoord.view.database import Database, placeholders

_COLUMNS = "source branch tip commits base target target_tip person email at standing tree"
_VALUES_PER_QUERY = 500


class Branches(Struct):
    db: Database

    def all(self) -> list[Work]:
        query = f"SELECT {', '.join(_COLUMNS.split())} FROM branches ORDER BY at DESC, branch"
        return self.db.rows(Work, query)

    def known_spans(self) -> set[str]:
        return set(self.db.column("SELECT DISTINCT span FROM changes"))

    def changes_in(self, span: str) -> list[Change]:
        return self.db.rows(Change, "SELECT * FROM changes WHERE span = ? ORDER BY path", span)

    def changes_to(self, paths: list[str]) -> list[Change]:
        found = []
        for start in range(0, len(paths), _VALUES_PER_QUERY):
            some = paths[start : start + _VALUES_PER_QUERY]
            query = f"SELECT * FROM changes WHERE path IN ({placeholders(some)})"
            found += self.db.rows(Change, query, *some)
        return found

    def replace(self, works: list[Work], new_changes: list[Change]) -> None:
        """Make these the known branches, and forget the files of spans that none refers to."""
        with self.db:
            self.db.run("DELETE FROM branches")
            self.db.put("branches", _COLUMNS + " span gain", works)
            storable = (change for change in new_changes if is_storable(change.path))
            self.db.put("changes", "span path old new", storable)
            self.db.run(
                """DELETE FROM changes WHERE span NOT IN
                (SELECT span FROM branches UNION SELECT gain FROM branches WHERE tree NOT NULL)"""
            )

    def hunks(self, old: str, new: str) -> list[Hunk] | None:
        """The hunks between two contents, if they have been compared."""
        text = self.db.value("SELECT hunks FROM comparisons WHERE (old, new) = (?, ?)", old, new)
        if text is None:
            return None
        rows = (map(int, word.split(",")) for word in text.split())
        return [Hunk(start=a, end=b, new_start=c, new_end=d, digest=e) for a, b, c, d, e in rows]

    def keep_hunks(self, found: dict[tuple[str, str], list[Hunk]], now: float) -> None:
        with self.db:
            for (old, new), hunks in found.items():
                words = (f"{h.start},{h.end},{h.new_start},{h.new_end},{h.digest}" for h in hunks)
                statement = "REPLACE INTO comparisons VALUES (?, ?, ?, ?)"
                self.db.run(statement, old, new, " ".join(words), now)

    def answers(self, questions: list[str]) -> dict[str, str]:
        """What has been worked out about contents and commits, which never change."""
        found: dict[str, str] = {}
        for start in range(0, len(questions), _VALUES_PER_QUERY):
            some = questions[start : start + _VALUES_PER_QUERY]
            query = f"SELECT question, answer FROM answers WHERE question IN ({placeholders(some)})"
            found.update(self.db.tuples(query, *some))
        return found

    def keep_answers(self, found: dict[str, str], now: float) -> None:
        with self.db:
            for question, answer in found.items():
                self.db.run("REPLACE INTO answers VALUES (?, ?, ?)", question, answer, now)
