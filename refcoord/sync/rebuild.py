"""Rebuilding a view that is damaged or gone (spec V1-V3)."""

import os
import time
from collections.abc import Iterable
from contextlib import closing, suppress

import msgspec

from refcoord.clone.clone import VIEW, Clone
from refcoord.core import limits
from refcoord.core.errors import RefcoordError
from refcoord.core.model import AGENT, HERE, TERMINAL, Session
from refcoord.git.worktree import Worktree
from refcoord.inbox.tracking import track
from refcoord.lines.owners import UNOWNED, session_of
from refcoord.lines.ownership import examine
from refcoord.protocol import records
from refcoord.sync.run import merge_stored
from refcoord.system.files import remove, replace
from refcoord.system.locks import FileLock
from refcoord.view import damage, projection, unshared
from refcoord.view.database import Database
from refcoord.view.records import Ledger
from refcoord.view.sections import SECTIONS
from refcoord.view.state import State

_TIMEOUT = 8
_LOGS = ("-wal", "-shm")
# The tables that hold what this clone may not have published.
# Fragments are left out: `track` reads them again from their files.
_OWN_TABLES = sorted({*(section.table for section in SECTIONS), *unshared.TABLES} - {"fragments"})
_REBUILT = (
    "This clone's view was damaged and has been rebuilt. A claim that the remote had not confirmed "
    "may be gone. To see what stands: refcoord list"
)


def recover(error: Exception, trees: Iterable[Worktree]) -> bool:
    """Whether a damaged view was behind the error. If so, it is sound now."""
    if isinstance(error, RefcoordError | OSError):
        return False
    rebuilt = [rebuild_if_damaged(tree) for tree in trees if os.path.isdir(tree.state_dir)]
    # Another process may have been quicker to rebuild it.
    return any(rebuilt) or damage.shows_damage(error)


def rebuild_if_damaged(tree: Worktree) -> bool:
    path = tree.state_path(VIEW)
    if not damage.is_view_damaged(path):
        return False
    with FileLock(tree.state_path("rebuild.lock"), _TIMEOUT):
        if damage.is_view_damaged(path):
            # Built aside, so that no hook decides on half a view.
            draft = path + ".new"
            for suffix in ("", *_LOGS):
                remove(draft + suffix)
            with closing(Database(draft)) as db:
                _fill(tree, db, path, time.time())
            for suffix in _LOGS:
                remove(path + suffix)
            replace(draft, path)
    return True


def _fill(tree: Worktree, db: Database, damaged: str, now: float) -> None:
    damage.salvage(damaged, db, ["meta", "trees"])
    state = State(db)
    state.watched_until = state.fetched_at = 0
    state.signs_since = None
    clone = Clone(tree, db)
    # Without the store, the next fetch brings all that was published.
    with suppress(RefcoordError):
        merge_stored(clone)
    _restore_published(clone, now)
    damage.salvage(damaged, db, _OWN_TABLES)
    for name in clone.trees.names():
        if seen_from := clone.in_worktree(name):
            _restore_owners(seen_from, now)
    track(clone, now)
    for name in {TERMINAL, *(s.session for s in clone.sessions.own() if s.is_live(now))}:
        clone.sessions.notify(name, _REBUILT, now)


def _restore_published(clone: Clone, now: float) -> None:
    """Bring back what this clone last published. Merging has restored only its claims."""
    own_id = clone.state.clone_id
    ledger = Ledger(clone.db)
    for kind in (records.CLAIMS, records.PRESENCE):
        if record := ledger.record(kind, own_id):
            document = records.decode(record.body)
            projection.project(clone, msgspec.structs.replace(document, clone=HERE), own_id, now)
            projection.project(clone, document, own_id, now)


def _restore_owners(clone: Clone, now: float) -> None:
    """Bring back the sessions and edits that the journal names, even if never published."""
    owners = {session_of(owner) for file in examine(clone, now).values() for owner in file.owners}
    clone.sessions.put(
        [
            Session(
                session=name,
                session_kind=AGENT,
                branch=clone.branch,
                started=int(now),
                seen=int(now),
                live_until=now + limits.SESSION_LAPSES,
            )
            for name in owners - {UNOWNED, TERMINAL}
            if clone.sessions.named(name) is None
        ]
    )
    examine(clone, now)  # lists an open edit for each of them
