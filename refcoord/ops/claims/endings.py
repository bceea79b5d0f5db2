"""Ending this clone's claims, with a pointer to the work that was done under them (spec W4)."""

from refcoord.ops.edits import released_work
from refcoord.ops.tree.ownership import examine
from refcoord.rules.model import NAMED, Claim
from refcoord.storage.clone import Clone
from refcoord.storage.repository.git import Git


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
