"""Whole-file reads and writes. Uses `os` alone, because hooks cannot afford `pathlib`."""

import os


def read_bytes(path: str) -> bytes | None:
    """The file's content, or None if no file is there."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def write_atomically(
    path: str, content: bytes, mode: int = 0o666, *, durable: bool = False
) -> None:
    """Replace the file so that neither a reader nor a kill finds it half written.

    With `durable`, nor does a power cut.
    """
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        remove(draft)


def remove(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)


def stamp(path: str, *, follow_link: bool = True) -> tuple[int, ...]:
    """Changes whenever the file does. Empty if there is none."""
    try:
        status = os.stat(path, follow_symlinks=follow_link)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_version(path: str) -> str:
    """Like `stamp`, as text, and of a symlink itself rather than of what it points to."""
    return "-".join(map(str, stamp(path, follow_link=False)))
