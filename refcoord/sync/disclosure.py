"""Asking git which of this clone's paths and commits are no secret (spec W10, W11)."""

from collections import defaultdict
from hashlib import sha256

from refcoord.clone.clone import Clone
from refcoord.core.model import RELEASED, Edit, Ending, Fold
from refcoord.core.paths import FILE
from refcoord.git import fingerprints
from refcoord.git.config import GitConfig
from refcoord.git.history import reachable_from
from refcoord.git.status import committed_among


def disclose(clone: Clone, config: GitConfig, now: float) -> None:
    _allow_committed_paths(clone, now)
    _note_pushed_commits(clone, config)


def _allow_committed_paths(clone: Clone, now: float) -> None:
    disclosure = clone.disclosure
    withheld = defaultdict(set)
    for edit in clone.edits.own():
        if not disclosure.allows_edit(edit):
            withheld[edit.tree].add(edit.path)
    for notice in clone.edits.own_overlap_notices():
        if not disclosure.allows_path(notice.path):
            withheld[clone.tree.name].add(notice.path)
    # A session without hooks names its files by claiming them.
    claimed = {claim.text for claim in clone.claims.of_clone() if claim.kind == FILE}
    for tree, paths in withheld.items():
        committed = committed_among((clone.in_worktree(tree) or clone).git, paths)
        with clone.db:
            disclosure.allow_paths(committed | (paths & claimed), now)


def _note_pushed_commits(clone: Clone, config: GitConfig) -> None:
    """Record which of our commits are on the remote. Deleting a branch does not undo that."""
    edits = clone.edits.own()
    remote = config.code_remote()
    rows: list[Edit | Ending | Fold] = [
        *edits,
        *clone.claims.own_endings(),
        *clone.fragments.own_folds(),
    ]
    commits = {row.commit_id for row in rows} - {""}
    pushed = clone.disclosure.pushed_commits() & commits
    if not remote or commits == pushed:
        return
    # Another remote may be private.
    listing = clone.git.text("for-each-ref", "--format=%(objectname)", f"refs/remotes/{remote}/")
    tips = [*listing.split(), *clone.state.trusted_commit.split()]
    moment = sha256(ascii([tips, sorted(commits)]).encode()).hexdigest()
    if moment == clone.state.pushes_checked:
        return
    pushed |= reachable_from(clone.git, tips, commits - pushed)
    if waiting := [e for e in edits if e.state == RELEASED and e.commit_id not in pushed]:
        pushed |= _follow_rewritten(clone, config, waiting)
    clone.disclosure.set_pushed_commits(pushed)
    clone.state.pushes_checked = moment


def _follow_rewritten(clone: Clone, config: GitConfig, released: list[Edit]) -> set[str]:
    """Point work that was pushed after a rebase or squash at the tip that has it. Returns those."""
    git = clone.git
    default = clone.default_branch(config)
    found = set()
    tips = {}
    for branch in {edit.branch for edit in released}:
        ref = f"refs/remotes/{config.code_remote()}/{branch}"
        tips[branch] = git.resolve(ref)
    for edit in released:
        for tip in dict.fromkeys([tips[edit.branch], default.tip if default.on_remote else None]):
            if tip and (shared := fingerprints.found_in(git, tip, edit.path, edit.marks)):
                with clone.db:
                    if clone.edits.drop(edit):
                        edit.commit_id, edit.marks = tip, " ".join(shared)
                        clone.edits.put([edit])
                found.add(tip)
                break
    return found
