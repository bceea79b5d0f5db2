"""A write to a file that was changed in another worktree, clone or branch (spec G3-G5)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core import messages
from refcoord.core.model import (
    HERE,
    OPEN,
    OVERLAP,
    Edit,
    OverlapNotice,
    Owned,
    Verdict,
)
from refcoord.core.paths import normalize
from refcoord.core.policy import CONTESTED, ELSEWHERE, edit_relation
from refcoord.git.status import conflicted_files
from refcoord.view.state import Topic


def meet_edits(context: Context, path: str, edits: list[Edit], *, is_stopped: bool) -> Verdict:
    """Judge a write by these edits. If it `is_stopped` anyway, only add to that stop."""
    clone = context.clone
    now = context.now
    by_relation: dict[str, list[Edit]] = {CONTESTED: [], ELSEWHERE: []}
    for edit in edits:
        if not clone.told.has(Topic.EDIT_MET, _edit_key(context, edit)) and _is_still_there(
            clone, edit, now
        ):
            by_relation[edit_relation(edit, context.actor, clone.tree.name, now)].append(edit)
    contested = by_relation[CONTESTED]
    if stoppers := _stoppers(context, path, contested):
        facts = [messages.being_edited(edit, clone.tree.name, now) for edit in stoppers]
        ways = messages.ways_past_edit(clone.settings.guard.overlap, context.hints, path)
        return Verdict(refusal="\n".join([*messages.listing(facts), ways]), notes=[])
    if is_stopped:
        return Verdict(notes=[])
    notes = []
    for edit in contested:
        send_overlap_notice(context, edit, path, OVERLAP)
        if not clone.told.has(Topic.STOPPED_AT_EDIT, _edit_key(context, edit)):
            notes.append(messages.being_edited(edit, clone.tree.name, now))
    if by_relation[ELSEWHERE]:
        from refcoord.claims.edits import lacking

        notes += [messages.missing_work(e, now) for e in lacking(clone, by_relation[ELSEWHERE])]
    for edit in contested + by_relation[ELSEWHERE]:
        clone.told.first_time(Topic.EDIT_MET, _edit_key(context, edit), now=now)
    return Verdict(notes=messages.listing(notes))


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


def _stoppers(context: Context, path: str, contested: list[Edit]) -> list[Edit]:
    clone = context.clone
    policy = clone.settings.guard.overlap
    if not contested or policy == "note":
        return []
    if clone.tree.may_have_conflicts() and path in conflicted_files(clone.git):
        return []
    if policy == "refuse":
        return contested
    return [
        e
        for e in contested
        if clone.told.first_time(Topic.STOPPED_AT_EDIT, _edit_key(context, e), now=context.now)
    ]


def _is_still_there(clone: Clone, edit: Edit, now: float) -> bool:
    """Whether an open edit of this clone is still uncommitted. No hook sees it being undone."""
    if edit.clone != HERE or edit.state != OPEN:
        return True
    from refcoord.lines.ownership import no_longer_open

    there = clone.in_worktree(edit.tree)
    return there is not None and not no_longer_open(there, [edit], now)


def _edit_key(context: Context, edit: Edit) -> str:
    """A key for one piece of another's work, as met by one agent."""
    # Committed work may be in one branch and not in the next.
    commit = edit.commit_id or edit.at  # an unpushed commit's id is not published
    work = edit.is_active(context.now) if edit.state == OPEN else f"{commit} {context.clone.branch}"
    other = f"{edit.clone} {edit.session} {edit.subagent}"
    return f"{context.actor.session} {context.actor.subagent} {other} {work} {normalize(edit.path)}"
