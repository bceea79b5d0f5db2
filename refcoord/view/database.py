"""The SQLite file that holds the view, shared by every process of one clone."""

from __future__ import annotations

import os

from refcoord.core.errors import RefcoordError
from refcoord.system.fast import connect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, TypeVar

    from refcoord.core.model import Struct

    Row = TypeVar("Row", bound=Struct)

VERSION = 2
MEMORY = ":memory:"

_TIMEOUT = 10
# Hooks exit without closing, and the next process to open the file reads the whole log.
_LOG_BYTES = 128 << 10


class Database:
    """A connection. Statements commit at once, unless inside `with database:`, which may nest."""

    __slots__ = ("_connection", "_depth", "_path")

    def __init__(self, path: str, *, read_only: bool = False) -> None:
        self._path = path
        self._depth = 0
        name = _read_only_uri(path) if read_only else path
        self._connection = connect(name, timeout=_TIMEOUT, isolation_level=None, uri=read_only)
        self.run("PRAGMA synchronous = NORMAL")
        if self.value("PRAGMA user_version") != VERSION:
            self._migrate()

    def __enter__(self) -> None:
        if not self._depth:
            self.run("BEGIN IMMEDIATE")
        self._depth += 1

    def __exit__(self, failure: object, *_: object) -> None:
        self._depth -= 1
        if not self._depth and self._connection.in_transaction:
            self.run("ROLLBACK" if failure else "COMMIT")

    def run(self, statement: str, *values: object) -> int:
        """Run a statement, and return how many rows changed."""
        return self._connection.execute(statement, values).rowcount

    def tuples(self, query: str, *values: object) -> list[Any]:
        return self._connection.execute(query, values).fetchall()

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.tuples(query, *values)]

    def value(self, query: str, *values: object) -> Any:
        found = self.tuples(query, *values)
        return found[0][0] if found else None

    def rows(self, shape: type[Row], query: str, *values: object) -> list[Row]:
        cursor = self._connection.execute(query, values)
        names = [column[0] for column in cursor.description]
        return [shape(**dict(zip(names, row, strict=True))) for row in cursor]

    def put(self, table: str, columns: str, things: Iterable[object]) -> None:
        """Insert or replace one row for each thing, from its attributes named in `columns`."""
        names = columns.split()
        self._connection.executemany(
            f"REPLACE INTO {table} ({', '.join(names)}) VALUES ({placeholders(names)})",
            ([getattr(thing, name) for name in names] for thing in things),
        )

    def get(self, key: str, default: Any = None) -> Any:
        value = self.value("SELECT value FROM meta WHERE key = ?", key)
        return default if value is None else value

    def set(self, key: str, value: object) -> None:
        self.run("REPLACE INTO meta VALUES (?, ?)", key, value)

    def foreign_changes(self) -> int:
        """A number that moves whenever another process commits."""
        return int(self.value("PRAGMA data_version"))

    def trim_log(self) -> None:
        """Empty a long write-ahead log, unless that would mean waiting."""
        if self._connection.total_changes and os.path.getsize(self._path + "-wal") > _LOG_BYTES:
            self.run("PRAGMA busy_timeout = 0")
            self.value("PRAGMA wal_checkpoint(TRUNCATE)")
            self.run(f"PRAGMA busy_timeout = {_TIMEOUT * 1000}")

    def copy_in_memory(self) -> Database:
        """A copy that can be written, and is forgotten when closed."""
        copy = Database(MEMORY)
        self._connection.backup(copy._connection)
        return copy

    def close(self) -> None:
        self._connection.close()

    def _migrate(self) -> None:
        from refcoord.system.locks import FileLock
        from refcoord.view.schema import MIGRATIONS

        if self._path != MEMORY:
            # Changing the journal mode does not wait its turn as other statements do.
            with FileLock(self._path + ".lock", _TIMEOUT):
                self.value("PRAGMA journal_mode = WAL")
        with self:
            version = self.value("PRAGMA user_version")
            if version > VERSION:
                raise RefcoordError(
                    "a newer refcoord wrote this clone's state. Upgrade, then run: refcoord init"
                )
            for statement in ";".join(MIGRATIONS[version:]).split(";"):
                self.run(statement)
            self.run(f"PRAGMA user_version = {VERSION}")


def placeholders(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


def is_missing(path: str) -> bool:
    """Whether the file is absent or empty. SQLite would take either for a new database."""
    return not (os.path.exists(path) and os.path.getsize(path))


def _read_only_uri(path: str) -> str:
    from pathlib import Path

    # A reader needs the log's files, and could not make them. Without a log, the file is all.
    return Path(path).as_uri() + ("?immutable=1" if is_missing(path + "-wal") else "?mode=ro")
