"""Which clone folds a fragment, and which commits hold it (spec F5-F8)."""

from __future__ import annotations

from refcoord.core.fragment_states import FINISHED, WAITING
from refcoord.core.model import Fold, Struct

FRAGMENT_TRAILER = "Refcoord-Fragment"
RESERVATION_TRAILER = "Refcoord-Reservation"
RESTRUCTURE_TRAILER = "Refcoord-Restructure"


class FoldCommit(Struct):
    """What a commit's trailers name. A rebase or a squash keeps them."""

    id: str
    fragments: set[str]
    reservations: set[str]


def is_beaten(reservation: Fold, others: list[Fold]) -> bool:
    """Whether another clone got to the fragment before the remote confirmed this reservation."""
    return any(
        other.state in FINISHED
        or other.round > reservation.round
        or (other.round == reservation.round and other.state not in WAITING)
        for other in others
    )


def fold_commit(commit: str, message: str) -> FoldCommit:
    """Read the trailers of a commit's message, even where a squash has quoted them."""
    lines = [line.lstrip(" *").partition(":") for line in message.split("\n")]
    fragments, reservations = (
        {word for name, _, value in lines if name == trailer for word in value.split()[:1]}
        for trailer in (FRAGMENT_TRAILER, RESERVATION_TRAILER)
    )
    return FoldCommit(id=commit, fragments=fragments, reservations=reservations)


def carries_out(commit: FoldCommit, reservation: Fold) -> bool:
    return reservation.fragment in commit.fragments and reservation.id in commit.reservations


def repeated(commit: FoldCommit, others: list[FoldCommit]) -> set[str]:
    """A commit's fragments that another merge has folded too. A copy of it does not count."""
    return {
        fragment
        for other in others
        if commit.reservations and other.reservations.isdisjoint(commit.reservations)
        for fragment in commit.fragments & other.fragments
    }


def is_sanctioned(message: str) -> bool:
    """Whether a commit's message marks it as a fold, or as a deliberate restructuring."""
    marks = (f"{FRAGMENT_TRAILER}:", f"{RESTRUCTURE_TRAILER}:")
    return any(line.lstrip(" *").startswith(marks) for line in message.split("\n"))
