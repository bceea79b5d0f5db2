"""Bringing this clone's claims into line with everyone else's (spec C3-C8)."""

from refcoord.ops.inbox.reserving import yield_reservations
from refcoord.ops.takeovers import accept_takeovers, takeover_of
from refcoord.rules import limits, messages
from refcoord.rules.contests import Move, contest
from refcoord.rules.decisions import is_live
from refcoord.rules.model import HERE, PERSON, TERMINAL, Claim, Ending, Owned
from refcoord.storage.view import View


def loss_topic(claim: Claim) -> str:
    return f"lost {claim.counter}"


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
    yield_reservations(view)
    takeovers: list[tuple[Claim, Ending]] = []
    defeats: dict[str, Claim] = {}
    claims = view.claims.of_clone()
    for own in claims:
        for other in view.claims.overlapping(own.target):
            if other.clone == HERE:
                continue
            move = contest(own, other, now, clock_is_off=clock_is_off, listed=listed)
            if move is Move.YIELD:
                defeats[own.id] = other
            elif move is not Move.HOLD:
                cause = "forced" if move is Move.FORCE else "expired"
                takeovers.append((own, takeover_of(other, own, cause, own.reason, now)))
    lost = _end_losers(view, claims, defeats, now)
    return [takeover for own, takeover in takeovers if own.id not in lost]


def sweep(view: View, now: float) -> list[Ending]:
    """Takeovers of every expired claim of another clone."""
    person = Owned(session=TERMINAL, session_kind=PERSON)
    expired = [c for c in view.claims.all() if c.clone != HERE and not is_live(c, now)]
    return [takeover_of(claim, person, "expired", "pruned", now) for claim in expired]


def _end_losers(view: View, claims: list[Claim], defeats: dict[str, Claim], now: float) -> set[str]:
    # Claims made together share a counter, and are confirmed all or not at all.
    failed = {c.counter for c in claims if c.id in defeats and not c.confirmed_until}
    losers = [
        c for c in claims if c.id in defeats or (c.counter in failed and not c.confirmed_until)
    ]
    for claim in losers:
        view.claims.end(claim, "lost", now)
        if claim.id in defeats:
            text = messages.outranked(claim, defeats[claim.id], now)
            view.sessions.notify(claim.session, text, now, loss_topic(claim))
    return {claim.id for claim in losers}
