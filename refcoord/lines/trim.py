"""Keeping the journal within its bounds (spec L7)."""

import os
from contextlib import suppress
from enum import IntEnum, auto

from refcoord.clone.clone import JOURNAL, Clone
from refcoord.core import limits
from refcoord.core.errors import RefcoordError
from refcoord.core.model import TERMINAL
from refcoord.core.text import file_list
from refcoord.git.status import ignored_among
from refcoord.lines.entries import RescueEntry
from refcoord.lines.inventory import Holding, all_entries, contents_of_loss, take_stock, worktrees
from refcoord.lines.journal import SEEN, digest
from refcoord.lines.journal_files import compact_history, load_ownership, load_seen, save_ownership
from refcoord.lines.ownership import examine_locked, journal_lock
from refcoord.lines.versions import PRIVATE_FOLDER, VersionStore
from refcoord.system import fast
from refcoord.system.files import remove, remove_tree


class _Worth(IntEnum):
    """Why a content is kept. Over the cap, the lowest goes first."""

    COPY = auto()
    IN_USE = auto()
    THROWN_AWAY = auto()
    VANISHED = auto()


def trim_journal(clone: Clone, now: float) -> None:
    """Drop what is ignored or past its age, and then what matters least until the rest fits."""
    root = clone.tree.state_path(JOURNAL)
    if not os.path.isdir(root):
        return
    store = VersionStore(clone.tree)
    # A journal that is busy, or a newer release's, waits for the next time.
    with suppress(RefcoordError), journal_lock(clone):
        os.chmod(root, PRIVATE_FOLDER)
        store.reset_growth()
        holdings = _drop_ignored(clone, store, take_stock(clone))
        _drop_aged(clone, store, holdings, now)
        if _size_of(root) > limits.JOURNAL_BYTES:
            _fit_cap(clone, store, now)


def _drop_ignored(clone: Clone, store: VersionStore, holdings: list[Holding]) -> list[Holding]:
    """Drop all that is kept of files that git has come to ignore, and return the rest."""
    ignored = {
        tree.tree.name: set(
            ignored_among(tree.git, [h.journal.path for h in _of_tree(holdings, tree)])
        )
        for tree in worktrees(clone)
    }
    dropped: set[str] = set()
    rest = []
    for holding in holdings:
        if holding.clone and holding.journal.path in ignored[holding.clone.tree.name]:
            dropped |= holding.contents
            remove_tree(holding.journal.folder)
        else:
            rest.append(holding)
    others = set().union(*(holding.contents for holding in rest))
    for name in (dropped - others) & store.listing().keys():
        store.drop(name)
    return rest


def _drop_aged(clone: Clone, store: VersionStore, holdings: list[Holding], now: float) -> None:
    is_stock_stale = False
    awaited = set()
    for tree in worktrees(clone):
        # Replaying is what ends a loss.
        paths = [
            holding.journal.path
            for holding in _of_tree(holdings, tree)
            if any(now > loss.at + limits.HISTORY_KEPT for loss in holding.losses)
        ]
        if paths:
            examine_locked(tree, now, paths)
            is_stock_stale = True
        for command in clone.commands.running_at(now, tree.tree.name):
            awaited |= {SEEN + digest(stamp) for stamp in fast.loads(command.stamps).values()}
    for holding in holdings:
        for file in _files_in(holding.journal.folder):
            is_passing = file.name.startswith(SEEN) or file.name.endswith(".tmp")
            lifetime = limits.JOURNAL_COPY_KEPT if is_passing else limits.JOURNAL_KEPT
            if _age(file.path, now) > lifetime and file.name not in awaited:
                remove(file.path)
    if is_stock_stale:
        holdings = take_stock(clone)
    needed = set().union(*(holding.needed for holding in holdings))
    for name, status in store.listing().items():
        lifetime = limits.JOURNAL_COPY_KEPT if name.endswith(".tmp") else limits.HISTORY_KEPT
        if now > status.st_mtime + lifetime and name not in needed:
            store.drop(name)
    for holding in holdings:
        # Only long after its last use, or a hook could be about to write into it.
        is_idle = _age(holding.journal.folder, now) > limits.HOUR
        compact_history(holding.journal)
        if is_idle and not holding.journal.names():
            with suppress(OSError):
                os.rmdir(holding.journal.folder)


def _fit_cap(clone: Clone, store: VersionStore, now: float) -> None:
    # This replays first, because steps may hide fresh losses.
    entries = [entry for _, entry in all_entries(clone, now, every=False)]
    holdings = take_stock(clone)
    worth, large = _appraise(holdings, entries)
    contents = store.listing()
    excess = _size_of(clone.tree.state_path(JOURNAL)) - limits.JOURNAL_BYTES
    dropped = set()
    for name in sorted(
        contents, key=lambda n: (worth.get(n, _Worth.COPY), n not in large, contents[n].st_mtime)
    ):
        if excess <= 0:
            break
        store.drop(name)
        dropped.add(name)
        excess -= contents[name].st_size
    gone = {name for name in dropped if worth.get(name, _Worth.COPY) >= _Worth.THROWN_AWAY}
    paths = {holding.journal.path for holding in holdings if gone & holding.contents}
    for holding in holdings:
        if dropped & holding.contents:
            _forget(holding, dropped)
    # Only the files' own records are left.
    for holding in sorted(holdings, key=lambda h: (bool(h.losses), -_size_of(h.journal.folder))):
        if excess > 0:
            excess -= _size_of(holding.journal.folder)
            remove_tree(holding.journal.folder)
            if holding.losses:
                paths.add(holding.journal.path)
    if paths:
        notice = (
            f"The journal outgrew its {limits.JOURNAL_BYTES >> 20} MiB, so vanished work was "
            f"dropped and cannot be rescued: {file_list(sorted(paths))}"
        )
        clone.sessions.notify(TERMINAL, notice, now)


def _appraise(
    holdings: list[Holding], entries: list[RescueEntry]
) -> tuple[dict[str, _Worth], set[str]]:
    """Find each content's worth, and which contents are large."""
    reasons = []
    large = set()
    existing = set()
    for holding in holdings:
        versions = [*holding.in_use, *(kept.version for kept in holding.history)]
        large |= {version.id for version in versions if version.is_large}
        # A large file is replayed without its content.
        reasons += [(_Worth.IN_USE, v.id) for v in holding.in_use if not v.is_large]
        if not holding.clone:
            last = {kept.version.id for kept in holding.history[-1:]}
            reasons += [(_Worth.THROWN_AWAY, name) for name in holding.needed | last]
        elif os.path.lexists(holding.journal.file):
            existing.add(holding.journal.path)
    for entry in entries:
        names = contents_of_loss(entry.loss) if entry.loss else set()
        if entry.version:
            names.add(entry.version.id)
        if not (entry.is_own_doing and entry.path in existing):
            worth = _Worth.THROWN_AWAY if entry.is_own_doing else _Worth.VANISHED
            reasons += [(worth, name) for name in names]
    return {name: worth for worth, name in sorted(reasons)}, large


def _forget(holding: Holding, dropped: set[str]) -> None:
    """Take out of a file's journal what has lost its content."""
    journal = holding.journal
    for name in journal.names(SEEN):
        # A large one keeps its note, or the next hook would store it again.
        if (seen := load_seen(journal, name)) and seen.id in dropped and not seen.is_large:
            journal.remove(name)
    if holding.losses and (ownership := load_ownership(journal)[0]):
        ownership.losses = [
            loss
            for loss in ownership.losses
            if loss.weave_id not in dropped
            if not (loss.version and loss.version.is_large and loss.version.id in dropped)
        ]
        save_ownership(journal, ownership, [])
    compact_history(journal)


def _of_tree(holdings: list[Holding], tree: Clone) -> list[Holding]:
    return [
        h for h in holdings if h.journal.path and h.clone and h.clone.tree.name == tree.tree.name
    ]


def _files_in(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except FileNotFoundError:
        return []


def _age(path: str, now: float) -> float:
    try:
        return now - os.stat(path).st_mtime
    except FileNotFoundError:
        return 0  # a hook's draft has just been moved into place


def _size_of(folder: str) -> int:
    size = 0
    for file in _files_in(folder):
        with suppress(FileNotFoundError):
            size += _size_of(file.path) if file.is_dir() else file.stat().st_size
    return size
