"""Releasing and pruning on request."""

import time

from refcoord.claims import settle
from refcoord.claims.local import end_claims
from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core import messages
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.hints import Hints
from refcoord.core.model import HERE, Claim, Target
from refcoord.core.paths import FEATURE, covers, normalize, same_target
from refcoord.core.policy import is_live, is_own
from refcoord.core.text import shell_word
from refcoord.git.transport import NetworkOptions
from refcoord.lines.ownership import examine
from refcoord.sync import housekeeping
from refcoord.sync.run import Fetch, Outcome, SyncOptions, sync


def release(
    context: Context, named: list[tuple[str, Target]], reason: str, network: NetworkOptions
) -> tuple[list[Claim], Outcome]:
    """End the claims that each spelling and its target mean; with none, all of the actor's."""
    now = time.time()
    held = context.clone.claims.held_by(context.actor)
    meant = {c.id: c for name in named for c in _meant_by(context.at(now), held, *name)}
    claims = list(meant.values()) if named else held
    end_claims(context.clone, claims, "released", now, reason)
    return claims, sync(context.clone, SyncOptions(fetch=Fetch.IF_NEEDED), network)


def release_committed(
    context: Context, paths: list[str], network: NetworkOptions
) -> tuple[list[Claim], Outcome]:
    """End the actor's claims on these files, unless more of its work under them is uncommitted."""
    clone = context.clone
    now = time.time()
    left = [
        path
        for path, file in examine(clone, now).items()
        if context.actor.names.intersection(file.owners)
    ]
    claims = [
        claim
        for claim in clone.claims.held_by(context.actor)
        if any(covers(claim.target, path) for path in paths)
        and not any(covers(claim.target, path) for path in left)
    ]
    end_claims(clone, claims, "committed", now)
    return claims, sync(clone, SyncOptions(fetch=Fetch.IF_NEEDED), network)


def prune(clone: Clone, network: NetworkOptions) -> tuple[list[Claim], Outcome]:
    """Drop expired claims, here and on the remote, and return them."""
    sync(clone, SyncOptions(push=False), network)
    now = time.time()
    expired = [claim for claim in clone.claims.all() if not is_live(claim, now)]
    with clone.db:
        settle.drop_expired(clone, 0, now)
    housekeeping.tidy(clone, now, interval=0)
    outcome = sync(clone, SyncOptions(fetch=Fetch.IF_NEEDED, prune=True), network)
    standing = {(claim.clone, claim.id) for claim in clone.claims.all()}
    return [claim for claim in expired if (claim.clone, claim.id) not in standing], outcome


def _meant_by(context: Context, held: list[Claim], spelling: str, target: Target) -> list[Claim]:
    """The actor's claims that an argument means: by id, by feature, or at or beneath a path."""
    feature = Target(kind=FEATURE, text=spelling)
    named = [c for c in held if c.id == spelling or same_target(c.target, feature)] or [
        claim
        for claim in held
        if same_target(claim.target, target)
        or (claim.kind != FEATURE and covers(target, claim.text))
    ]
    if named:
        return named
    others = [
        c for c in context.clone.claims.all() if normalize(spelling) in (c.id, normalize(c.text))
    ]
    for claim in others or context.clone.claims.overlapping(target):
        facts = messages.conflicts([(claim.target if others else target, claim)], context.now)
        if is_own(claim, context.actor):
            raise RefcoordError(
                f"{messages.target_name(target)} is part of your claim on "
                f"{messages.target_name(claim.target)}. To end it: refcoord release {claim.id}"
            )
        if claim.clone == HERE:
            command = f"refcoord release {claim.id} --session {shell_word(claim.session)}"
            raise RefusedError(
                f"{facts}\nOnly if a person decides to release it for them: {command}"
            )
        if is_live(claim, context.now):
            ways = messages.ways_past_claim(Hints(at_root=False), [claim.target])
            raise RefusedError(f"{facts} Only its holder can release it.\n{ways}")
    raise RefcoordError(
        f"this session has no claim on {messages.target_name(target)}. To see all: refcoord list"
    )
