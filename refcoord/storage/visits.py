"""Which worktrees a conversation has worked in. Its end is reported in only one of them."""

import os
import time
from contextlib import suppress

from refcoord.rules import limits
from refcoord.storage.account import account_path
from refcoord.storage.files import read_bytes, remove

_FOLDER = "conversations"


def note_visit(conversation: str, root: str) -> None:
    path = _path(conversation)
    # A sandbox may forbid it. The session's claims in other repositories then expire instead.
    with suppress(OSError):
        if root not in _read(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "ab") as file:
                file.write(os.fsencode(root) + b"\0")


def take_visits(conversation: str) -> list[str]:
    path = _path(conversation)
    roots = _read(path)
    with suppress(OSError):
        remove(path)
        for entry in os.scandir(account_path(_FOLDER)):
            if entry.stat().st_mtime < time.time() - limits.HISTORY_KEPT:
                remove(entry.path)
    return roots


def _read(path: str) -> list[str]:
    return os.fsdecode(read_bytes(path) or b"").split("\0")[:-1]


def _path(conversation: str) -> str:
    return account_path(_FOLDER, "".join(c if c.isalnum() else "-" for c in conversation[:100]))
