"""A working file's content at one moment."""

from __future__ import annotations

from refcoord.core.model import Struct

FILE_MODE, EXECUTABLE_MODE, LINK_MODE = "100644", "100755", "120000"


class Snapshot(Struct):
    """A working file at one moment. Its `mode` is "" if there is none."""

    mode: str
    # For a file too large to compare by line, the id of its version instead.
    data: bytes = b""
    is_large: bool = False
