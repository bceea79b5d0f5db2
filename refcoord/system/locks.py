"""A lock between processes that no crash can leave behind."""

from refcoord.core.errors import RefcoordError
from refcoord.system.fast import connect
from refcoord.system.sqlite import is_busy


class LockTimeoutError(RefcoordError):
    """Another process held the lock for the whole wait."""


class FileLock:
    """A lock that is held as an exclusive transaction on an empty database.

    SQLite already locks well on every system.
    """

    def __init__(self, path: str, timeout: float) -> None:
        self._path = path
        self._timeout = timeout

    def __enter__(self) -> None:
        self._connection = connect(self._path, timeout=self._timeout)
        try:
            self._connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except Exception as error:
            self._connection.close()
            if not is_busy(error):
                raise
            raise LockTimeoutError("another refcoord process is busy here. Try again.") from None

    def __exit__(self, *_: object) -> None:
        self._connection.close()
