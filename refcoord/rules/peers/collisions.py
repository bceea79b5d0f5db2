"""When two sessions are on the same thing (spec A5)."""

from __future__ import annotations

from refcoord.rules.lines.tree_messages import file_list
from refcoord.rules.messages import owner
from refcoord.rules.model import Claim, Owned, Session, Struct
from refcoord.rules.paths import FEATURE, fold
from refcoord.rules.peers.activities import feature_word, is_phase
from refcoord.rules.text import plain, quoted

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
    def reason(self) -> str:
        return f"leave it to {self.first.session}"

    @property
    def subject(self) -> str:
        return file_list(self.subjects, most=3)


def who(thing: Owned) -> tuple[str, str]:
    return thing.clone, thing.session


def seniority(session: Session) -> tuple[int, str]:
    return session.started, session.session


def features_of(session: Session, claims: list[Claim]) -> list[str]:
    """Those in its summary, and those among the claims that are its own."""
    claimed = [feature_word(c.text) for c in claims if c.kind == FEATURE and who(c) == who(session)]
    return list({fold(name): name for name in [*claimed, *session.features.split()]}.values())


def over_features(
    sessions: list[Session], concerned: list[Session], claims: list[Claim]
) -> list[Collision]:
    """The pairs on one feature that include a concerned session."""
    held = {(who(claim), fold(feature_word(claim.text))) for claim in claims}
    wanted = set(map(who, concerned))
    on_feature: dict[str, list[tuple[Session, str]]] = {}
    for session in sorted(sessions, key=seniority):
        for feature in features_of(session, claims):
            on_feature.setdefault(fold(feature), []).append((session, feature))
    found = []
    for key, group in on_feature.items():
        group.sort(key=lambda member: (who(member[0]), key) not in held)
        for place, (first, feature) in enumerate(group, start=1):
            found += [
                _on_one_feature(first, second, feature)
                for second, _ in group[place:]
                if wanted & {who(first), who(second)}
            ]
    return found


def _on_one_feature(first: Session, second: Session, feature: str) -> Collision:
    phase = first.activity if first.activity == second.activity and is_phase(first.activity) else ""
    kind = SAME_PHASE if phase else SAME_FEATURE
    return Collision(kind=kind, first=first, second=second, subjects=[feature], phase=phase)


def warning(collision: Collision, other: Owned) -> str:
    phase = f" in the same phase ({plain(collision.phase)})" if collision.phase else ""
    return (
        f"{owner(other)} is also working on {quoted(collision.subject)}{phase}. "
        "Agree who goes on before doing more there. To see everyone: refcoord peers"
    )
