"""Whose uncommitted changes are whose: the journal, brought up to date with the tree (spec L)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.model import NAMED, Actor, Edit
from refcoord.git.status import dirty_files
from refcoord.lines import messages
from refcoord.lines.journal import OWNERSHIP, STEP, FileJournal, journalled_paths
from refcoord.lines.owners import UNOWNED, session_of
from refcoord.lines.reader import File, Reader, default_owner
from refcoord.lines.record import note_edit
from refcoord.system.files import file_version, is_folder
from refcoord.system.locks import FileLock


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
        {p: default_owner(clone, p, now) for p in {*known, *dirty}} if has_named else {}
    )
    wanted = {*known, *(path for path in dirty if every_line or default_owners.get(path))}
    wanted.update(_with_journals(clone, list(dirty - wanted)))  # too damaged to name their files
    # A submodule or a nested repository has no lines of ours.
    readable = sorted(p for p in wanted if p in versions or not is_folder(tree.absolute(p)))
    if readable:
        reader = Reader(clone, readable, not (quietly or is_held(clone, now)), now)
        for path in readable:
            clean_version = None if path in dirty else versions[path]
            files[path] = reader.read(path, default_owners.get(path, UNOWNED), clean_version)
        _publish(clone, [files[path] for path in readable], reader.lost, now)
    return {
        p: f for p, f in sorted(files.items()) if f.owners or (f.ownership and f.ownership.losses)
    }


def no_longer_open(clone: Clone, edits: list[Edit], now: float) -> list[Edit]:
    """Those of this worktree's open edits that have been committed or undone."""
    if is_held(clone, now):
        return []
    files = examine(clone, now, sorted({edit.path for edit in edits}))
    return [e for e in edits if not (e.path in files and files[e.path].has_changes_of(e.session))]


def is_held(clone: Clone, now: float) -> bool:
    """Whether a commit's hooks or an autostash may have the worktree's changes set aside."""
    if not clone.tree.may_be_held():
        return False
    from refcoord.lines.holds import holds_on

    return bool(holds_on(clone, now))


def _with_journals(clone: Clone, paths: list[str]) -> list[str]:
    return [path for path in paths if FileJournal(clone.tree, path).names((OWNERSHIP, STEP))]


def _publish(clone: Clone, files: list[File], lost: dict[str, list[str]], now: float) -> None:
    """Bring the view into line: an open edit for each owner, and word of each loss.

    No subagent is named here: that would mark one as running which may have ended.
    """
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
