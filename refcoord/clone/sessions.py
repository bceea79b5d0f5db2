"""Who is acting, and keeping that session and its claims alive."""

from __future__ import annotations

import os

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.core.model import (
    AGENT,
    CLAUDE,
    CODEX,
    COPILOT,
    GEMINI,
    NAMED,
    PERSON,
    TERMINAL,
    Actor,
    Caller,
    Session,
)
from refcoord.core.policy import is_due_for_renewal

# Gemini's shell has no id of its own, so our hook puts one into its commands: as the value of
# `--session`, after this prefix, or else in this variable.
GEMINI_PREFIX, GEMINI_SESSION = "gemini:", "REFCOORD_GEMINI_SESSION"
# One client may be started from another's shell. Those that are likelier inside come first.
_CONVERSATION_VARIABLES = {
    GEMINI: GEMINI_SESSION,
    CODEX: "CODEX_SESSION_ID",
    COPILOT: "COPILOT_AGENT_SESSION_ID",
    CLAUDE: "CLAUDE_CODE_SESSION_ID",
}


def caller_from_environment(chosen_name: str | None = None) -> Caller:
    """Who is running this command or git hook."""
    name = os.environ.get("REFCOORD_SESSION", "")
    if chosen_name and chosen_name.startswith(GEMINI_PREFIX):
        return Caller(name=name, client=GEMINI, conversation=chosen_name[len(GEMINI_PREFIX) :])
    if chosen_name:
        return Caller(name=chosen_name)
    for client, variable in _CONVERSATION_VARIABLES.items():
        if conversation := os.environ.get(variable):
            # Codex's daemon hands the first terminal's variables to every session.
            return Caller(
                name="" if client == CODEX else name, client=client, conversation=conversation
            )
    return Caller(name=name)


def recognise(clone: Clone, caller: Caller) -> Actor:
    """The caller's session, without recording anything."""
    if caller.name:
        from refcoord.core.text import session_name

        name = session_name(caller.name)
        known = clone.sessions.named(name)
        kind = known.session_kind if known else PERSON if name == TERMINAL else NAMED
    elif caller.conversation:
        name, kind = _conversation_name(clone, caller.conversation), AGENT
    else:
        name, kind = TERMINAL, PERSON
    return Actor(
        session=name,
        kind=kind,
        subagent=caller.subagent,
        worktree_session=clone.tree.worktree_session(),
    )


def touch_session(clone: Clone, caller: Caller, now: float) -> Actor:
    """The caller's session, marked as alive. Most calls find nothing to write."""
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
    session.branch, session.client, session.ended = clone.branch, client, False
    session.seen, session.live_until = int(now), now + lapses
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
