"""Whose work stands in whose way. Commands, hooks and CI all decide here (spec G1-G9)."""

from __future__ import annotations

from refcoord.core import limits
from refcoord.core.model import AGENT, HERE, OPEN, PERSON, Actor, Claim, Edit, Owned
from refcoord.core.paths import matches_any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.core.config import Settings


def is_own(thing: Owned, actor: Actor) -> bool:
    return thing.clone == HERE and thing.session in (actor.session, actor.worktree_session)


def is_live(claim: Claim, now: float) -> bool:
    return now < claim.deadline


def is_pending(claim: Claim, now: float) -> bool:
    """Whether a claim of this clone still needs the remote's confirmation (spec C8).

    It was never confirmed, or so long ago that a takeover may have come and gone.
    """
    return claim.clone == HERE and claim.confirmed_until + limits.HOLDER_MAY_RETURN < now


def is_left_behind(claim: Claim, actor: Actor) -> bool:
    return claim.clone == HERE and claim.holder_ended and not is_own(claim, actor)


def precedence(claim: Claim, now: float) -> tuple[bool, int, str]:
    """A claim's rank. Of overlapping claims the lowest wins, in every clone (spec C7)."""
    return is_pending(claim, now), claim.counter, claim.id


def is_free(path: str, settings: Settings) -> bool:
    return matches_any(settings.paths.free, path)


def blocking_claim(covering: list[Claim], actor: Actor | None, now: float) -> Claim | None:
    """The claim that keeps the actor from changing a file. CI has no actor."""
    live = [claim for claim in covering if is_live(claim, now)]
    if not live:
        return None
    winner = min(live, key=lambda claim: precedence(claim, now))
    if winner.clone != HERE or actor is None:
        return winner
    in_the_way = (
        claim
        for claim in live
        if claim.clone == HERE
        and not is_own(claim, actor)
        and claim.session_kind != PERSON
        and not claim.holder_ended
    )
    return next(in_the_way, None)


def rivals(overlapping: list[Claim], actor: Actor, now: float) -> list[Claim]:
    """The claims that the actor cannot claim beside. Agents may divide their person's claim."""
    return [
        claim
        for claim in overlapping
        if is_live(claim, now)
        and not is_own(claim, actor)
        and not is_left_behind(claim, actor)
        and not (claim.clone == HERE and claim.session_kind == PERSON and actor.kind == AGENT)
    ]


def is_open_in(edit: Edit, tree: str) -> bool:
    return (edit.clone, edit.tree, edit.state) == (HERE, tree, OPEN)


def is_anothers(edit: Edit, actor: Actor) -> bool:
    """Whether an edit is another session's, or the uncommitted work of a sibling subagent."""
    is_siblings = bool(edit.subagent and actor.subagent) and edit.subagent != actor.subagent
    return not is_own(edit, actor) or (is_siblings and edit.state == OPEN)


def is_contested(edit: Edit, actor: Actor, now: float) -> bool:
    """Whether someone else is still at work on an edit."""
    return is_anothers(edit, actor) and (is_own(edit, actor) or edit.is_active(now))


def is_due_for_renewal(claim: Claim, actor: Actor, now: float) -> bool:
    """Whether an agent at work should now renew this claim, its own or its worktree's."""
    renews = claim.session_kind == AGENT or claim.session == actor.worktree_session
    return renews and now > claim.renewed + (claim.expires - claim.renewed) / 3


def default_lifetime(actor: Actor, settings: Settings) -> int:
    usual = limits.AGENT_CLAIM if actor.kind == AGENT else limits.PERSON_CLAIM
    return min(usual, int(settings.claims.max_ttl))
