"""Finding the sessions that are on the same thing, and telling this clone's once (spec A5)."""

from __future__ import annotations

from refcoord.rules.decisions import is_free, is_live
from refcoord.rules.model import AGENT, HERE, OPEN, Claim, Owned, Session, Target
from refcoord.rules.paths import FEATURE, file_target, fold, guess_target, overlap
from refcoord.rules.peers import collisions
from refcoord.rules.peers.collisions import SAME_PATHS, Collision, who
from refcoord.storage.clone import Clone

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


def all_collisions(clone: Clone, now: float) -> list[Collision]:
    sessions = clone.sessions.present(now)
    found = _over_features(clone, sessions, sessions, now)
    found += _over_paths(clone, sessions, sessions, now)
    return sorted(found, key=lambda collision: collisions.KINDS.index(collision.kind))


def warn_of_features(clone: Clone, now: float) -> None:
    """The quick part, for hooks."""
    sessions = clone.sessions.present(now)
    own = [session for session in sessions if session.clone == HERE]
    _warn(clone, _over_features(clone, sessions, own, now), now)


def warn_of_collisions(clone: Clone, now: float) -> None:
    """Every clone works out the same pairs, so each tells only its own sessions."""
    sessions = clone.sessions.present(now)
    if own := [session for session in sessions if session.clone == HERE]:
        _warn(clone, _over_features(clone, sessions, own, now), now)
        _warn(clone, _over_paths(clone, sessions, own, now), now)


def _over_features(
    clone: Clone, sessions: list[Session], concerned: list[Session], now: float
) -> list[Collision]:
    return collisions.over_features(sessions, concerned, clone.claims.newest(-1, now, within="/"))


def _over_paths(
    clone: Clone, sessions: list[Session], concerned: list[Session], now: float
) -> list[Collision]:
    live, wanted = {who(session): session for session in sessions}, set(map(who, concerned))
    announced = [
        (s, guess_target(path)) for s in sessions for path in [*s.paths.split("\n"), s.doc] if path
    ]
    probes = [*announced, *_held(clone, now, of_everyone=len(wanted) == len(live))]
    found: dict[frozenset[tuple[str, str]], Collision] = {}
    shared: dict[frozenset[tuple[str, str]], dict[str, str]] = {}
    for one, target in probes:
        if who(one) not in wanted:
            continue
        for other, other_target in _near(clone, target, announced, now):
            path = max(target.text, other_target.text, key=_narrowness)
            is_there = isinstance(other, Claim) or who(other) in live
            if is_there and _collide(one, other) and not is_free(path, clone.settings):
                pair = frozenset((who(one), who(other)))
                shared.setdefault(pair, {})[fold(path)] = path
                if pair not in found or isinstance(other, Claim):
                    first, second = _in_order(one, other, live)
                    found[pair] = Collision(
                        kind=SAME_PATHS, first=first, second=second, subjects=[]
                    )
    for pair, collision in found.items():
        collision.subjects = sorted(shared[pair].values())
    return list(found.values())


def _held(clone: Clone, now: float, *, of_everyone: bool) -> list[tuple[Owned, Target]]:
    """Open edits and claims on paths: everyone's, or this clone's."""
    edits = clone.edits.starting_with("") if of_everyone else clone.edits.own()
    # Claims never overlap each other, so with everyone's edits at hand they need no asking.
    claims = [] if of_everyone else clone.claims.all_here()
    return [
        *((edit, file_target(edit.path)) for edit in edits if edit.state == OPEN),
        *((c, c.target) for c in claims if c.kind != FEATURE and is_live(c, now)),
    ]


def _narrowness(path: str) -> tuple[bool, int]:
    return "*" not in path, len(path)


def _in_order(one: Owned, other: Owned, live: dict[tuple[str, str], Session]) -> Sequence[Owned]:
    if isinstance(other, Claim):
        return other, one
    if isinstance(one, Claim):
        return one, other
    return sorted((live[who(one)], live[who(other)]), key=collisions.seniority)


def _near(
    clone: Clone, target: Target, announced: list[tuple[Session, Target]], now: float
) -> Iterator[tuple[Owned, Target]]:
    yield from (
        (claim, claim.target) for claim in clone.claims.overlapping(target) if is_live(claim, now)
    )
    yield from ((e, file_target(e.path)) for e in clone.edits.under(target) if e.state == OPEN)
    yield from ((session, named) for session, named in announced if overlap(named, target))


def _collide(one: Owned, other: Owned) -> bool:
    """Within a clone, a person's or a worktree's claim is there for its agents to work under."""
    claims = [party for party in (one, other) if isinstance(party, Claim)]
    if one.clone != other.clone:
        return True
    return one.session != other.session and all(claim.session_kind == AGENT for claim in claims)


def _warn(clone: Clone, found: list[Collision], now: float) -> None:
    met = clone.edits.encounters("'' IN (clone, to_clone)") if found else []
    # The write hook has told both of these already.
    told = {(frozenset((who(m), (m.to_clone, m.to_session))), fold(m.path)) for m in met}
    for collision in found:
        pair = (collision.first, collision.second)
        if all((frozenset(map(who, pair)), fold(path)) in told for path in collision.subjects):
            continue
        for own, other in (pair, pair[::-1]):
            if own.clone == HERE and _is_news(clone, collision, own, other, now):
                clone.sessions.notify(own.session, collisions.warning(collision, other), now)


def _is_news(clone: Clone, collision: Collision, own: Owned, other: Owned, now: float) -> bool:
    """Once for a pair's paths and for each feature, and again if they meet in one phase of it."""
    subject = "/" if collision.kind == SAME_PATHS else fold(collision.subjects[0])
    topic = f"collision {own.session} {other.clone} {other.session} {subject}"
    is_new_phase = bool(collision.phase) and clone.sessions.first_time(f"{topic} phase", now)
    return clone.sessions.first_time(topic, now) or is_new_phase
