"""When two sessions are on one feature, or one works under the other's claim (spec A5).

A shared file is no conflict by itself. `refcoord.conflicts` compares its lines.
"""

from __future__ import annotations

from bisect import insort

from refcoord.core.messages import owner
from refcoord.core.model import AGENT, OPEN, Claim, Edit, Owned, Session, Struct, Target
from refcoord.core.overlap import overlapping_pairs
from refcoord.core.paths import FEATURE, file_target, guess_target, normalize
from refcoord.core.policy import is_free, is_live
from refcoord.core.text import file_list, plain, quoted
from refcoord.peers.activities import feature_word, is_phase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.core.config import Settings

# From the most serious to the least.
SAME_PHASE, CLAIMED_PATHS, SAME_FEATURE = KINDS = ("same phase", "claimed paths", "same feature")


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
        """The kind of directive to send the second. A claim needs none: it refuses writes."""
        return {SAME_PHASE: "stop", SAME_FEATURE: "redirect"}.get(self.kind, "")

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
    found += under_claims(sessions, claims, edits, settings, now)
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


def paths_in_hand(sessions: list[Session], edits: list[Edit]) -> list[tuple[Owned, Target]]:
    """What these live sessions have announced or are editing."""
    live = set(map(session_key, sessions))
    return [
        *((s, guess_target(path)) for s in sessions for path in s.paths.split("\n") if path),
        *((e, file_target(e.path)) for e in edits if e.state == OPEN and session_key(e) in live),
    ]


def under_claims(
    sessions: list[Session], claims: list[Claim], edits: list[Edit], settings: Settings, now: float
) -> list[Conflict]:
    """The pairs of a claim's holder and a session that edits or has announced paths under it."""
    held = [(c, c.target) for c in claims if c.kind != FEATURE and is_live(c, now)]
    things = [*held, *paths_in_hand(sessions, edits)]
    found: dict[tuple[str, ...], Conflict] = {}
    for (one, target), (other, other_target) in overlapping_pairs(things, _is_under_claim):
        path = max(other_target.text, target.text, key=_narrowness)
        if is_free(path, settings):
            continue
        holder, worker = (one, other) if isinstance(one, Claim) else (other, one)
        conflict = found.setdefault(
            (*session_key(holder), *session_key(worker)),
            Conflict(kind=CLAIMED_PATHS, first=holder, second=worker, subjects=[]),
        )
        if path not in conflict.subjects:
            insort(conflict.subjects, path)
    return list(found.values())


def _is_under_claim(one: Owned, other: Owned) -> bool:
    """Whether one is a claim that keeps the other's session out.

    Within a clone, a person's or a worktree's claim is there for its agents to work under.
    """
    claims = [party for party in (one, other) if isinstance(party, Claim)]
    if len(claims) != 1 or session_key(one) == session_key(other):
        return False
    return one.clone != other.clone or claims[0].session_kind == AGENT


def _narrowness(path: str) -> tuple[bool, int]:
    return "*" not in path, len(path)


def warning(conflict: Conflict, other: Owned) -> str:
    subject = quoted(conflict.subject)
    if conflict.kind != CLAIMED_PATHS:
        phase = f" in the same phase ({plain(conflict.phase)})" if conflict.phase else ""
        fact = f"is also working on {subject}{phase}"
    elif other is conflict.first:
        fact = f"holds a claim on {subject}, where this session is working"
    else:
        fact = f"is working on {subject}, under this session's claim"
    return (
        f"{owner(other)} {fact}. "
        "Agree who goes on before doing more there. To see everyone: refcoord peers"
    )
