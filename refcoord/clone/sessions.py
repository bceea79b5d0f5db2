"""Who is acting, and keeping that session and its claims alive."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.core.model import AGENT, NAMED, PERSON, TERMINAL, Actor, Caller, Session
from refcoord.core.policy import is_due_for_renewal


def recognise(clone: Clone, caller: Caller) -> Actor:
    """Find the caller's session, without recording anything."""
    if caller.name:
        from refcoord.core.text import session_name

        name = session_name(caller.name)
        known = clone.sessions.named(name)
        kind = known.session_kind if known else PERSON if name == TERMINAL else NAMED
    elif caller.conversation:
        name = _conversation_name(clone, caller.conversation)
        kind = AGENT
    else:
        name, kind = TERMINAL, PERSON
    return Actor(
        session=name,
        kind=kind,
        subagent=caller.subagent,
        worktree_session=clone.tree.worktree_session(),
        loses_session_on_clear=caller.loses_session_on_clear,
    )


def touch_session(clone: Clone, caller: Caller, now: float) -> Actor:
    """Find the caller's session and mark it as alive. Most calls find nothing to write."""
    actor = recognise(clone, caller)
    session = clone.sessions.named(actor.session)
    is_current = (
        session is not None
        and not (session.ended or (session.idle and caller.client))
        and abs(now - session.seen) < limits.SIGN_OF_LIFE
        and caller.client in ("", session.client)
    )
    if is_current or actor.kind == PERSON:
        return actor
    with clone.db:
        actor = recognise(clone, caller)  # another conversation may have taken the name
        _revive(clone, caller, actor, now)
    if caller.conversation:
        from refcoord.clone.conversations import note_visit

        note_visit(caller.conversation, clone.tree.root)
    return actor


def _revive(clone: Clone, caller: Caller, actor: Actor, now: float) -> None:
    before = clone.sessions.named(actor.session)
    running = before if before and before.is_live(now) else None
    client = caller.client or (running.client if running else "")
    # Without hooks there are no signs of life to miss.
    lapses = limits.SESSION_LAPSES if client else limits.PERSON_CLAIM
    session = before or Session(
        session=actor.session, session_kind=actor.kind, started=int(now), seen=0, live_until=0
    )
    session.branch = clone.branch
    session.client = client
    session.ended = False
    session.seen = int(now)
    session.live_until = now + lapses
    session.idle = session.idle and not caller.client
    clone.sessions.put([session])
    if not caller.name:
        clone.sessions.link(caller.conversation, actor.session)
    for claim in clone.claims.held_by(actor):
        if is_due_for_renewal(claim, actor, now):
            clone.claims.renew(claim, claim.expires - claim.renewed, now)


def _conversation_name(clone: Clone, conversation: str) -> str:
    if name := clone.sessions.name_for(conversation):
        return name
    from refcoord.clone.session_names import candidate_names

    return next(name for name in candidate_names(conversation) if clone.sessions.is_vacant(name))
