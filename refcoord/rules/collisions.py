"""When two sessions are on the same thing (spec A5)."""

from __future__ import annotations

from refcoord.rules.activities import ACTIVE
from refcoord.rules.messages import owner
from refcoord.rules.model import Owned, Session, Struct
from refcoord.rules.paths import fold
from refcoord.rules.text import plain
from refcoord.rules.tree_messages import file_list

# From the most serious to the least.
SAME_PHASE, SAME_PATHS, SAME_FEATURE = KINDS = ("same phase", "same paths", "same feature")


class Collision(Struct):
    kind: str
    # Who was there first, or holds the claim, and who should give way.
    first: Owned
    second: Owned
    # The feature, or the paths.
    subjects: list[str]
    phase: str = ""

    @property
    def remedy(self) -> str:
        """The kind of directive to send the second."""
        return "redirect" if self.kind == SAME_FEATURE else "stop"

    @property
    def subject(self) -> str:
        phase = f" in the same phase ({plain(self.phase)})" if self.phase else ""
        return file_list(self.subjects, most=3) + phase


def who(thing: Owned) -> tuple[str, str]:
    return thing.clone, thing.session


def in_order(one: Session, other: Session) -> list[Session]:
    return sorted((one, other), key=lambda session: (session.started, session.session))


def over_features(sessions: list[Session], concerned: list[Session]) -> list[Collision]:
    """The pairs on one feature that include a concerned session."""
    on_feature: dict[str, list[Session]] = {}
    for session in sessions:
        for feature in session.features.split():
            on_feature.setdefault(fold(feature), []).append(session)
    found = {}
    for session in concerned:
        for feature in session.features.split():
            for other in on_feature.get(fold(feature), ()):
                if who(other) != who(session):
                    first, second = in_order(session, other)
                    phase = session.activity if session.activity == other.activity != ACTIVE else ""
                    kind = SAME_PHASE if phase else SAME_FEATURE
                    collision = Collision(
                        kind=kind, first=first, second=second, subjects=[feature], phase=phase
                    )
                    found[frozenset(map(who, (first, second))), fold(feature)] = collision
    return list(found.values())


def warning(collision: Collision, other: Owned) -> str:
    return (
        f"{owner(other)} is also working on {collision.subject}. "
        "Agree who goes on before doing more there. To see everyone: refcoord peers"
    )
