"""A write to a file that another session has changed, or has left behind (spec G3-G5)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.core import messages
from refcoord.core.hints import Hints, hints_for
from refcoord.core.model import (
    CODEX,
    HERE,
    OPEN,
    OVERLAP,
    Actor,
    Claim,
    Edit,
    OverlapNotice,
    Owned,
    Verdict,
)
from refcoord.core.paths import normalize
from refcoord.core.policy import CONTESTED, ELSEWHERE, LEFT_BEHIND, edit_relation, is_left_behind
from refcoord.git.status import conflicted_files
from refcoord.view.state import Topic


def meet_edits(
    clone: Clone,
    actor: Actor,
    path: str,
    edits: list[Edit],
    claims: list[Claim],
    folder: str,
    now: float,
) -> Verdict:
    by_relation: dict[str, list[Edit]] = {CONTESTED: [], LEFT_BEHIND: [], ELSEWHERE: []}
    for edit in edits:
        if not clone.told.has(Topic.EDIT_MET, _which(clone, actor, edit, now)) and _stands(
            clone, edit, now
        ):
            by_relation[edit_relation(edit, actor, clone.tree.name, now)].append(edit)
    contested = by_relation[CONTESTED]
    if stoppers := _stoppers(clone, actor, path, contested, now):
        facts = [messages.being_edited(edit, clone.tree.name, now) for edit in stoppers]
        hints = hints_for(folder, clone.tree.root)
        ways = messages.ways_past_edit(clone.settings.guard.overlap, hints, path)
        return Verdict(
            refusal="\n".join(
                [*messages.listing(facts), ways, *_way_past_own_past(clone, actor, stoppers, hints)]
            ),
            notes=[],
        )
    notes = _inherit(clone, actor, path, by_relation[LEFT_BEHIND], claims, now)
    for edit in contested:
        send_overlap_notice(clone, actor, edit, path, OVERLAP, now)
        if not clone.told.has(Topic.STOPPED_AT_EDIT, _which(clone, actor, edit, now)):
            notes.append(messages.being_edited(edit, clone.tree.name, now))
    if by_relation[ELSEWHERE]:
        from refcoord.claims.edits import lacking

        notes += [messages.missing_work(e, now) for e in lacking(clone, by_relation[ELSEWHERE])]
    for edit in contested + by_relation[ELSEWHERE]:
        clone.told.first_time(Topic.EDIT_MET, _which(clone, actor, edit, now), now=now)
    return Verdict(notes=messages.listing(notes))


def send_overlap_notice(
    clone: Clone, actor: Actor, other: Owned, path: str, cause: str, now: float
) -> None:
    notice = OverlapNotice(
        session=actor.session,
        session_kind=actor.kind,
        branch=clone.branch,
        to_clone=other.clone,
        to_session=other.session,
        path=path,
        cause=cause,
        at=int(now),
    )
    clone.edits.put_overlap_notices([notice])
    if other.clone == HERE and other.session != actor.session:
        notice.person = other.person
        clone.sessions.notify(other.session, messages.overlap_notice(notice), now)


def _stoppers(
    clone: Clone, actor: Actor, path: str, contested: list[Edit], now: float
) -> list[Edit]:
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
        if clone.told.first_time(Topic.STOPPED_AT_EDIT, _which(clone, actor, e, now), now=now)
    ]


def _way_past_own_past(clone: Clone, actor: Actor, edits: list[Edit], hints: Hints) -> list[str]:
    """Codex does not say which conversation a cleared one was."""
    sessions = map(
        clone.sessions.named, [actor.session, *(e.session for e in edits if e.clone == HERE)]
    )
    own, *others = [session.client if session else "" for session in sessions]
    if own != CODEX or CODEX not in others:
        return []
    command = hints.command("adopt --force -m 'after /clear'", edits[0].path)
    return [f"If that session is this conversation from before /clear: {command}"]


def _stands(clone: Clone, edit: Edit, now: float) -> bool:
    """Whether an open edit of this clone is still uncommitted. No hook sees it being undone."""
    if edit.clone != HERE or edit.state != OPEN:
        return True
    from refcoord.lines.ownership import no_longer_open

    there = clone.in_worktree(edit.tree)
    return there is not None and not no_longer_open(there, [edit], now)


def _inherit(
    clone: Clone, actor: Actor, path: str, edits: list[Edit], claims: list[Claim], now: float
) -> list[str]:
    claims = [claim for claim in claims if is_left_behind(claim, actor)]
    leavers = sorted({thing.session for thing in (*edits, *claims)})
    if edits:
        from refcoord.lines.reassign import hand_lines_over

        hand_lines_over(clone, edits[0].path, {edit.session for edit in edits}, actor.session, now)
    with clone.db:
        for edit in edits:
            clone.edits.drop(edit)
        for thing in (*edits, *claims):
            thing.session, thing.session_kind = actor.session, actor.kind
        clone.edits.put(edits)
        for claim in claims:
            clone.claims.renew(claim, claim.expires - claim.renewed, now)
    return [messages.inherited(path, session) for session in leavers]


def _which(clone: Clone, actor: Actor, edit: Edit, now: float) -> str:
    """Names one piece of another's work, as met by one agent."""
    # Committed work may be in one branch and not in the next.
    commit = edit.commit_id or edit.at  # an unpushed commit's id is not published
    work = edit.is_active(now) if edit.state == OPEN else f"{commit} {clone.branch}"
    other = f"{edit.clone} {edit.session} {edit.subagent}"
    return f"{actor.session} {actor.subagent} {other} {work} {normalize(edit.path)}"
