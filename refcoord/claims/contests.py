"""What happens when one of this clone's claims overlaps another clone's (spec C4-C7)."""

from enum import Enum, auto

from refcoord.core import limits
from refcoord.core.model import AGENT, PERSON, Claim
from refcoord.core.policy import is_live, is_pending, precedence


class Move(Enum):
    HOLD = auto()
    YIELD = auto()
    FORCE = auto()
    SUCCEED = auto()  # take over a claim that has expired


def contest(own: Claim, other: Claim, now: float, *, clock_is_off: bool, listed: bool) -> Move:
    """This clone's move. `listed` is whether the roster, if any, counts this clone's key."""
    if not listed:
        # Nobody would honour a takeover of ours.
        return Move.YIELD if is_live(other, now) else Move.HOLD
    if other.id in own.forces.split():
        return Move.FORCE
    if not is_live(other, now) and is_live(own, now) and not clock_is_off:
        return Move.SUCCEED
    if is_pending(own, now):
        return Move.YIELD
    # Its holder counts it as pending by now, and a takeover of it may have come and gone.
    is_long_over = not is_live(other, now - limits.HOLDER_MAY_RETURN)
    is_outranked = precedence(other, now) < precedence(own, now) and not is_long_over
    return Move.YIELD if is_outranked else Move.HOLD


def are_rivals(one: Claim, other: Claim) -> bool:
    """Whether two overlapping claims of this clone exclude each other (spec C1)."""
    is_divided = {one.session_kind, other.session_kind} == {PERSON, AGENT}
    return one.session != other.session and not is_divided
