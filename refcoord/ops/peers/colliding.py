"""Finding the sessions that are on the same thing, and telling this clone's once (spec A5)."""

from __future__ import annotations

from refcoord.rules import collisions
from refcoord.rules.collisions import SAME_PATHS, Collision, who
from refcoord.rules.decisions import is_free, is_live
from refcoord.rules.model import AGENT, HERE, OPEN, Claim, Owned, Session, Target
from refcoord.rules.paths import FEATURE, file_target, fold, guess_target, overlap
from refcoord.storage.clone import Clone

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def all_collisions(clone: Clone, now: float) -> list[Collision]:
    sessions = _at_work(clone, now)
    found = collisions.over_features(sessions, sessions) + _over_paths(
        clone, sessions, sessions, now
    )
    return sorted(found, key=lambda collision: collisions.KINDS.index(collision.kind))


def warn_of_features(clone: Clone, now: float) -> None:
    """The quick part, for hooks."""
    sessions = _at_work(clone, now)
    _warn(clone, collisions.over_features(sessions, [s for s in sessions if s.clone == HERE]), now)


def warn_of_collisions(clone: Clone, now: float) -> None:
    """Every clone works out the same pairs, so each tells only its own sessions."""
    sessions = _at_work(clone, now)
    own = [session for session in sessions if session.clone == HERE]
    if own:
        _warn(
            clone,
            collisions.over_features(sessions, own) + _over_paths(clone, sessions, own, now),
            now,
        )


def _at_work(clone: Clone, now: float) -> list[Session]:
    """The live sessions, each also on the features that it has claimed."""
    sessions = {who(session): session for session in clone.sessions.present(now)}
    for claim in clone.claims.newest(-1, now, within="/"):
        if claim.kind == FEATURE and (session := sessions.get(who(claim))):
            session.features = f"{session.features} {claim.text.replace(' ', '-')}"
    return list(sessions.values())


def _over_paths(
    clone: Clone, sessions: list[Session], concerned: list[Session], now: float
) -> list[Collision]:
    live, wanted = {who(session): session for session in sessions}, set(map(who, concerned))
    announced = [
        (s, guess_target(path)) for s in sessions for path in [*s.paths.split("\n"), s.doc] if path
    ]
    is_everyone = len(wanted) == len(live)
    edits = clone.edits.starting_with("") if is_everyone else clone.edits.own()
    probes: list[tuple[Owned, Target]] = [
        (e, file_target(e.path)) for e in edits if e.state == OPEN
    ]
    # Claims never overlap each other, so with everyone's edits at hand they need no asking.
    probes += announced + [
        (c, c.target) for c in ([] if is_everyone else clone.claims.all_here()) if is_live(c, now)
    ]
    found: dict[frozenset[tuple[str, str]], Collision] = {}
    for one, target in probes:
        if who(one) not in wanted or is_free(target.text, clone.settings):
            continue
        for other, other_target in _near(clone, target, announced, now):
            if (
                who(other) != who(one)
                and (isinstance(other, Claim) or who(other) in live)
                and _collide(one, other)
            ):
                holders = [party for party in (one, other) if isinstance(party, Claim)]
                first, second = (
                    (holders[0], other if holders[0] is one else one)
                    if holders
                    else collisions.in_order(live[who(one)], live[who(other)])
                )
                collision = Collision(kind=SAME_PATHS, first=first, second=second, subjects=[])
                collision = found.setdefault(frozenset((who(one), who(other))), collision)
                narrower = max(
                    target.text, other_target.text, key=lambda text: ("*" not in text, len(text))
                )
                collision.subjects += [narrower] * (
                    fold(narrower) not in map(fold, collision.subjects[:50])
                )
    return list(found.values())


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
    return one.clone != other.clone or all(claim.session_kind == AGENT for claim in claims)


def _warn(clone: Clone, found: list[Collision], now: float) -> None:
    met = clone.edits.encounters("'' IN (clone, to_clone)") if found else []
    # The write hook has told these two already.
    told = {frozenset((who(m), (m.to_clone, m.to_session))) for m in met}
    for collision in found:
        pair = (collision.first, collision.second)
        if collision.kind == SAME_PATHS and frozenset(map(who, pair)) in told:
            continue
        subject = "" if collision.kind == SAME_PATHS else fold(collision.subjects[0])
        for own, other in (pair, pair[::-1]):
            topic = (
                f"collision {own.session} {other.clone} {other.session} {collision.kind} {subject}"
            )
            if own.clone == HERE and clone.sessions.first_time(topic, now):
                clone.sessions.notify(own.session, collisions.warning(collision, other), now)
