"""Claiming: first in this clone, then confirmed by the remote (spec C1-C6)."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from refcoord.claims.known_edits import known_edits
from refcoord.claims.local import ClaimConflictError, Request, claim_locally, conflicts_of
from refcoord.claims.settle import loss_topic
from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.conflicts.lacking import lacking
from refcoord.conflicts.scene import Scene
from refcoord.core import messages
from refcoord.core.errors import RefcoordError, UsageError
from refcoord.core.model import HERE, NAMED, Actor, Claim, Target
from refcoord.core.paths import FEATURE, FILE, FOLDER, covers
from refcoord.core.policy import default_lifetime, is_anothers, is_contested
from refcoord.core.text import plain, span
from refcoord.git.config import GitConfig
from refcoord.git.status import dirty_files, ignored_among
from refcoord.git.transport import NetworkOptions
from refcoord.lines.ownership import examine
from refcoord.sync.identity import identify
from refcoord.sync.run import Fetch, Outcome, SyncOptions, sync
from refcoord.view.view import View

# A claim is lost without a live rival if it was taken over and the taker has released since.
_TRIES = 3
_WAIT_POLL = 3


@dataclass
class Grant:
    claims: list[Claim]
    outcome: Outcome

    @property
    def confirmed(self) -> bool:
        return self.outcome.listed and all(c.confirmed_until == c.expires for c in self.claims)


def make_request(
    context: Context,
    targets: list[Target],
    reason: str,
    lifetime: int | None,
    *,
    force: bool = False,
) -> Request:
    clone = context.clone
    longest = int(clone.settings.claims.max_ttl)
    if not targets:
        raise UsageError("name a path or a --feature to claim, as in: refcoord claim src/auth")
    if lifetime and lifetime > longest:
        raise UsageError(f"a claim can last {span(longest)} at most. Give a shorter --ttl.")
    return Request(
        targets=targets,
        lifetime=lifetime or default_lifetime(context.actor, clone.settings),
        reason=reason,
        force=force,
        branch=clone.branch,
        tree=clone.tree.name,
    )


def drop_ignored(clone: Clone, request: Request) -> list[str]:
    """Take ignored files out of the request, and return notes on them.

    They are never guarded, and their names are never published.
    """
    paths = [target for target in request.targets if target.kind in (FILE, FOLDER)]
    names = [path.text + "/" if path.kind == FOLDER else path.text for path in paths]
    ignored = {name.rstrip("/") for name in ignored_among(clone.git, names)}
    request.targets = [t for t in request.targets if t.kind == FEATURE or t.text not in ignored]
    notes = [f"git ignores {plain(path)}, so it needs no claim" for path in sorted(ignored)]
    if not request.targets:
        raise UsageError(f"{notes[0]}. Name a path that git tracks or would track.")
    return messages.listing(notes)


def claim(context: Context, request: Request, network: NetworkOptions, give_up: float = 0) -> Grant:
    """Claim all the targets or none, waiting until `give_up`. Raises `ClaimConflictError`."""
    while True:
        try:
            return _attempt(context, request, network)
        except ClaimConflictError:
            if (left := give_up - time.time()) <= 0:
                raise
            time.sleep(min(left, _WAIT_POLL * random.uniform(0.5, 1)))


def _attempt(context: Context, request: Request, network: NetworkOptions) -> Grant:
    clone = context.clone
    clone.require_init()
    identify(clone, GitConfig(clone.git), time.time())
    conflicts = conflicts_of(clone, context.actor, request.targets, time.time())
    if request.force or any(other.clone != HERE for _, other in conflicts):
        sync(clone, SyncOptions(push=False), network)  # the rival may be gone, or another have come
    if context.actor.kind == NAMED:
        # What is dirty already must not count as changed under the claim.
        examine(clone, time.time(), _dirty_under(clone, request.targets), every_line=True)
    options = SyncOptions(fetch=Fetch.IF_NEEDED)
    return secure(clone, context.actor, request, lambda: sync(clone, options, network), time.time)


def secure(
    view: View,
    actor: Actor,
    request: Request,
    publish: Callable[[], Outcome],
    clock: Callable[[], float],
) -> Grant:
    """Claim in this clone, and put that to the remote. Raises `ClaimConflictError`."""
    before = {held.id for held in view.claims.held_by(actor)}
    attempted: list[Claim] = []
    try:
        for _ in range(_TRIES):
            batch = claim_locally(view, actor, request, clock())
            attempted += batch
            outcome = publish()
            standing = {held.id: held for held in view.claims.held_by(actor)}
            if all(new.id in standing for new in batch):
                return Grant([standing[new.id] for new in batch], outcome)
            with view.db:
                for new in batch:
                    view.sessions.withdraw_notices(loss_topic(new))
        raise _still_standing(view, request.targets, outcome, clock())
    except RefcoordError:
        made = {new.id for new in attempted} - before
        with view.db:
            unwanted = [held for held in view.claims.held_by(actor) if held.id in made]
            for held in unwanted:
                view.claims.end(held, "withdrawn", clock())
        if any(held.confirmed_until for held in unwanted):
            publish()  # or they would stand in everyone's way until the next sync
        raise


def work_in_the_way(context: Context, targets: list[Target]) -> list[str]:
    """Notes on others' changes under these targets that the current branch lacks."""
    now = context.now
    tree = context.clone.tree.name
    scene = Scene(context.clone, now)  # surveys the branches that the claim's fetch has brought
    edits = known_edits(context.clone, targets, now)
    others = [edit for edit in edits if is_anothers(edit, context.actor)]
    notes = [
        messages.being_edited(edit, tree, now)
        if is_contested(edit, context.actor, now)
        else messages.missing_work(edit, now)
        for edit in lacking(context.clone, scene.contents, others)
    ]
    return messages.listing(notes)


def _dirty_under(clone: Clone, targets: list[Target]) -> list[str]:
    return [path for path in dirty_files(clone.git) if any(covers(t, path) for t in targets)]


def _still_standing(
    view: View, targets: list[Target], outcome: Outcome, now: float
) -> ClaimConflictError:
    """The error for expired claims that this clone may not take over by itself."""
    found = [(t, c) for t in targets for c in view.claims.overlapping_elsewhere(t)]
    return ClaimConflictError(found, now, *outcome.warnings)
