"""Edits in the view: who has changed which file, and how far the change has come."""

from __future__ import annotations

from refcoord.core.model import (
    HERE,
    MERGE_CONFLICT,
    OPEN,
    Actor,
    Edit,
    OverlapNotice,
    Struct,
    Target,
)
from refcoord.core.paths import LAST_CHARACTER, covers, index_key, normalize
from refcoord.view.claims import OWNER
from refcoord.view.database import Database

_COLUMNS = """clone session session_kind branch path key state at commit_id marks tree subagent
    version base ranges"""
_NOTICE_COLUMNS = "clone session session_kind branch to_clone to_session path cause at"
_SAME = "(clone, key, session, subagent, tree, state) = (?, ?, ?, ?, ?, ?)"
_SELECT = f"""
    SELECT edits.*, {OWNER}, coalesce(
        (SELECT live_until FROM sessions WHERE clone = edits.clone AND session = edits.session), 0
    ) AS live_until
    FROM edits CROSS JOIN clones ON clones.id = edits.clone WHERE clones.listed AND """


class Edits(Struct):
    db: Database

    def all(self) -> list[Edit]:
        return self.starting_with("")

    def of_file(self, path: str) -> list[Edit]:
        return self.db.rows(Edit, _SELECT + "edits.key = ? ORDER BY at DESC", normalize(path))

    def starting_with(self, key: str) -> list[Edit]:
        query = _SELECT + "edits.key BETWEEN ? AND ? ORDER BY edits.key, at DESC"
        return self.db.rows(Edit, query, key, key + LAST_CHARACTER)

    def under(self, target: Target) -> list[Edit]:
        return [edit for edit in self.starting_with(index_key(target)) if covers(target, edit.path)]

    def own(self) -> list[Edit]:
        """This clone's edits, newest first."""
        return self.db.rows(Edit, _SELECT + "edits.clone = ? ORDER BY at DESC, edits.key", HERE)

    def of_session(self, session: str) -> list[Edit]:
        """The edits of one of this clone's sessions, newest first."""
        query = _SELECT + "(edits.clone, edits.session) = ('', ?) ORDER BY at DESC, edits.key"
        return self.db.rows(Edit, query, session)

    def put(self, edits: list[Edit]) -> None:
        for edit in edits:
            vars(edit)["key"] = normalize(edit.path)
        self.db.put("edits", _COLUMNS, edits)

    def open_here(self, tree: str, path: str | None = None) -> list[Edit]:
        """The open edits in one of this clone's worktrees, of one file or of all."""
        query = _SELECT + "(edits.clone, tree, state) = ('', ?, 'open') AND {} ORDER BY at DESC"
        if path is None:
            return self.db.rows(Edit, query.format("1"), tree)
        return self.db.rows(
            Edit, query.format("(edits.key, path) = (?, ?)"), tree, normalize(path), path
        )

    def is_open(self, actor: Actor, tree: str, path: str) -> bool:
        values = (HERE, normalize(path), actor.session, actor.subagent, tree, OPEN)
        return bool(self.db.column(f"SELECT 1 FROM edits WHERE {_SAME}", *values))

    def open_paths(self, session: str, tree: str) -> list[str]:
        query = """SELECT DISTINCT path FROM edits
            WHERE (clone, session, tree, state) = ('', ?, ?, 'open')"""
        return self.db.column(query, session, tree)

    def paths_open_in(self, tree: str) -> set[str]:
        query = "SELECT path FROM edits WHERE (clone, tree, state) = ('', ?, 'open')"
        return set(self.db.column(query, tree))

    def fingerprint(self) -> list[object]:
        """Something that changes whenever anyone's edits do."""
        return self.db.tuples("SELECT clone, tree, path, state, base, ranges, version FROM edits")

    def set_ranges(self, edit: Edit, base: str, ranges: str) -> None:
        """Describe an edit, unless it has been made again since it was read."""
        if (edit.base, edit.ranges) != (base, ranges):
            statement = f"UPDATE edits SET base = ?, ranges = ? WHERE {_SAME} AND version = ?"
            self.db.run(statement, base, ranges, *_key(edit), edit.version)

    def versions(self, session: str, tree: str, most: int) -> dict[str, set[str]]:
        """The versions in which a session and its subagents last saw the files they changed."""
        query = """SELECT path, version FROM edits
            WHERE (clone, session, tree, state) = ('', ?, ?, 'open') ORDER BY at DESC LIMIT ?"""
        versions: dict[str, set[str]] = {}
        for path, version in self.db.tuples(query, session, tree, most):
            versions.setdefault(path, set()).add(version)
        return versions

    def set_version(self, path: str, tree: str, version: str) -> None:
        query = """UPDATE edits SET version = ?, base = '', ranges = ''
            WHERE (clone, key, tree) = ('', ?, ?) AND version != ?"""
        self.db.run(query, version, normalize(path), tree, version)

    def move_to_branch(self, session: str, tree: str, paths: list[str], branch: str) -> None:
        query = """UPDATE edits SET branch = ?
            WHERE (clone, key, session, tree, state) = ('', ?, ?, ?, 'open')"""
        for path in paths:
            self.db.run(query, branch, normalize(path), session, tree)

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

    def put_overlap_notices(self, notices: list[OverlapNotice]) -> None:
        self.db.put("encounters", _NOTICE_COLUMNS, notices)

    def own_overlap_notices(self) -> list[OverlapNotice]:
        return self._overlap_notices("clone = ''")

    def overlap_notices_received(self) -> list[OverlapNotice]:
        """The notices that other clones have sent to this one's sessions."""
        return self._overlap_notices("to_clone = '' AND clone != ''")

    def overlap_notices_here(self) -> list[OverlapNotice]:
        """The notices from or to this clone."""
        return self._overlap_notices("'' IN (clone, to_clone)")

    def merge_conflict_notices(self) -> list[OverlapNotice]:
        return self._overlap_notices("cause = ?", MERGE_CONFLICT)

    def drop_own_unreleased(self) -> None:
        self.db.run("DELETE FROM edits WHERE clone = '' AND state != 'released'")

    def _overlap_notices(self, condition: str, *values: object) -> list[OverlapNotice]:
        query = f"""SELECT encounters.*, {OWNER} FROM encounters JOIN clones ON id = clone
            WHERE listed AND {condition} ORDER BY at DESC, path"""
        return self.db.rows(OverlapNotice, query, *values)


def _key(edit: Edit) -> tuple[str, ...]:
    return edit.clone, normalize(edit.path), edit.session, edit.subagent, edit.tree, edit.state
