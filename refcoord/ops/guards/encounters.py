"""Telling a session that another went ahead on its file."""

from refcoord.rules import messages
from refcoord.rules.model import HERE, Actor, Encounter, Owned
from refcoord.storage.clone import Clone


def tell(clone: Clone, actor: Actor, other: Owned, path: str, cause: str, now: float) -> None:
    encounter = Encounter(
        session=actor.session,
        session_kind=actor.kind,
        branch=clone.branch,
        to_clone=other.clone,
        to_session=other.session,
        path=path,
        cause=cause,
        at=int(now),
    )
    clone.edits.put_encounters([encounter])
    if other.clone == HERE and other.session != actor.session:
        encounter.person = other.person
        clone.sessions.notify(other.session, messages.encountered(encounter), now)
