"""What `rescue` can bring back: each loss, and each other version that was kept (spec L7)."""

import os
from dataclasses import dataclass
from enum import StrEnum

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.core.model import Version
from refcoord.core.text import is_opaque
from refcoord.git.blobs import RecentCommits, is_large, read_entries, to_lines, tree_entries
from refcoord.git.snapshots import Snapshot
from refcoord.git.status import ignored_among
from refcoord.lines.journal import HISTORY, FileJournal, digest, journalled_paths
from refcoord.lines.journal_files import KeptVersion, load_history
from refcoord.lines.losses import Loss
from refcoord.lines.owners import UNOWNED, Owners, session_of, sessions_in
from refcoord.lines.reader import File, converter_for
from refcoord.lines.traces import key_of
from refcoord.lines.versions import read_file
from refcoord.lines.weave import working_text

ID_CHARS = 8


class Kind(StrEnum):
    LOSS = "loss"
    # The last version of a file whose changes went where no hook was looking.
    VANISHED = "vanished"
    VERSION = "version"


@dataclass
class RescueEntry:
    id: str
    kind: Kind
    path: str
    session: str
    at: float
    # None for a loss that the first journal stored, which has only its weave.
    version: Version | None
    loss: Loss | None = None
    authors: Owners = (UNOWNED,)
    # Whether the file has been committed since.
    is_outdated: bool = False

    @property
    def is_own_doing(self) -> bool:
        loss = self.loss
        return bool(
            loss and loss.by_itself and (not loss.by or loss.session in sessions_in(loss.by))
        )


def loss_id(path: str, loss: Loss) -> str:
    return digest(f"{path}\0{loss.session}\0{loss.at}")[:ID_CHARS]


def find_entries(
    clone: Clone, files: dict[str, File], now: float, *, every: bool
) -> list[RescueEntry]:
    """List a worktree's entries by path, the newest first. `files` are all its changed files.

    Without `every`, versions that are merely earlier are left out.
    """
    losses = [
        RescueEntry(loss_id(path, x), Kind.LOSS, path, x.session, x.at, x.version, x)
        for path, file in files.items()
        for x in (file.ownership.losses if file.ownership else [])
    ]
    found = [*reversed(losses), *_version_entries(clone, files, now, every=every)]
    return sorted(found, key=lambda entry: (entry.path, -entry.at))


def content_of(clone: Clone, entry: RescueEntry) -> bytes | None:
    """The file as the entry has it. None if it was too large to keep, or has been dropped."""
    lines = working_text(entry.loss.load_weave()) if entry.loss else []
    data = exact_content(clone, entry, lines)
    if data is None and lines and not is_large(lines):
        return converter_for(clone, []).smudge(entry.path, lines)
    return data


def exact_content(clone: Clone, entry: RescueEntry, lines: list[str]) -> bytes | None:
    """The bytes that a hook saw, unless they are not these `lines`: an edit may have followed."""
    version = entry.version
    if not (version and version.mode):
        return None
    data = FileJournal(clone.tree, entry.path).store.get(version.id)
    if data is None or not lines or version.is_large:
        return data
    snapshot = Snapshot(mode=version.mode, data=data)
    is_same = lines in (
        to_lines(snapshot),
        converter_for(clone, [entry.path]).clean(entry.path, snapshot, []),
    )
    return data if is_same else None


def line_keys(data: bytes) -> set[str]:
    """A content's lines in any layout. What is not text is one line."""
    text = data.decode(errors="surrogateescape")
    return {digest(text)} if "\0" in text else set(map(key_of, text.split("\n"))) - {""}


def present_keys(clone: Clone, path: str) -> set[str]:
    """The lines that a file has today, in the tree or in HEAD."""
    committed = read_entries(clone.git, tree_entries(clone.git, "HEAD", [path])).get(path, [])
    keys = set() if is_opaque(committed) else set(map(key_of, committed))
    return keys | line_keys(read_file(clone.tree.absolute(path))[1] or b"")


def _version_entries(
    clone: Clone, files: dict[str, File], now: float, *, every: bool
) -> list[RescueEntry]:
    paths = journalled_paths(clone.tree, HISTORY)
    paths = sorted(set(paths).difference(ignored_among(clone.git, paths)))
    candidates = [
        pair for path in paths for pair in _candidates(clone, path, files.get(path), every=every)
    ]
    if not candidates:
        return []
    paths = sorted({kept.path for kept, _ in candidates})
    commits = RecentCommits(clone.git, paths, now - 2 * limits.HISTORY_KEPT)
    converter = converter_for(clone, paths)
    sizes = {kept.version.size for kept, is_gone in candidates if is_gone}
    moved = _contents_today(clone, list(files), sizes)
    found = []
    for kept, is_gone in candidates:
        path, version = kept.path, kept.version
        data = FileJournal(clone.tree, path).store.get(version.id)
        if data is None or commits.hold(path, data, converter):
            continue
        is_outdated = commits.last_change(path) > kept.last_at
        has_vanished = is_gone and not is_outdated and version.id not in moved
        if has_vanished or every:
            authors = kept.authors or (UNOWNED,)
            entry = RescueEntry(
                id=digest(f"{path}\0{version.id}\0{version.permissions}")[:ID_CHARS],
                kind=Kind.VANISHED if has_vanished else Kind.VERSION,
                path=path,
                session=session_of(authors[0]),
                at=kept.last_at,
                version=version,
                authors=authors,
                is_outdated=is_outdated,
            )
            found.append(entry)
    return found


def _candidates(
    clone: Clone, path: str, file: File | None, *, every: bool
) -> list[tuple[KeptVersion, bool]]:
    """The versions that no loss or file shows, and whether each may have vanished."""
    journal = FileJournal(clone.tree, path)
    history = load_history(journal)[::-1]
    is_changed = bool(file and file.owners) and os.path.lexists(journal.file)
    if not history or (is_changed and not every):
        return []
    losses = file.ownership.losses if file and file.ownership else []
    shown = {read_file(journal.file)[0].id, *(x.version.id for x in losses if x.version)}
    last = history[0]
    # What a tool wrote, or took away, has been replayed and is a loss if it is one.
    is_gone = not (is_changed or last.authors or last.is_accounted_for)
    is_gone = is_gone and not any(loss.at >= last.last_at for loss in losses)
    return [
        (kept, is_gone and kept is last)
        for kept in history
        if kept.version.id not in shown and (every or (is_gone and kept is last))
    ]


def _contents_today(clone: Clone, paths: list[str], sizes: set[int]) -> set[str]:
    """The ids of those of these files that have one of these sizes."""
    files = filter(os.path.lexists, map(clone.tree.absolute, paths))
    return {read_file(file)[0].id for file in files if os.lstat(file).st_size in sizes}
