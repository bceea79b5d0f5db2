"""Ending somebody else's claim, and accepting that the same was done to ours (spec C3, C6)."""

from refcoord.rules import limits, messages
from refcoord.rules.model import Claim, Ending, Owned
from refcoord.storage.tables.view import View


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
    taken = (
        [claim for claim in view.claims.of_clone() if claim.id in takeovers] if takeovers else []
    )
    for claim in taken:
        view.claims.end(claim, "taken-over", now)
        view.sessions.notify(claim.session, messages.taken_over(claim, takeovers[claim.id]), now)
    end_rest_of_requests(view, taken, now)


def loss_topic(claim: Claim) -> str:
    return f"lost {claim.id}"


def end_rest_of_requests(view: View, lost: list[Claim], now: float) -> None:
    """New claims are confirmed with all that was asked for along with them, or not at all."""
    requests = {key: claim for claim in lost for key in _unconfirmed_requests(claim)}
    failed = []
    for claim in view.claims.all_here() if requests else ():
        keys = [("made", claim.session, claim.counter)]
        keys += [("renewed", claim.session, claim.created)] * (not claim.automatic)
        if not claim.confirmed_until and (
            cause := next(filter(None, map(requests.get, keys)), None)
        ):
            view.claims.end(claim, "lost", now)
            wanted, missing = (messages.target_name(c.target) for c in (claim, cause))
            text = f"You do not hold {wanted}: it was asked for together with {missing}."
            view.sessions.notify(claim.session, text, now, loss_topic(claim))
            failed.append(claim)
    if failed:  # a later request may have asked for one of them too
        end_rest_of_requests(view, failed, now)


def _unconfirmed_requests(claim: Claim) -> list[tuple[str, str, int]]:
    """The one that made a claim is known by its counter, and one that renewed it by its time."""
    is_renewing = claim.renewed != claim.created and claim.confirmed_until != claim.expires
    made = [("made", claim.session, claim.counter)] * (not claim.confirmed_until)
    return made + [("renewed", claim.session, claim.renewed)] * is_renewing
