"""Expiry between machines whose clocks differ (spec E1-E5)."""

from collections.abc import Sequence
from statistics import median_high, median_low

from refcoord.core import limits


def deadline(start: float, end: float, first_seen: float) -> float:
    """When something that a peer signed for `start` to `end` lapses, by this clone's clock."""
    if start > first_seen + limits.FAR_FUTURE:
        return 0
    lifetime = end - start
    return min(first_seen + lifetime, end + min(limits.CLOCK_ALLOWANCE, lifetime / 10))


def observed_skew(issued: float, absent_at: float | None, now: float) -> float | None:
    """How far a signer's clock is evidently ahead of ours, or None if the record cannot tell.

    A record is signed just before it is pushed, so one that was absent from the remote at
    `absent_at` was issued between then and now.
    """
    if issued > now + limits.CLOCK_ALLOWANCE:
        return issued - now
    if absent_at is not None and issued < absent_at - limits.CLOCK_ALLOWANCE:
        return issued - absent_at
    return 0 if issued >= now - limits.CLOCK_ALLOWANCE else None


def own_clock_error(skews: Sequence[float]) -> float:
    """How far this clock is ahead, going by most peers; 0 unless most of them disagree with it."""
    if not skews or median_low(skews) * median_high(skews) <= 0:
        return 0
    return -median_low(skews)
