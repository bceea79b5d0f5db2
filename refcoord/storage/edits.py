"""Edits in the view: who has changed which file, and how far the change has come."""

from __future__ import annotations

from refcoord.rules.model import HERE, Edit, Encounter, Struct
from refcoord.rules.paths import fold
from refcoord.storage.claims import OWNER
from refcoord.storage.database import Database

_COLUMNS = (
    "clone session session_kind branch path key state at commit_id marks tree subagent reviewed"
)
_ENCOUNTER_COLUMNS = "clone session session_kind branch to_clone to_session path cause at"
_SAME = "(clone, key, session, subagent, tree, state) = (?, ?, ?, ?, ?, ?)"
_SELECT = f"""
    SELECT edits.*, {OWNER}, coalesce(
        (SELECT live_until FROM sessions WHERE clone = edits.clone AND session = edits.session), 0
    ) AS live_until
    FROM edits CROSS JOIN clones ON clones.id = edits.clone WHERE clones.listed AND """


class Edits(Struct):
    db: Database

    def of_file(self, path: str) -> list[Edit]:
        return self.db.rows(Edit, _SELECT + "edits.key = ? ORDER BY at DESC", fold(path))

    def starting_with(self, key: str) -> list[Edit]:
        query = _SELECT + "edits.key BETWEEN ? AND ? ORDER BY edits.key, at DESC"
        return self.db.rows(Edit, query, key, key + "\U0010ffff")

    def own(self) -> list[Edit]:
        """This clone's edits, newest first."""
        return self.db.rows(Edit, _SELECT + "edits.clone = ? ORDER BY at DESC, edits.key", HERE)

    def put(self, edits: list[Edit]) -> None:
        for edit in edits:
            vars(edit)["key"] = fold(edit.path)
        self.db.put("edits", _COLUMNS, edits)

    def note_write(self, edit: Edit) -> None:
        """Record an open edit. One that git has already vouched for stays published."""
        changed = self.db.run(
            f"UPDATE edits SET at = ?, branch = ? WHERE {_SAME}", edit.at, edit.branch, *_key(edit)
        )
        if not changed:
            self.put([edit])

    def mark_reviewed(self, edits: list[Edit]) -> None:
        for edit in edits:
            self.db.run(f"UPDATE edits SET reviewed = 1 WHERE {_SAME}", *_key(edit))

    def drop(self, edit: Edit) -> bool:
        """Remove an edit, unless it has been made again since it was read."""
        return bool(
            self.db.run(f"DELETE FROM edits WHERE {_SAME} AND at = ?", *_key(edit), edit.at)
        )

    def pass_to_parent(self, session: str, subagent: str | None = None) -> None:
        """Make a finished subagent's edits, or those of all, the session's own."""
        self.db.run(
            """UPDATE OR REPLACE edits SET subagent = ''
            WHERE clone = '' AND session = ? AND subagent = coalesce(?, subagent)""",
            *(session, subagent),
        )

    def put_encounters(self, encounters: list[Encounter]) -> None:
        self.db.put("encounters", _ENCOUNTER_COLUMNS, encounters)

    def encounters(self, condition: str, *values: object) -> list[Encounter]:
        query = f"""SELECT encounters.*, {OWNER} FROM encounters JOIN clones ON id = clone
            WHERE listed AND {condition} ORDER BY at DESC, path"""
        return self.db.rows(Encounter, query, *values)


def _key(edit: Edit) -> tuple[str, ...]:
    return edit.clone, fold(edit.path), edit.session, edit.subagent, edit.tree, edit.state
