"""The journal: for each file, what the hooks saw and the ownership that it is replayed into.

It is plain files, so that a damaged database costs no rescue copy. Hooks only add files; whoever
asks about ownership does the replaying. spec/lines.md gives the format.
"""

from __future__ import annotations

import os
import time

from refcoord.clone.clone import JOURNAL
from refcoord.core import limits
from refcoord.core.model import Attribution, Struct, Version
from refcoord.git.worktree import Worktree
from refcoord.lines.versions import PRIVATE, VersionStore, append_privately, read_file
from refcoord.system import fast
from refcoord.system.files import file_version, read_bytes, remove, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from refcoord.lines.diff import Hunk

VERSION = 2

# The names of a file's journal files, or how they start.
OWNERSHIP, STEP, SEEN, HISTORY = "sheet", "step-", "seen-", "history"


class AnnouncedEdit(Struct):
    """A change that an editing tool is about to make."""

    by: Attribution
    # The file as it will be, and where the tool quotes it. None where that cannot be foreseen.
    outcome: Version | None = None
    hunks: list[Hunk] | None = None


class Observation(Struct):
    """A file as a hook saw it."""

    at: float
    # None if git said that it was unchanged.
    version: Version | None
    # Who made it so, if the hook knows.
    by: Attribution | None = None
    announced: AnnouncedEdit | None = None


def digest(text: str) -> str:
    return fast.blake2b(text.encode(errors="backslashreplace"), digest_size=10).hexdigest()


def tree_folder(tree: Worktree) -> str:
    return os.sep.join((tree.state_dir, JOURNAL, digest(tree.name)))


class FileJournal:
    """All that the journal holds on one file of one worktree."""

    __slots__ = ("file", "folder", "path", "store")

    def __init__(self, tree: Worktree, path: str) -> None:
        self.path = path
        self.file = tree.absolute(path)
        self.folder = tree_folder(tree) + os.sep + digest(path)
        self.store = VersionStore(tree)

    def names(self, prefix: str | tuple[str, ...] = "") -> list[str]:
        return list_folder(self.folder, prefix)

    def look(
        self, by: Attribution | None = None, most: int = limits.KEPT_FILE_BYTES
    ) -> tuple[Version, bytes | None]:
        """Read the working file and keep its content, unless that is over `most` bytes."""
        version, data = read_file(self.file, most)
        if data is not None:
            self.keep(version, data, by)
        elif by and not version.mode:
            self.account_for()
        return version, data

    def look_once(
        self, by: Attribution | None = None, most: int = limits.KEPT_FILE_BYTES
    ) -> Version:
        """Do as `look`, unless that has been done since the file last changed."""
        stamp = file_version(self.file)
        if not (version := self.seen_as(stamp)):
            version = self.look(by, most)[0]
            self.write(SEEN + digest(stamp), {"file": stored_version(version)})
        return version

    def has_seen(self, stamp: str) -> bool:
        return os.access(self.folder + os.sep + SEEN + digest(stamp), os.F_OK)

    def seen_as(self, stamp: str) -> Version | None:
        """The version that `look_once` found while the file had this stamp."""
        from refcoord.lines.journal_files import load_seen

        return load_seen(self, SEEN + digest(stamp))

    def keep(self, version: Version, data: bytes, by: Attribution | None = None) -> None:
        """Store a content, and list it in the file's history."""
        self.store.put(data, version.id)
        authors, cause = (by.authors, by.cause) if by else (None, "")
        line = fast.dumps([self.path, int(time.time()), stored_version(version), authors, cause])
        if not os.path.isdir(self.folder):
            os.makedirs(self.folder, exist_ok=True)
        append_privately(self.folder + os.sep + HISTORY, f"\n{line}".encode())

    def account_for(self) -> None:
        """Note that the versions so far are not vanished work, if they are gone."""
        if os.path.exists(history := self.folder + os.sep + HISTORY):
            append_privately(history, f"\n{fast.dumps([self.path])}".encode())

    def add(self, seen: Observation) -> None:
        facts: dict[str, object] = {
            "at": seen.at,
            "file": seen.version and stored_version(seen.version),
            "by": seen.by and _stored_attribution(seen.by),
        }
        if edit := seen.announced:
            facts["announced"] = {
                "by": _stored_attribution(edit.by),
                "outcome": edit.outcome and stored_version(edit.outcome),
                "hunks": edit.hunks,
            }
        self.write(f"{STEP}{time.time_ns():020}-{os.urandom(4).hex()}", facts)

    def write(self, name: str, facts: dict[str, Any]) -> None:
        content = f"{fast.dumps(self.path)}\n{fast.dumps([facts | {'version': VERSION}, []])}\n"
        write_atomically(self.folder + os.sep + name, content.encode(), PRIVATE)

    def read(self, name: str) -> bytes | None:
        return read_bytes(self.folder + os.sep + name)

    def remove(self, name: str) -> None:
        remove(self.folder + os.sep + name)


def stored_version(version: Version) -> list[object]:
    return [version.mode, version.id, version.size, version.permissions, version.changed_at]


def _stored_attribution(by: Attribution) -> dict[str, object]:
    return {"authors": by.authors, "cause": by.cause, "aware": by.aware, "call": by.call}


def journalled_paths(
    tree: Worktree, having: str | tuple[str, ...] = (OWNERSHIP, STEP)
) -> list[str]:
    """The files of a worktree that have such journal files: by default, any to replay."""
    root = tree_folder(tree)
    paths = (path_in(os.path.join(root, journal), having) for journal in list_folder(root))
    return list(filter(None, paths))


def path_in(folder: str, having: str | tuple[str, ...] = "") -> str:
    """Read whose journal a folder is. "" if no such file in it says."""
    for name in list_folder(folder, having):
        try:
            with open(os.path.join(folder, name), "rb") as file:
                named = fast.loads((file.readline().strip() or file.readline()).decode())
            return str(named[0] if name == HISTORY else named)
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            continue  # just replayed, or damaged: git still lists the file if it is dirty
    return ""


def list_folder(folder: str, prefix: str | tuple[str, ...] = "") -> list[str]:
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return []
    return sorted(name for name in names if name.startswith(prefix) and not name.endswith(".tmp"))
