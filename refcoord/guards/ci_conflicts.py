"""The merge conflicts of a commit that CI checks. The forecast is made in memory."""

import time
from contextlib import closing

from refcoord.clone.clone import Clone
from refcoord.conflicts.forecast import SAME_FILE, Conflict, conflicts_of
from refcoord.conflicts.scene import Scene
from refcoord.conflicts.tips import Checkout, Tips, read_tips
from refcoord.core.config import Settings
from refcoord.core.work import PUSHED, Work
from refcoord.git.transport import NetworkOptions
from refcoord.git.worktree import Worktree
from refcoord.guards.exemptions import CheckContext
from refcoord.sync.branches import follow_alone
from refcoord.view.database import MEMORY, Database


def conflicts_of_commit(
    tree: Worktree, settings: Settings, head: str, context: CheckContext, network: NetworkOptions
) -> list[Conflict]:
    """Forecast its conflicts with its target and with the other pushed branches."""
    with closing(Database(MEMORY)) as db:
        clone = Clone(tree, db)
        clone.settings = settings
        clone.state.default_branch = context.default_branch
        follow_alone(clone, network)
        scene = Scene(clone, time.time(), tips=_only_checked_out(clone, head, context.branch))
        ours = scene.checked_out(tree.name)
        if ours is None:
            return []
        copies = _possible_copies(scene, ours)
        scene.works = [work for work in scene.works if work not in copies]
        return [conflict for conflict in conflicts_of(scene, ours) if conflict.kind != SAME_FILE]


def _only_checked_out(clone: Clone, head: str, branch: str) -> Tips:
    """The clone's tips, as if this commit were checked out and no other local branch existed."""
    refs = read_tips(clone).refs
    refs = {name: ref for name, ref in refs.items() if not name.startswith("refs/heads/")}
    if branch:
        refs[f"refs/heads/{branch}"] = (head, "")
    checkout = Checkout(tree=clone.tree, branch=branch, head=head)
    return Tips(refs=refs, checkouts=[checkout], fingerprint=head)


def _possible_copies(scene: Scene, ours: Work) -> list[Work]:
    """The pushed branches that a commit without a branch name may belong to.

    Its branch may have been rewritten since the job started. Only the author tells then.
    """
    if ours.branch:
        return []
    pushed = [work for work in scene.works if work.source == PUSHED]
    # Hosts check out a merge of the branch into its target.
    tip = scene.clone.git.resolve(f"{ours.tip}^2") if scene.pushed_with(ours.tip) is None else None
    tip = tip or ours.tip
    author = scene.clone.git.text("rev-list", "-1", "--no-commit-header", "--format=%ae", tip)
    return [w for w in pushed if tip in w.commits] or [w for w in pushed if w.email == author]
