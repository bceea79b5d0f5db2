"""Finding the sessions that are on the same thing, and telling this clone's once (spec A5)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.core.model import HERE, OPEN, Claim, Edit, Owned, Session
from refcoord.core.paths import FEATURE, normalize
from refcoord.peers import conflicts
from refcoord.peers.conflicts import CLAIMED_PATHS, Conflict, session_key
from refcoord.view.state import Topic


def warn_of_features(clone: Clone, now: float) -> None:
    """Warn of conflicts over features only, which is quick enough for a hook."""
    sessions = clone.sessions.present(now)
    own = [session for session in sessions if session.clone == HERE]
    _warn(clone, _over_features(clone, sessions, own, now), now)


def warn_of_conflicts(clone: Clone, now: float) -> None:
    """Warn this clone's sessions of conflicts over features and claimed paths.

    Every clone works out the same pairs, so each tells only its own sessions.
    """
    sessions = clone.sessions.present(now)
    if own := [session for session in sessions if session.clone == HERE]:
        _warn(clone, _over_features(clone, sessions, own, now), now)
        claims, edits = _around(clone, own)
        _warn(clone, conflicts.under_claims(sessions, claims, edits, clone.settings, now), now)


def _over_features(
    clone: Clone, sessions: list[Session], concerned: list[Session], now: float
) -> list[Conflict]:
    return conflicts.over_features(sessions, concerned, clone.claims.newest(-1, now, within="/"))


def _around(clone: Clone, own: list[Session]) -> tuple[list[Claim], list[Edit]]:
    """This clone's claims and edits, and those of other clones that its sessions may meet."""
    claims = [claim for claim in clone.claims.all_here() if claim.kind != FEATURE]
    edits = [edit for edit in clone.edits.own() if edit.state == OPEN]
    near_claims = {
        (claim.clone, claim.id): claim
        for _, target in conflicts.paths_in_hand(own, edits)
        for claim in clone.claims.overlapping_elsewhere(target)
    }
    near_edits = [e for claim in claims for e in clone.edits.under(claim.target) if e.clone != HERE]
    return [*claims, *near_claims.values()], edits + near_edits


def _warn(clone: Clone, found: list[Conflict], now: float) -> None:
    notices = clone.edits.overlap_notices_here() if found else []
    # The write hook has told both of these already.
    told = {
        (frozenset((session_key(n), (n.to_clone, n.to_session))), normalize(n.path))
        for n in notices
    }
    for conflict in found:
        pair = (conflict.first, conflict.second)
        if all(
            (frozenset(map(session_key, pair)), normalize(path)) in told
            for path in conflict.subjects
        ):
            continue
        for own, other in (pair, pair[::-1]):
            if own.clone == HERE and _is_news(clone, conflict, own, other, now):
                clone.sessions.notify(own.session, conflicts.warning(conflict, other), now)


def _is_news(clone: Clone, conflict: Conflict, own: Owned, other: Owned, now: float) -> bool:
    """Whether a session has yet to be told of this conflict.

    It is told once for a pair's paths and for each feature, and again if they meet in one phase of
    it.
    """
    subject = "/" if conflict.kind == CLAIMED_PATHS else normalize(conflict.subjects[0])
    topic = (Topic.CONFLICT, own.session, other.clone, other.session, subject)
    is_new_phase = bool(conflict.phase) and clone.told.first_time(*topic, "phase", now=now)
    return clone.told.first_time(*topic, now=now) or is_new_phase
