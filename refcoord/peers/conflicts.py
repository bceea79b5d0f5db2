"""When two sessions are on the same thing (spec A5)."""

from __future__ import annotations

from refcoord.core.messages import owner
from refcoord.core.model import AGENT, OPEN, Claim, Edit, Owned, Session, Struct, Target
from refcoord.core.overlap import overlapping_pairs
from refcoord.core.paths import FEATURE, file_target, guess_target, normalize
from refcoord.core.policy import is_free, is_live
from refcoord.core.text import file_list, plain, quoted
from refcoord.peers.activities import feature_word, is_phase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from refcoord.core.config import Settings

# From the most serious to the least.
SAME_PHASE, SAME_PATHS, SAME_FEATURE = KINDS = ("same phase", "same paths", "same feature")


class Conflict(Struct):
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


def session_key(thing: Owned) -> tuple[str, str]:
    return thing.clone, thing.session


def seniority(session: Session) -> tuple[int, str]:
    return session.started, session.session


def features_of(session: Session, claims: list[Claim]) -> list[str]:
    """A session's features: those in its summary, and those that it has claimed."""
    claimed = [
        feature_word(c.text)
        for c in claims
        if c.kind == FEATURE and session_key(c) == session_key(session)
    ]
    return list({normalize(name): name for name in [*claimed, *session.features.split()]}.values())


def among_all(
    sessions: list[Session], claims: list[Claim], edits: list[Edit], settings: Settings, now: float
) -> list[Conflict]:
    """Every conflict among these sessions, the most serious first."""
    found = over_features(sessions, sessions, claims)
    found += over_paths(sessions, sessions, claims, edits, settings, now)
    return sorted(found, key=lambda conflict: KINDS.index(conflict.kind))


def over_features(
    sessions: list[Session], concerned: list[Session], claims: list[Claim]
) -> list[Conflict]:
    """The pairs on one feature that include a concerned session."""
    claimed: dict[tuple[str, str], list[Claim]] = {}
    held = set()
    for claim in (claim for claim in claims if claim.kind == FEATURE):
        claimed.setdefault(session_key(claim), []).append(claim)
        held.add((session_key(claim), normalize(feature_word(claim.text))))
    wanted = set(map(session_key, concerned))
    on_feature: dict[str, list[tuple[Session, str]]] = {}
    for session in sorted(sessions, key=seniority):
        for feature in features_of(session, claimed.get(session_key(session), [])):
            on_feature.setdefault(normalize(feature), []).append((session, feature))
    found = []
    for key, group in on_feature.items():
        group.sort(key=lambda member: (session_key(member[0]), key) not in held)
        for place, (first, feature) in enumerate(group, start=1):
            found += [
                _on_one_feature(first, second, feature)
                for second, _ in group[place:]
                if wanted & {session_key(first), session_key(second)}
            ]
    return found


def _on_one_feature(first: Session, second: Session, feature: str) -> Conflict:
    phase = first.activity if first.activity == second.activity and is_phase(first.activity) else ""
    kind = SAME_PHASE if phase else SAME_FEATURE
    return Conflict(kind=kind, first=first, second=second, subjects=[feature], phase=phase)


def holdings(
    sessions: list[Session], claims: list[Claim], edits: list[Edit]
) -> list[tuple[Owned, Target]]:
    """What these live sessions have announced or are editing, and the claims."""
    live = set(map(session_key, sessions))
    return [
        *((s, guess_target(p)) for s in sessions for p in [*s.paths.split("\n"), s.doc] if p),
        *((e, file_target(e.path)) for e in edits if e.state == OPEN and session_key(e) in live),
        *((claim, claim.target) for claim in claims),
    ]


def over_paths(
    sessions: list[Session],
    concerned: list[Session],
    claims: list[Claim],
    edits: list[Edit],
    settings: Settings,
    now: float,
) -> list[Conflict]:
    """The pairs on the same paths that include a concerned session."""
    live = {session_key(session): session for session in sessions}
    wanted = set(map(session_key, concerned))

    def matter(one: Owned, other: Owned) -> bool:
        return _are_in_conflict(one, other) and (
            session_key(one) in wanted or session_key(other) in wanted
        )

    held = holdings(sessions, [c for c in claims if c.kind != FEATURE and is_live(c, now)], edits)
    parties: dict[frozenset[tuple[str, str]], Sequence[Owned]] = {}
    shared: dict[frozenset[tuple[str, str]], dict[str, str]] = {}
    for (one, target), (other, other_target) in overlapping_pairs(held, matter):
        path = max(other_target.text, target.text, key=_narrowness)
        if not is_free(path, settings):
            pair = frozenset((session_key(one), session_key(other)))
            shared.setdefault(pair, {})[normalize(path)] = path
            if pair not in parties or isinstance(one, Claim) or isinstance(other, Claim):
                parties[pair] = _in_order(one, other, live)
    return [
        Conflict(kind=SAME_PATHS, first=one, second=other, subjects=sorted(shared[pair].values()))
        for pair, (one, other) in parties.items()
    ]


def _are_in_conflict(one: Owned, other: Owned) -> bool:
    """Whether two holdings on one path put their sessions in conflict.

    Within a clone, a person's or a worktree's claim is there for its agents to work under.
    """
    claims = [party for party in (one, other) if isinstance(party, Claim)]
    if len(claims) == 2 or session_key(one) == session_key(other):
        return False
    if isinstance(one, Edit) and isinstance(other, Edit):
        return False  # their lines are guarded at the write
    return one.clone != other.clone or all(claim.session_kind == AGENT for claim in claims)


def _narrowness(path: str) -> tuple[bool, int]:
    return "*" not in path, len(path)


def _in_order(one: Owned, other: Owned, live: dict[tuple[str, str], Session]) -> Sequence[Owned]:
    if isinstance(other, Claim):
        return other, one
    if isinstance(one, Claim):
        return one, other
    return sorted((live[session_key(one)], live[session_key(other)]), key=seniority)


def warning(conflict: Conflict, other: Owned) -> str:
    phase = f" in the same phase ({plain(conflict.phase)})" if conflict.phase else ""
    return (
        f"{owner(other)} is also working on {quoted(conflict.subject)}{phase}. "
        "Agree who goes on before doing more there. To see everyone: refcoord peers"
    )
