"""Ending somebody else's claim, and accepting that the same was done to ours (spec C3, C6)."""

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
            end_rest_of_request(view, claim, now)
            view.sessions.notify(
                claim.session, messages.taken_over(claim, takeovers[claim.id]), now
            )


def loss_topic(claim: Claim) -> str:
    return f"lost {claim.id}"


def end_rest_of_request(view: View, lost: Claim, now: float) -> None:
    """New claims are confirmed with all that was asked for along with them, or not at all."""
    if lost.confirmed_until == lost.expires:
        return
    # Imported here because hooks load this module, and `enum` would cost them.
    from refcoord.rules.contests import depends_on

    failed = [c for c in view.claims.of_session(lost.session) if depends_on(c, lost)]
    for claim in failed:
        view.claims.end(claim, "lost", now)
        wanted, missing = (messages.target_name(c.target) for c in (claim, lost))
        text = f"You do not hold {wanted}: it was asked for together with {missing}."
        view.sessions.notify(claim.session, text, now, loss_topic(claim))
    for claim in failed:
        if claim.renewed != claim.created:  # a later request has asked for it too
            end_rest_of_request(view, claim, now)
