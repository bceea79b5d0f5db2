"""Reading the view for people: who holds or edits what, and what happened lately."""

from __future__ import annotations

from refcoord.claims.known_edits import known_edits
from refcoord.clone.context import Context
from refcoord.core.model import RELEASED, Claim, Edit, Ending, Struct, Target
from refcoord.core.overlap import overlapping_pairs
from refcoord.core.paths import FILE
from refcoord.core.policy import blocking_claim, is_contested, is_live, precedence
from refcoord.view.view import View


class Survey(Struct):
    claims: list[Claim]
    edits: list[Edit]
    # Whether a named target is someone else's.
    taken: bool = False


class LogEntry(Struct):
    action: str
    at: int
    subject: Claim | Ending


def who(context: Context, targets: list[Target]) -> Survey:
    """The live claims and the edits on these targets, or on everything."""
    clone = context.clone
    now = context.now
    claims = [] if targets else clone.claims.all()
    taken = False
    for target in targets:
        found = clone.claims.overlapping(target)
        groups = [found] if target.kind == FILE else [[claim] for claim in found]
        taken |= any(blocking_claim(group, context.actor, now) for group in groups)
        claims += found
    edits = [edit for edit in known_edits(clone, targets, now) if edit.state != RELEASED]
    taken |= any(is_contested(edit, context.actor, now) for edit in edits)
    return Survey(
        claims=list({(c.clone, c.id): c for c in claims if is_live(c, now)}.values()),
        edits=list({(e.clone, e.session, e.branch, e.path, e.state): e for e in edits}.values()),
        taken=taken and bool(targets),
    )


def contested(claims: list[Claim], now: float) -> dict[tuple[str, str], bool]:
    """The live claims that overlap another clone's, each with whether it is the winner."""
    verdicts: dict[tuple[str, str], bool] = {}
    live = ((claim, claim.target) for claim in claims if is_live(claim, now))
    for (one, _), (other, _) in overlapping_pairs(live, lambda a, b: a.clone != b.clone):
        winner, loser = sorted((one, other), key=lambda claim: precedence(claim, now))
        verdicts.setdefault((winner.clone, winner.id), True)
        verdicts[loser.clone, loser.id] = False
    return verdicts


def history(view: View, most: int) -> list[LogEntry]:
    """Recent claims, releases and takeovers, newest first."""
    events = []
    for ending in view.claims.endings():
        if ending.takeover:
            events.append(LogEntry(action="took over", at=ending.at, subject=ending))
            continue
        if ending.cause != "taken-over":
            events.append(LogEntry(action="released", at=ending.at, subject=ending))
        events.append(LogEntry(action="claimed", at=ending.created, subject=ending))
    made = [
        LogEntry(action="claimed", at=c.created, subject=c) for c in view.claims.last_made(most)
    ]
    return sorted(made + events, key=lambda event: -event.at)[:most]
