"""Who a change is put down to (spec L1).

An owner is a session's name. `?name` means that the change happened while that session ran a
command, and "" that no session is known to have made it. A subagent's change also has the owner
`name/subagent`, which tells it from its siblings'.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

Owners = tuple[str, ...]

UNOWNED = ""


def uncertain(owner: str) -> str:
    return "?" + owner


def session_of(owner: str) -> str:
    return owner.removeprefix("?").partition("/")[0]


def subagent_of(owner: str) -> str:
    return owner.partition("/")[2]


def sessions_in(owners: Owners) -> set[str]:
    return set(map(session_of, owners))


def is_certain(owner: str) -> bool:
    return owner != UNOWNED and not owner.startswith("?")


def joint(*groups: Iterable[str]) -> Owners:
    return tuple(sorted({owner for group in groups for owner in group}))


def is_clash(owners: Owners) -> bool:
    """Whether more than one party has had a hand in a line.

    Several candidates alone are no clash: one of them made the change.
    """
    if len(owners) < 2 or all(owner.startswith("?") for owner in owners):
        return False
    return len(sessions_in(owners)) > 1


def certainty(owners: Owners) -> int:
    """Rank how well owners are known: 0 if partly unowned, 1 if presumed, 2 if certain."""
    return 0 if UNOWNED in owners else 2 if all(map(is_certain, owners)) else 1


def belongs_to(owners: Owners, names: frozenset[str]) -> bool:
    """Whether a change is these sessions' alone, and known to be."""
    return not names.isdisjoint(owners) and all(session_of(owner) in names for owner in owners)
