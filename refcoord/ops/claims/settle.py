"""Bringing this clone's claims into line with everyone else's (spec C3-C8)."""

from refcoord.ops.claims.takeovers import (
    accept_takeovers,
    end_rest_of_requests,
    loss_topic,
    takeover_of,
)
from refcoord.ops.inbox.reserving import yield_reservations
from refcoord.rules import limits, messages
from refcoord.rules.decisions import is_live, precedence
from refcoord.rules.model import HERE, PERSON, TERMINAL, Claim, Ending, Owned
from refcoord.rules.protocol.contests import Move, are_rivals, contest
from refcoord.storage.tables.view import View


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
    if view.db.get("claims_recovered"):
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


def sweep(view: View, clone: str, now: float) -> list[Ending]:
    """Takeovers of every expired claim of another clone."""
    person = Owned(session=TERMINAL, session_kind=PERSON)
    expired = [claim for claim in view.claims.standing_of(clone) if not is_live(claim, now)]
    return [takeover_of(claim, person, "expired", "pruned", now) for claim in expired]


def _reconcile_sessions(view: View, now: float) -> None:
    """A session may have staked over claims that a lost view has since got back (spec C11)."""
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
    view.db.set({"claims_recovered": None})


def _end_losers(view: View, claims: list[Claim], defeats: dict[str, Claim], now: float) -> None:
    losers = [claim for claim in claims if claim.id in defeats]
    for claim in losers:
        view.claims.end(claim, "lost", now)
        text = messages.outranked(claim, defeats[claim.id], now)
        view.sessions.notify(claim.session, text, now, loss_topic(claim))
    end_rest_of_requests(view, losers, now)
