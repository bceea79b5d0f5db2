"""Whole files that another session has open or holds: the soft lock, and notices (spec G3, G6)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core import messages
from refcoord.core.model import HERE, OPEN, Edit, OverlapNotice, Owned
from refcoord.core.policy import is_contested
from refcoord.git.status import conflicted_files


def soft_lock(context: Context, path: str, edits: list[Edit]) -> str:
    """The refusal under `guard.overlap = "refuse"`, if a live session elsewhere edits the file."""
    clone = context.clone
    tree = clone.tree.name
    holders = [
        edit
        for edit in edits
        if is_contested(edit, context.actor, context.now)
        and _is_still_there(clone, edit, context.now)
    ]
    if not holders or (clone.tree.may_have_conflicts() and path in conflicted_files(clone.git)):
        return ""
    facts = [messages.being_edited(edit, tree, context.now) for edit in holders]
    return "\n".join([*messages.listing(facts), messages.ways_past_lock(context.hints, path)])


def send_overlap_notice(context: Context, other: Owned, path: str, cause: str) -> None:
    notice = OverlapNotice(
        session=context.actor.session,
        session_kind=context.actor.kind,
        branch=context.clone.branch,
        to_clone=other.clone,
        to_session=other.session,
        path=path,
        cause=cause,
        at=int(context.now),
    )
    context.clone.edits.put_overlap_notices([notice])
    if other.clone == HERE and other.session != context.actor.session:
        notice.person = other.person
        context.clone.sessions.notify(other.session, messages.overlap_notice(notice), context.now)


def _is_still_there(clone: Clone, edit: Edit, now: float) -> bool:
    """Whether an open edit of this clone is still uncommitted. No hook sees it being undone."""
    if edit.clone != HERE or edit.state != OPEN:
        return True
    from refcoord.lines.ownership import no_longer_open

    there = clone.in_worktree(edit.tree)
    return there is not None and not no_longer_open(there, [edit], now)
