"""Looking into a clone's journal, and trimming it."""

import time
import zlib
from contextlib import closing

from refcoord.clone.clone import Clone
from refcoord.git.worktree import find_worktree
from refcoord.sync import housekeeping


def entries(who, *options):
    return who.refcoord("rescue", "--list", "--json", *options).json["files"]


def is_kept(checkout, text):
    """Whether any file of refcoord's holds this text, compressed or not."""
    for file in filter(lambda f: f.is_file(), checkout.path.glob(".git/refcoord/**/*")):
        content = file.read_bytes()
        if file.parent.name == "versions" and file.name != "growth":
            content = zlib.decompress(content)
        if text.encode() in content:
            return True
    return False


def journal_bytes(checkout):
    files = checkout.path.glob(".git/refcoord/journal/**/*")
    return sum(file.stat().st_size for file in files if file.is_file())


def tidy(checkout, later=0, interval=0):
    """Tidy in this process, so that a test can lower the limits."""
    clone = Clone(find_worktree(str(checkout.path)))
    with closing(clone.db):
        housekeeping.tidy(clone, time.time() + later, interval)
