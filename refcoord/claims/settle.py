"""Bringing this clone's claims into line with everyone else's (spec C3-C8)."""

from refcoord.claims.contests import Move, are_rivals, contest
from refcoord.core import limits, messages
from refcoord.core.model import HERE, PERSON, TERMINAL, Claim, Ending, Owned
from refcoord.core.policy import is_live, precedence
from refcoord.view.view import View


def drop_expired(view: View, kept_for: float, now: float) -> None:
    for claim in view.claims.of_clone():
        if not is_live(claim, now - kept_for):
            view.claims.end(claim, "expired", now)
            if claim.session_kind != PERSON:
                view.sessions.notify(claim.session, messages.lapsed(claim), now)


def settle(view: View, now: float, *, clock_is_off: bool, listed: bool) -> list[Ending]:
    """End the claims that have lost, and return the takeovers that the others need.

    Those are not stored: a takeover happens only if the push that carries it is accepted.
    """
    accept_takeovers(view, now)
    drop_expired(view, limits.EXPIRED_CLAIM_KEPT, now)
    if view.state.claims_recovered:
        _reconcile_sessions(view, now)
    takeovers: list[tuple[Claim, Ending]] = []
    defeats: dict[str, Claim] = {}
    claims = view.claims.of_clone()
    for own in claims:
        for other in view.claims.overlapping_elsewhere(own.target):
            move = contest(own, other, now, clock_is_off=clock_is_off, listed=listed)
            if move is Move.YIELD:
                defeats[own.id] = other
            elif move is not Move.HOLD:
                cause = "forced" if move is Move.FORCE else "expired"
                takeovers.append((own, takeover_of(other, own, cause, own.reason, now)))
    _end_losers(view, claims, defeats, now)
    return [takeover for own, takeover in takeovers if view.claims.is_listed_by(HERE, own.id)]


def expire_all(view: View, clone: str, now: float) -> list[Ending]:
    """Takeovers of every expired claim of another clone."""
    person = Owned(session=TERMINAL, session_kind=PERSON)
    expired = [claim for claim in view.claims.standing_of(clone) if not is_live(claim, now)]
    return [takeover_of(claim, person, "expired", "pruned", now) for claim in expired]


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
    """End the unconfirmed claims that were asked for together with a lost one.

    A request is confirmed whole or not at all.
    """
    requests = {key: claim for claim in lost for key in _unconfirmed_requests(claim)}
    failed = []
    for claim in view.claims.all_here() if requests else ():
        keys = [("made", claim.session, claim.counter)]
        if not claim.automatic:
            keys.append(("renewed", claim.session, claim.created))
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


def _reconcile_sessions(view: View, now: float) -> None:
    """Settle overlapping claims between this clone's own sessions (spec C11).

    One may have claimed over claims that a lost view has since got back.
    """
    claims = sorted(view.claims.all_here(), key=lambda c: (not is_live(c, now), precedence(c, now)))
    winners: set[str] = set()
    defeats: dict[str, Claim] = {}
    for own in claims:
        ahead = (other for other in view.claims.overlapping(own.target) if other.id in winners)
        if rival := next((other for other in ahead if are_rivals(own, other)), None):
            defeats[own.id] = rival
        else:
            winners.add(own.id)
    _end_losers(view, claims, defeats, now)
    view.state.claims_recovered = False


def _end_losers(view: View, claims: list[Claim], defeats: dict[str, Claim], now: float) -> None:
    losers = [claim for claim in claims if claim.id in defeats]
    for claim in losers:
        view.claims.end(claim, "lost", now)
        text = messages.outranked(claim, defeats[claim.id], now)
        view.sessions.notify(claim.session, text, now, loss_topic(claim))
    end_rest_of_requests(view, losers, now)


def _unconfirmed_requests(claim: Claim) -> list[tuple[str, str, int]]:
    """The requests for a claim that the remote has yet to confirm.

    The one that made a claim is known by its counter, and one that renewed it by its time.
    """
    requests = []
    if not claim.confirmed_until:
        requests.append(("made", claim.session, claim.counter))
    if claim.renewed != claim.created and claim.confirmed_until != claim.expires:
        requests.append(("renewed", claim.session, claim.renewed))
    return requests
