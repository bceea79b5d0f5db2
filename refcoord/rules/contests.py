"""What happens when one of this clone's claims overlaps another clone's (spec C4-C7)."""

from enum import Enum, auto

from refcoord.rules.decisions import is_live, is_pending, precedence
from refcoord.rules.model import Claim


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
    if is_pending(own, now) or precedence(other, now) < precedence(own, now):
        return Move.YIELD
    return Move.HOLD


def presence_interval(active_clones: int, pushes_per_minute: float) -> float:
    """Seconds between one clone's presence pushes that keep the team within its budget."""
    return 60 * max(1, active_clones) / pushes_per_minute
