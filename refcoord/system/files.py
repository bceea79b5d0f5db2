"""Whole-file reads and writes. Uses `os` alone, because hooks cannot afford `pathlib`."""

from __future__ import annotations

import os
import stat
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

# Two seconds in all.
_PAUSES = (0.001, 0.004, 0.015, 0.03, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6)


def read_bytes(path: str) -> bytes | None:
    """The file's content, or None if no file is there."""

    def read() -> bytes | None:
        try:
            with open(path, "rb", buffering=0) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        except PermissionError:
            if os.path.isdir(path):  # as Windows puts it
                return None
            raise

    return _retry(read)


def write_atomically(
    path: str, content: bytes, mode: int = 0o666, *, durable: bool = False
) -> None:
    """Replace the file so that neither a reader nor a kill finds it half written.

    With `durable`, nor does a power cut.
    """
    if not os.path.isdir(folder := os.path.dirname(path)):
        os.makedirs(folder, exist_ok=True)
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        replace(draft, path)
    except BaseException:
        remove(draft)
        raise


def replace(source: str, destination: str) -> None:
    _retry(lambda: os.replace(source, destination), unprotect=destination)


def remove(path: str) -> None:
    if os.path.lexists(path):
        _retry(lambda: os.unlink(path), unprotect=path)


def remove_tree(path: str) -> None:
    """Remove a file, or a folder with all in it.

    On Windows `shutil.rmtree` stops at git's objects.
    """
    if is_folder(path):
        for name in os.listdir(path):
            remove_tree(os.path.join(path, name))
        _retry(lambda: os.rmdir(path))
    else:
        remove(path)


def stamp(path: str, *, follow_link: bool = True) -> tuple[int, ...]:
    """A value that changes whenever the file does. It is empty if there is no file."""
    try:
        status = os.stat(path, follow_symlinks=follow_link)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_version(path: str) -> str:
    """A file's `stamp` as text. A symlink is not followed."""
    return "-".join(map(str, stamp(path, follow_link=False)))


def _retry(step: Callable[[], T], unprotect: str = "") -> T:
    """Run a step, and on Windows try again while access is denied.

    Windows denies access to a file that is read-only, or open in a hook or a virus scanner.
    """
    for pause in _PAUSES if sys.platform == "win32" else ():
        try:
            return step()
        except PermissionError:
            if os.path.isfile(unprotect) and not os.lstat(unprotect).st_mode & stat.S_IWRITE:
                os.chmod(unprotect, stat.S_IREAD | stat.S_IWRITE)
            time.sleep(pause)
    return step()


def is_folder(path: str) -> bool:
    """Whether this is a real folder, as opposed to a file or a link to a folder."""
    return os.path.isdir(path) and not os.path.islink(path)
