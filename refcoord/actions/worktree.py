"""Giving a session a worktree and branch of its own (spec L14)."""

import os
import shutil
import time
from dataclasses import dataclass

from refcoord.actions.claim import Grant, claim, make_request
from refcoord.actions.commit_builder import commit_lock, require_settled
from refcoord.claims.edits import review
from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.clone.sessions import touch_session
from refcoord.core.errors import RefcoordError, UsageError
from refcoord.core.model import PERSON, TERMINAL, Actor, Attribution, Caller, Claim, Target
from refcoord.core.overlap import overlap
from refcoord.core.paths import file_target, is_storable
from refcoord.core.text import plain, session_name
from refcoord.git import commits
from refcoord.git.blobs import is_large
from refcoord.git.branches import require_branch_name
from refcoord.git.transport import NetworkOptions
from refcoord.git.worktree import Worktree, find_worktree
from refcoord.lines.discard import withdraw
from refcoord.lines.journal import FileJournal
from refcoord.lines.ownership import examine
from refcoord.lines.reader import converter_for
from refcoord.lines.record import record_own_write
from refcoord.lines.share import Share, require_separable, share_of


@dataclass
class Opened:
    root: str
    session: str
    carried: list[str]
    grant: Grant | None
    notes: list[str]


def open_worktree(
    context: Context, name: str, targets: list[Target], network: NetworkOptions
) -> Opened:
    """Make a worktree and branch, and move the actor's changes and claims there.

    The worktree is a named session. It holds the claim and the lines for all who work there.
    """
    clone = context.clone
    actor = context.actor
    git = clone.git
    session = session_name(name)
    require_branch_name(git, name)
    require_settled(clone)
    root = f"{clone.tree.root}-{session}"
    if os.path.lexists(root) or git.resolve(f"refs/heads/{name}"):
        raise RefcoordError(
            f"the branch {plain(name)} or the folder {plain(root)} exists. Choose another name."
        )
    if session == TERMINAL or (session != actor.session and clone.claims.of_session(session)):
        raise UsageError(f"a session is already called {session}. Choose another name.")
    with commit_lock(clone):
        share = Share(names=actor.names, parts={}, files={})
        if targets or actor.kind != PERSON:
            share = share_of(context, targets)
            require_separable(context, share, targets)
        targets = targets or [file_target(path) for path in share.parts if is_storable(path)]
        try:
            commits.add_worktree(git, name, root)
            there = Clone(_dedicate(root, session))
            _copy(clone, there, session, share)
            grant = _claim_for(there, actor, session, targets, network)
        except BaseException:
            # Either may be missing, if making it is what failed.
            git.succeeds("worktree", "remove", "--force", root)
            git.succeeds("branch", "-D", name)
            raise
        examine(there, time.time(), list(share.parts))
        notes = withdraw(context.at(time.time()), share)
    review(clone)
    return Opened(root, session, list(share.parts), grant, notes)


def _dedicate(root: str, session: str) -> Worktree:
    tree = find_worktree(os.path.realpath(root))
    assert tree
    tree.dedicate_to(session)
    return tree


def _claim_for(
    there: Clone, actor: Actor, session: str, targets: list[Target], network: NetworkOptions
) -> Grant | None:
    holder = touch_session(there, Caller(name=session), time.time())
    holding = Context(clone=there, actor=holder, now=time.time(), folder=there.tree.root)
    if not targets:
        return None
    # What the caller holds of these paths goes with them.
    moving = [
        c
        for c in there.claims.of_session(actor.session)
        if any(overlap(c.target, t) for t in targets)
    ]
    if actor.kind == PERSON:
        moving = [c for c in moving if c.target in targets]
    before = [Claim(**vars(held)) for held in moving]
    for held in moving:
        held.session = holder.session
        held.session_kind = holder.kind
        held.tree = there.tree.name
        held.branch = there.branch
    there.claims.put(moving)
    try:
        request = make_request(holding, targets, f"worktree {there.branch}", None)
        return claim(holding, request, network)
    except RefcoordError:
        there.claims.put(before)
        raise


def _copy(clone: Clone, there: Clone, session: str, share: Share) -> None:
    converter = converter_for(there, list(share.parts))
    for path, part in share.parts.items():
        location = there.tree.absolute(path)
        if is_large(part.lines):
            os.makedirs(os.path.dirname(location), exist_ok=True)
            shutil.copy(clone.tree.absolute(path), location)
        else:
            converter.write(path, part.lines, part.mode, there.tree.root)
        record_own_write(FileJournal(there.tree, path), Attribution(authors=(session,)))
