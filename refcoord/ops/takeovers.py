"""Ending somebody else's claim, and accepting that the same was done to ours (spec C3)."""

from refcoord.rules import limits, messages
from refcoord.rules.model import Claim, Ending, Owned
from refcoord.storage.view import View


def takeover_of(claim: Claim, taker: Owned, cause: str, reason: str, now: float) -> Ending:
    return Ending(
        session=taker.session,
        session_kind=taker.session_kind,
        branch=taker.branch,
        claim=claim.id,
        takeover=True,
        holder=claim.clone,
        kind=claim.kind,
        text=claim.text,
        cause=cause,
        reason=reason,
        created=claim.created,
        at=int(now),
        keep_until=int(max(now, claim.deadline)) + limits.TAKEOVER_KEPT,
    )


def accept_takeovers(view: View, now: float) -> None:
    """End the claims that were taken from this clone, and tell their sessions."""
    takeovers = view.claims.takeovers_of_own()
    for claim in view.claims.of_clone() if takeovers else ():
        if claim.id in takeovers:
            view.claims.end(claim, "taken-over", now)
            view.sessions.notify(
                claim.session, messages.taken_over(claim, takeovers[claim.id]), now
            )
