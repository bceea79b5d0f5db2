"""The journal: for each file, the changes that hooks saw and the ownership built from them.

It is plain files, so that a damaged database costs no rescue copy. Hooks only add files; whoever
asks about ownership replays them. spec/lines.md gives the format.
"""

from __future__ import annotations

import os
import time

from refcoord.clone.clone import JOURNAL
from refcoord.core.errors import RefcoordError
from refcoord.core.model import Struct
from refcoord.git.snapshots import Snapshot
from refcoord.git.worktree import Worktree
from refcoord.system import fast
from refcoord.system.files import read_bytes, remove, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 1

OWNERSHIP, STEP, SEEN = "sheet", "step-", "seen-"

_PRIVATE = 0o600
# The longest that a write waits, as for the person's permission.
_WRITE_TAKES = 600


class ObservedChange(Struct):
    """A change as a hook saw it, in working form."""

    author: str
    # None if the file was clean.
    before: Snapshot | None
    after: Snapshot
    deliberate: bool = False


def digest(text: str) -> str:
    return fast.blake2b(text.encode(errors="backslashreplace"), digest_size=10).hexdigest()


def tree_folder(tree: Worktree) -> str:
    return os.sep.join((tree.state_dir, JOURNAL, digest(tree.name)))


class FileJournal:
    """All that the journal holds on one file of one worktree."""

    __slots__ = ("folder", "path")

    def __init__(self, tree: Worktree, path: str) -> None:
        self.path = path
        self.folder = tree_folder(tree) + os.sep + digest(path)

    def names(self, prefix: str | tuple[str, ...] = "") -> list[str]:
        return list_folder(self.folder, prefix)

    def keep(self, token: str, snapshot: Snapshot) -> None:
        """Remember how the file looked before something that may change it."""
        self.forget(token)  # renaming over a file makes ext4 flush it
        self.write(SEEN + digest(token), {}, [snapshot])

    def has_kept(self, token: str) -> bool:
        return os.access(self.folder + os.sep + SEEN + digest(token), os.F_OK)

    def kept(self, token: str) -> Snapshot | None:
        try:
            found = self.read(SEEN + digest(token))
        except ValueError:
            return None  # a damaged copy is as good as none
        return found[1][0] if found else None

    def was_touched_since(self, token: str) -> bool:
        """Whether anyone else has been at the file since it was kept, or is about to be."""
        since = self._modified(SEEN + digest(token))
        return any(
            self._modified(name) >= (since - _WRITE_TAKES if name.startswith(SEEN) else since)
            for name in self.names()
            if name != SEEN + digest(token)
        )

    def forget(self, token: str) -> None:
        self.remove(SEEN + digest(token))

    def add(self, observed: ObservedChange) -> None:
        facts = {"author": observed.author, "deliberate": observed.deliberate}
        snapshots = [observed.after, *filter(None, [observed.before])]
        self.write(f"{STEP}{time.time_ns():020}-{os.getpid()}", facts, snapshots)

    def observed(self, name: str) -> ObservedChange:
        """Read one observed change. Raises `ValueError` if it is damaged."""
        facts, (after, *before) = self.read(name) or ({}, [])
        if "author" not in facts:
            raise ValueError("not an observed change")
        return ObservedChange(
            author=facts["author"],
            before=before[0] if before else None,
            after=after,
            deliberate=facts.get("deliberate", False),
        )

    def write(self, name: str, facts: dict[str, Any], snapshots: list[Snapshot]) -> None:
        shapes = [(s.mode, len(s.data), s.is_large) for s in snapshots]
        facts = facts | {"version": VERSION}
        header = f"{fast.dumps(self.path)}\n{fast.dumps([facts, shapes])}\n".encode()
        content = b"".join([header, *(snapshot.data for snapshot in snapshots)])
        write_atomically(os.path.join(self.folder, name), content, _PRIVATE)

    def read(self, name: str) -> tuple[dict[str, Any], list[Snapshot]] | None:
        """Read one file's facts and snapshots, or None if it is missing.

        Raises `ValueError` if it is damaged, and `RefcoordError` if it is too new.
        """
        content = read_bytes(os.path.join(self.folder, name))
        if content is None:
            return None
        _, header, rest = content.split(b"\n", 2)
        try:
            facts, *layout = fast.loads(header.decode())
            _require_known_version(facts)
            [shapes] = layout
            if sum(size for _, size, _ in shapes) != len(rest):
                raise ValueError("cut short")
        except TypeError as error:
            raise ValueError("not a journal file") from error
        snapshots = []
        for mode, size, is_large in shapes:
            snapshots.append(Snapshot(mode=mode, data=rest[:size], is_large=is_large))
            rest = rest[size:]
        return facts, snapshots

    def remove(self, name: str) -> None:
        remove(os.path.join(self.folder, name))

    def _modified(self, name: str) -> float:
        try:
            return os.stat(os.path.join(self.folder, name)).st_mtime
        except FileNotFoundError:  # it was replayed this very moment
            return time.time()


def _require_known_version(facts: object) -> None:
    """Stop at a newer release's file, which would otherwise count as damaged and be replaced."""
    if not isinstance(facts, dict):
        raise ValueError("not a journal file")
    if (version := facts.get("version", 1)) > VERSION:
        raise RefcoordError(
            f"a newer refcoord wrote this clone's journal (version {version}). Upgrade refcoord."
        )


def journalled_paths(tree: Worktree) -> list[str]:
    """The files of a worktree that have a saved ownership or an observed change."""
    paths = []
    root = tree_folder(tree)
    for journal in list_folder(root):
        for name in list_folder(os.path.join(root, journal), (OWNERSHIP, STEP)):
            try:
                with open(os.path.join(root, journal, name), "rb") as file:
                    paths.append(str(fast.loads(file.readline().decode())))
                break
            except (FileNotFoundError, ValueError):
                continue  # just replayed, or damaged: git still lists the file if it is dirty
    return paths


def list_folder(folder: str, prefix: str | tuple[str, ...] = "") -> list[str]:
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return []
    return sorted(name for name in names if name.startswith(prefix) and not name.endswith(".tmp"))
