"""Reading how a command ended from Codex's transcript, since its hook is not told."""

from __future__ import annotations

import os

from refcoord.clients.base import first_of
from refcoord.system import fast

_BYTES_READ = 1 << 18


def has_failed(transcript: str, call_id: str) -> bool:
    """Whether the end of the transcript shows that this call exited with a code other than 0."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _BYTES_READ, 0))
            lines = file.read().split(b"\n")
        for line in reversed(lines):
            if b'"exit_code"' in line and call_id.encode() in line:
                item = first_of(first_of(fast.loads(line.decode()), "payload"), "item")
                if first_of(item, "id") == call_id:
                    return bool(first_of(item, "exit_code"))
    except (OSError, ValueError):  # there is no transcript, or the line is cut short
        pass
    return False
