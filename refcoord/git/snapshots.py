"""Reading a working file as it is at this moment."""

from __future__ import annotations

import os
import stat

from refcoord.core import limits
from refcoord.core.model import Struct

FILE_MODE, EXECUTABLE_MODE, LINK_MODE = "100644", "100755", "120000"


class Snapshot(Struct):
    """A working file at one moment. Its `mode` is "" if there is none."""

    mode: str
    # For a file too large to keep, its size and time instead.
    data: bytes = b""
    is_large: bool = False


def take_snapshot(file: str) -> Snapshot:
    try:
        status = os.lstat(file)
        if stat.S_ISLNK(status.st_mode):
            return Snapshot(mode=LINK_MODE, data=os.fsencode(os.readlink(file)))
        if not stat.S_ISREG(status.st_mode):
            return Snapshot(mode="")
        mode = EXECUTABLE_MODE if status.st_mode & stat.S_IXUSR else FILE_MODE
        if status.st_size > limits.JOURNAL_FILE_BYTES:
            return Snapshot(
                mode=mode, data=b"%d %d" % (status.st_size, status.st_mtime_ns), is_large=True
            )
        with open(file, "rb") as handle:
            return Snapshot(mode=mode, data=handle.read())
    except (FileNotFoundError, NotADirectoryError):
        return Snapshot(mode="")
