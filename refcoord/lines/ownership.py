"""Whose uncommitted changes are whose: the journal, brought up to date with the tree (spec L)."""

from __future__ import annotations

import os

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core import limits
from refcoord.core.model import HERE, NAMED, TERMINAL, Actor, Edit, Struct
from refcoord.core.policy import is_live
from refcoord.git.blobs import Converter, Entry, is_large, read_entries, tree_entries
from refcoord.git.snapshots import EXECUTABLE_MODE, FILE_MODE, take_snapshot
from refcoord.git.status import dirty_files
from refcoord.lines import messages
from refcoord.lines.journal import OWNERSHIP, STEP, FileJournal, ObservedChange, journalled_paths
from refcoord.lines.journal_files import load_ownership, save_ownership
from refcoord.lines.owners import UNOWNED, Owners, session_of
from refcoord.lines.record import note_edit
from refcoord.lines.replay import FileOwnership, Step, replay
from refcoord.lines.weave import unchanged
from refcoord.system.files import file_version, is_folder
from refcoord.system.locks import FileLock


class File(Struct):
    """A file with uncommitted changes, or with lost ones."""

    path: str
    # None if the journal knows nothing of the file, and nobody asked for its lines.
    ownership: FileOwnership | None = None
    committed: Entry | None = None
    # Its mode as git would record it, and its version, when it was read.
    mode: str = ""
    version: str = ""
    # Why what the journal held was of no use.
    damage: str = ""

    @property
    def owners(self) -> Owners:
        return self.ownership.owners if self.ownership else (UNOWNED,)

    def has_changes_of(self, session: str) -> bool:
        return session in map(session_of, self.owners)


def journal_lock(clone: Clone) -> FileLock:
    return FileLock(clone.tree.state_path("journal.lock"), timeout=30)


def examine(
    clone: Clone, now: float, paths: list[str] | None = None, *, every_line: bool = False
) -> dict[str, File]:
    """Bring these files' ownership up to date, or that of all changed files.

    `every_line` also reads the files that no session is known to own.
    """
    with journal_lock(clone):
        return examine_locked(clone, now, paths, every_line=every_line)


def examine_locked(
    clone: Clone,
    now: float,
    paths: list[str] | None,
    *,
    every_line: bool = False,
    quietly: bool = False,
) -> dict[str, File]:
    """Do as `examine`, for a caller that holds the lock. With `quietly`, word of losses waits."""
    tree = clone.tree
    known = journalled_paths(tree) if paths is None else _with_journals(clone, paths)
    versions = {path: file_version(tree.absolute(path)) for path in known}
    dirty = dirty_files(clone.git, paths)
    files = {path: File(path=path) for path in dirty}
    has_named = any(claim.session_kind == NAMED for claim in clone.claims.of_clone())
    default_owners = (
        {p: _default_owner(clone, p, now) for p in {*known, *dirty}} if has_named else {}
    )
    wanted = {*known, *(path for path in dirty if every_line or default_owners.get(path))}
    wanted.update(_with_journals(clone, list(dirty - wanted)))  # too damaged to name their files
    # A submodule or a nested repository has no lines of ours.
    readable = sorted(p for p in wanted if p in versions or not is_folder(tree.absolute(p)))
    if readable:
        reader = _Reader(clone, readable, not (quietly or is_hidden_by_a_commit(clone, now)), now)
        for path in readable:
            is_clean = path not in dirty and versions[path] == file_version(tree.absolute(path))
            files[path] = reader.read(path, default_owners.get(path, UNOWNED), is_clean=is_clean)
        _publish(clone, [files[path] for path in readable], reader.lost, now)
    return {
        p: f for p, f in sorted(files.items()) if f.owners or (f.ownership and f.ownership.losses)
    }


def no_longer_open(clone: Clone, edits: list[Edit], now: float) -> list[Edit]:
    """Those of this worktree's open edits that have been committed or undone."""
    if is_hidden_by_a_commit(clone, now):
        return []
    files = examine(clone, now, sorted({edit.path for edit in edits}))
    return [e for e in edits if not (e.path in files and files[e.path].has_changes_of(e.session))]


def converter_for(clone: Clone, paths: list[str]) -> Converter:
    return Converter(clone.git, paths, clone.tree.state_path(f"objects-{os.getpid()}"))


def is_hidden_by_a_commit(clone: Clone, now: float) -> bool:
    """Whether a commit's hooks are running, which may have set all unstaged changes aside."""
    return bool(0 <= now - clone.state.commit_began < limits.COMMIT_HOOKS_RUN)


class _Reader:
    """Replays journals one by one, having asked git about all of them at once."""

    def __init__(self, clone: Clone, paths: list[str], may_tell: bool, now: float) -> None:
        self._clone = clone
        self._may_tell = may_tell
        self._now = now
        self._entries = tree_entries(clone.git, "HEAD", paths)
        self._texts = read_entries(clone.git, self._entries)
        self._converter = converter_for(clone, paths)
        self._trusts_modes: bool | None = None
        # The files from which each session's work has newly vanished.
        self.lost: dict[str, list[str]] = {}

    def read(self, path: str, default_owner: str, *, is_clean: bool) -> File:
        journal = FileJournal(self._clone.tree, path)
        location = self._clone.tree.absolute(path)
        committed = self._entries.get(path)
        base = self._texts.get(path, [])
        file = File(path=path, committed=committed)
        names = journal.names(STEP)
        try:
            ownership, replayed = load_ownership(journal)
            observations = [journal.observed(name) for name in names if name not in replayed]
        except ValueError:
            ownership = None
            observations = []
            file.damage = "its journal is damaged"
        file.version = file_version(location)
        snapshot = take_snapshot(location)
        if is_clean and snapshot.mode and not committed:
            ownership = None  # git has come to ignore it
            observations = []
        steps = [self._step(path, observed, is_first=not ownership) for observed in observations]
        work = base if is_clean else self._converter.clean(path, snapshot, base)
        file.ownership = ownership = ownership or FileOwnership(weave=unchanged(base), losses=[])
        replay(ownership, steps, base, work, default_owner, self._now)
        file.mode = self._recorded_mode(snapshot.mode, committed)
        modes = [ownership.mode, *(observed.after.mode for observed in observations), file.mode]
        ownership.mode = next(filter(None, reversed(modes)), "")
        flipped = committed and {committed.mode, file.mode} == {FILE_MODE, EXECUTABLE_MODE}
        ownership.mode_owners = (ownership.mode_owners or (default_owner,)) if flipped else ()
        for loss in ownership.losses:
            if loss.is_news and self._may_tell:
                loss.is_news = False
                self.lost.setdefault(loss.session or TERMINAL, []).append(path)
        save_ownership(journal, ownership, names)
        return file

    def _step(self, path: str, observed: ObservedChange, *, is_first: bool) -> Step:
        base = self._texts.get(path, [])
        committed = self._entries.get(path)
        before = self._converter.clean(path, observed.before, base) if observed.before else None
        old = observed.before or committed
        return Step(
            author=observed.author,
            # A large file cannot be compared with the committed one.
            before=None if is_first and before and is_large(before) else before,
            after=self._converter.clean(path, observed.after, base),
            deliberate=observed.deliberate,
            changes_mode=bool(old and old.mode != observed.after.mode),
        )

    def _recorded_mode(self, mode: str, committed: Entry | None) -> str:
        usual = committed.mode if committed else FILE_MODE
        if {mode, usual} != {FILE_MODE, EXECUTABLE_MODE}:
            return mode
        if self._trusts_modes is None:
            self._trusts_modes = (
                self._clone.git.maybe("config", "--bool", "core.fileMode") != "false"
            )
        return mode if self._trusts_modes else usual


def _with_journals(clone: Clone, paths: list[str]) -> list[str]:
    return [path for path in paths if FileJournal(clone.tree, path).names((OWNERSHIP, STEP))]


def _default_owner(clone: Clone, path: str, now: float) -> str:
    """Who owns changes that no hook saw: a named session without hooks, under its claims."""
    for claim in clone.claims.covering(path):
        if (claim.clone, claim.session_kind, claim.tree) == (HERE, NAMED, clone.tree.name):
            session = clone.sessions.named(claim.session)
            if is_live(claim, now) and session and not session.client:
                return claim.session
    return UNOWNED


def _publish(clone: Clone, files: list[File], lost: dict[str, list[str]], now: float) -> None:
    """Bring the view into line: an open edit for each owner, and word of each loss."""
    with clone.db:
        for file in files:
            if not (file.ownership and any(loss.is_news for loss in file.ownership.losses)):
                clone.edits.set_version(file.path, clone.tree.name, file.version)
            listed = {e.session for e in clone.edits.open_here(clone.tree.name, file.path)}
            for name in set(map(session_of, file.owners)) - listed - {UNOWNED}:
                if session := clone.sessions.named(name):
                    actor = Actor(session=name, kind=session.session_kind)
                    note_edit(
                        Context(clone=clone, actor=actor, now=now, folder=clone.tree.root),
                        file.path,
                        file.version,
                    )
        for name, paths in lost.items():
            clone.sessions.notify(name, messages.vanished(paths), now)
