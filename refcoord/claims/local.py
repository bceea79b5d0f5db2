"""Making and ending claims within this clone: at once, atomically, and also offline."""

from __future__ import annotations

import os

from refcoord.claims.edits import released_work
from refcoord.claims.settle import accept_takeovers, takeover_of
from refcoord.clone.clone import Clone
from refcoord.core import limits, messages
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.model import HERE, NAMED, Actor, Claim, Struct, Target
from refcoord.core.paths import same_target
from refcoord.core.policy import is_left_behind, is_live, is_own, rivals
from refcoord.git.run import Git
from refcoord.lines.ownership import examine
from refcoord.view.view import View


class Request(Struct):
    targets: list[Target]
    lifetime: int
    reason: str = ""
    force: bool = False
    automatic: bool = False
    branch: str = ""
    tree: str = ""


class ClaimConflictError(RefusedError):
    def __init__(self, conflicts: list[tuple[Target, Claim]], now: float, *why: str) -> None:
        super().__init__("\n".join([messages.conflicts(conflicts, now), *why]))
        self.conflicts = conflicts


def conflicts_of(
    view: View, actor: Actor, targets: list[Target], now: float
) -> list[tuple[Target, Claim]]:
    return [(t, c) for t in targets for c in rivals(view.claims.overlapping(t), actor, now)]


def claim_locally(view: View, actor: Actor, request: Request, now: float) -> list[Claim]:
    """Record all the claims as pending, or none. One that the actor already holds is renewed."""
    with view.db:
        if not request.force and (conflicts := conflicts_of(view, actor, request.targets, now)):
            raise ClaimConflictError(conflicts, now)
        counter = view.claims.next_counter()
        claims = [_claim_one(view, actor, request, t, counter, now) for t in request.targets]
        accept_takeovers(view, now)
        if view.claims.count_own() > limits.CLAIMS_PER_CLONE:
            raise RefcoordError(
                f"a clone can hold {limits.CLAIMS_PER_CLONE} claims. Claim folders instead."
            )
    return claims


def end_claims(clone: Clone, claims: list[Claim], cause: str, now: float, reason: str = "") -> None:
    if any(claim.session_kind == NAMED for claim in claims):
        examine(clone, now)  # what changed under them stays the session's
    for name in {claim.tree for claim in claims}:
        in_tree = [claim for claim in claims if claim.tree == name]
        git = Git((clone.worktree_named(name) or clone.tree).root)
        branch = git.text("branch", "--show-current")
        commit, work = released_work(clone, git, branch, in_tree, now)
        with clone.db:
            clone.edits.put(work)
            for claim in in_tree:
                clone.claims.end(claim, cause, now, branch=branch, commit_id=commit, reason=reason)


def _claim_one(
    view: View, actor: Actor, request: Request, target: Target, counter: int, now: float
) -> Claim:
    overlapping = view.claims.overlapping(target)
    held = [
        claim
        for claim in overlapping
        if is_own(claim, actor) and claim.kind == target.kind and same_target(claim.target, target)
    ]
    claim = held[0] if held else _new_claim(actor, target, counter, now)
    claim.reason = request.reason or claim.reason
    claim.branch = request.branch
    claim.tree = request.tree
    claim.automatic = request.automatic
    if request.force:
        claim.forces = " ".join(other.id for other in overlapping if other.clone != HERE)
    view.claims.renew(claim, request.lifetime, now)
    for other in overlapping:
        if other.clone != HERE or is_own(other, actor):
            continue
        if is_left_behind(other, actor):
            view.claims.end(other, "inherited", now)
        elif not is_live(other, now) or rivals([other], actor, now):
            cause = "forced" if is_live(other, now) else "expired"
            view.claims.put_endings([takeover_of(other, claim, cause, request.reason, now)])
    return claim


def _new_claim(actor: Actor, target: Target, counter: int, now: float) -> Claim:
    return Claim(
        session=actor.session,
        session_kind=actor.kind,
        id=os.urandom(6).hex(),
        kind=target.kind,
        text=target.text,
        counter=counter,
        created=int(now),
        renewed=0,
        expires=0,
        deadline=0,
    )
