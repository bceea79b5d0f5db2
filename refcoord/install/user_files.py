"""Changing files that belong to the user."""

import os
import stat
from pathlib import Path

from refcoord.storage.system.files import read_bytes, remove, write_atomically


def content_of(path: Path) -> bytes | None:
    return read_bytes(str(path))


def rewrite(path: Path, content: bytes | None, new_mode: int = 0o666) -> None:
    """Replace the content, or with None delete the file. Symlinks and permissions stay."""
    target = Path(os.path.realpath(path))
    if content == content_of(target):
        return
    if content is None:
        remove(str(target))
    elif target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
        write_atomically(str(target), content, mode)
        target.chmod(mode)  # the umask may have narrowed it
    else:
        write_atomically(str(target), content, new_mode)
