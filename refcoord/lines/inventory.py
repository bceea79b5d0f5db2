"""Taking stock of the whole journal, across worktrees: what it holds, and what needs it."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from refcoord.clone.clone import JOURNAL, Clone
from refcoord.core.model import Version
from refcoord.lines.entries import (
    Kind,
    RescueEntry,
    content_of,
    find_entries,
    line_keys,
    present_keys,
)
from refcoord.lines.journal import STEP, FileJournal, list_folder, path_in, tree_folder
from refcoord.lines.journal_files import (
    DamagedJournalError,
    KeptVersion,
    load_history,
    load_observations,
    load_ownership,
)
from refcoord.lines.losses import Loss
from refcoord.lines.ownership import examine_locked, journal_lock
from refcoord.lines.versions import FOLDER


@dataclass
class Holding:
    """What the journal holds on one file."""

    journal: FileJournal
    # The clone as seen from the file's worktree. None if that has been removed.
    clone: Clone | None
    history: list[KeptVersion] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    # What the ownership and the unreplayed steps refer to.
    in_use: list[Version] = field(default_factory=list)

    @property
    def needed(self) -> set[str]:
        return {version.id for version in self.in_use}.union(*map(contents_of_loss, self.losses))

    @property
    def contents(self) -> set[str]:
        return self.needed | {kept.version.id for kept in self.history}


def contents_of_loss(loss: Loss) -> set[str]:
    return {loss.weave_id, loss.version.id} if loss.version else {loss.weave_id}


def worktrees(clone: Clone) -> list[Clone]:
    names = dict.fromkeys([clone.tree.name, "", *clone.trees.names()])
    return list(filter(None, map(clone.in_worktree, names)))


def take_stock(clone: Clone) -> list[Holding]:
    """Read every file's journal. The caller holds the lock."""
    root = clone.tree.state_path(JOURNAL)
    trees = {os.path.basename(tree_folder(c.tree)): c for c in worktrees(clone)}
    holdings = []
    for tree in set(list_folder(root)) - {FOLDER}:
        seen_from = trees.get(tree)
        for name in list_folder(os.path.join(root, tree)):
            folder = os.path.join(root, tree, name)
            journal = FileJournal((seen_from or clone).tree, path_in(folder))
            journal.folder = folder
            holdings.append(_read_holding(journal, seen_from))
    return holdings


def all_entries(clone: Clone, now: float, *, every: bool) -> list[tuple[Clone, RescueEntry]]:
    """Replay every worktree, and list its entries. The caller holds the lock."""
    return [
        (tree, entry)
        for tree in worktrees(clone)
        for entry in find_entries(tree, examine_locked(tree, now, None), now, every=every)
    ]


def holds_missing_work(clone: Clone, now: float) -> bool:
    """Whether the journal holds a line that the working trees lack."""
    with journal_lock(clone):
        return any(
            entry.kind != Kind.VERSION
            or line_keys(content_of(tree, entry) or b"") - present_keys(tree, entry.path)
            for tree, entry in all_entries(clone, now, every=True)
        ) or any(holding.contents for holding in take_stock(clone) if not holding.clone)


def _read_holding(journal: FileJournal, clone: Clone | None) -> Holding:
    holding = Holding(journal, clone)
    versions: list[Version | None] = []
    with suppress(DamagedJournalError):
        if ownership := load_ownership(journal)[0]:
            holding.losses = ownership.losses
            versions.append(ownership.version)
    for name in journal.names(STEP):
        with suppress(DamagedJournalError):
            for seen in load_observations(journal, name):
                versions += [seen.version, seen.announced.outcome if seen.announced else None]
    holding.in_use = [version for version in versions if version and version.mode]
    holding.history = load_history(journal)
    return holding
