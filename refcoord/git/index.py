"""Building a commit beside the user's index, and landing it in one step."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from refcoord.core.errors import RefcoordError
from refcoord.core.limits import DAY
from refcoord.git.blobs import Entry
from refcoord.git.run import Git
from refcoord.git.worktree import Worktree
from refcoord.system.files import read_bytes, remove, replace, stamp

_LOCK_TIMEOUT = 30
_DRAFT_PREFIX = "refcoord-index-"
_LANDED, _OVERTAKEN, _LOCKED, _FAILED = range(4)


def index_file(tree: Worktree) -> str:
    return os.path.join(tree.git_dir, "index")


@contextmanager
def draft_index(tree: Worktree) -> Iterator[Git]:
    """Yield a `Git` that works on a copy of the index.

    The copy sits beside the real one, as a split index needs.
    """
    draft = os.path.join(tree.git_dir, _DRAFT_PREFIX + os.urandom(6).hex())
    for name in os.listdir(tree.git_dir):
        old = os.path.join(tree.git_dir, name)
        if name.startswith(_DRAFT_PREFIX) and stamp(old)[-1:] < ((time.time() - DAY) * 1e9,):
            remove(old)  # its process was killed
    try:
        times = stamp(index_file(tree))
        if content := read_bytes(index_file(tree)):
            with open(draft, "wb") as file:
                file.write(content)
            os.utime(draft, ns=(times[2], times[2]))  # git compares files' times with it
        yield Git(tree.root, {"GIT_INDEX_FILE": draft})
    finally:
        remove(draft)


def start_from(draft: Git, commit: str | None) -> None:
    """Make a draft hold just a commit. It keeps the times of unchanged files, for speed."""
    draft.raw("read-tree", *(["--reset", commit] if commit else ["--empty"]))


def set_entries(git: Git, entries: Mapping[str, Entry | None]) -> None:
    """Change the index that `git` sees. None removes a file."""
    nothing = (
        Entry(mode="0", blob="0" * len(git.text("hash-object", "--stdin")))
        if None in entries.values()
        else None
    )
    # Removals first, so that a file can take a folder's place.
    ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
    records = [f"{e.mode} {e.blob}\t{path}\0" for path, entry in ordered if (e := entry or nothing)]
    git.raw("update-index", "-z", "--index-info", stdin=os.fsencode("".join(records)))


def land(
    tree: Worktree, draft: Git, index_was: tuple[int, ...], move_head: Callable[[], bool]
) -> bool:
    """Move HEAD and make `draft` the index, both or neither. False if either had changed.

    Were HEAD to move alone, the next plain commit would undo this one.
    """
    index = index_file(tree)
    lock = index + ".lock"
    ready = draft.variables["GIT_INDEX_FILE"] + "-ready"

    def swap() -> int:
        if not _take_lock(lock):
            return _LOCKED
        try:
            # An interrupted parent removes its draft.
            replace(draft.variables["GIT_INDEX_FILE"], ready)
            if stamp(index) != index_was or not move_head():
                return _OVERTAKEN
            replace(ready, index)
            return _LANDED
        finally:
            remove(ready)
            remove(lock)

    outcome = _beyond_a_kill(swap)
    if outcome == _LOCKED:
        raise RefcoordError(f"{lock} stays in the way. Try again when git has finished.")
    if outcome == _FAILED:
        raise RefcoordError(
            "could not update HEAD and the index. To see how they stand: git status"
        )
    return outcome == _LANDED


def _take_lock(path: str) -> bool:
    give_up = time.monotonic() + _LOCK_TIMEOUT
    while time.monotonic() < give_up:
        try:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666))
        except FileExistsError:
            time.sleep(0.02)
        else:
            return True
    return False


def _beyond_a_kill(step: Callable[[], int]) -> int:
    """Run a short step in a process of its own, which finishes it even if we are killed."""
    if sys.platform == "win32":
        return step()
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return code if code >= 0 else _FAILED
    outcome = _FAILED
    try:
        os.setsid()
        outcome = step()
    finally:
        os._exit(outcome)
