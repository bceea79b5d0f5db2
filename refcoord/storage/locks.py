"""A lock between processes that no crash can leave behind."""

import sqlite3

from refcoord.errors import RefcoordError


class LockTimeoutError(RefcoordError):
    """Another process held the lock for the whole wait."""


class FileLock:
    """An exclusive transaction on an empty database: SQLite already locks well on every system."""

    def __init__(self, path: str, patience: float) -> None:
        self._path = path
        self._patience = patience

    def __enter__(self) -> None:
        self._connection = sqlite3.connect(self._path, timeout=self._patience)
        try:
            self._connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            self._connection.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise LockTimeoutError("another refcoord process is busy here. Try again.") from None

    def __exit__(self, *_: object) -> None:
        self._connection.close()
