"""Which changes stand in the way of a commit, or of a command that would destroy them (spec L8)."""

from __future__ import annotations

from refcoord.core.model import Actor, Session, Struct
from refcoord.core.text import shell_word
from refcoord.lines.owners import UNOWNED, Owners, is_certain, session_of, subagent_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class Obstacle(Struct):
    path: str
    owner: str
    # None for an unowned change, and for a session long forgotten.
    session: Session | None
    # A live session's known work is refused. Anything else stops an agent once.
    is_firm: bool

    @property
    def needs_force(self) -> bool:
        """Whether taking the change over takes `--force`."""
        return is_certain(self.owner) and may_return(self.session)


def may_return(session: Session | None) -> bool:
    """Whether a session is live, or has only paused."""
    return session is not None and not session.ended


def session_argument(name: str, session: Session | None) -> str:
    """How a suggested `adopt --from` or `discard` names a session, so that it is not refused."""
    force = " --force -m 'the reason'" if may_return(session) else ""
    return shell_word(name) + force


def obstacles(
    owners: Mapping[str, Owners], names: frozenset[str], sessions: Mapping[str, Session], now: float
) -> list[Obstacle]:
    """The changes, by file, that are not those of the sessions in `names`."""
    found = []
    for path, file_owners in owners.items():
        for owner in file_owners:
            name = session_of(owner)
            if name not in names and (owner == name or name not in file_owners):
                session = sessions.get(name)
                is_live = session is not None and session.is_live(now)
                is_firm = is_certain(owner) and is_live
                found.append(Obstacle(path=path, owner=owner, session=session, is_firm=is_firm))
    return found


def subagent_obstacles(
    parties: Mapping[str, Owners], actor: Actor, running: set[str], session: Session | None
) -> list[Obstacle]:
    """The changes, by file, of the other `running` subagents of the actor's own session.

    Their parent is only stopped once: it alone knows if one was interrupted without a word.
    """
    others = running - {"", actor.subagent}
    return [
        Obstacle(
            path=path,
            owner=owner,
            session=session,
            is_firm=is_certain(owner) and bool(actor.subagent),
        )
        for path, owners in parties.items()
        for owner in owners
        if session_of(owner) == actor.session
        and subagent_of(owner) in others
        and (is_certain(owner) or owner.removeprefix("?") not in owners)
    ]


def of_sessions(found: list[Obstacle]) -> list[Obstacle]:
    return [obstacle for obstacle in found if obstacle.owner != UNOWNED]
