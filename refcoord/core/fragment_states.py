"""How far a fragment has come, from what every clone says of it (spec F4)."""

from __future__ import annotations

from refcoord.core.model import Fold

QUEUED = "queued"
SKIPPED = "skipped"  # the last merge could not apply it; it is still queued
RESERVED = "reserved"
FOLDED = "folded"  # in a commit that the default branch lacks
LANDED, DROPPED = "landed", "dropped"

WAITING = (QUEUED, SKIPPED)
FINISHED = (LANDED, DROPPED)
_PROGRESS = (QUEUED, SKIPPED, RESERVED, FOLDED, DROPPED, LANDED)


def decisive(folds: list[Fold]) -> Fold | None:
    """Pick the fold that counts.

    Queuing again starts a new round, and nothing undoes an end.
    """

    def weight(fold: Fold) -> tuple[bool, int, int, int, str]:
        return fold.state in FINISHED, fold.round, _PROGRESS.index(fold.state), fold.at, fold.clone

    return max(folds, key=weight, default=None)
