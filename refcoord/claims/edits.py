"""Following this clone's edits from open to committed to released (spec W1-W4)."""

import time
from collections import defaultdict

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.core.model import OPEN, RELEASED, UNMERGED, Claim, Edit
from refcoord.core.paths import covers, is_storable
from refcoord.git import fingerprints, history
from refcoord.git.run import Git
from refcoord.lines.ownership import no_longer_open


def review(clone: Clone) -> None:
    """Close this clone's open edits that have been committed or undone."""
    by_tree: dict[str, list[Edit]] = defaultdict(list)
    for edit in clone.edits.own():
        if edit.state == OPEN:
            by_tree[edit.tree].append(edit)
    for tree, edits in by_tree.items():
        there = clone.in_worktree(tree)
        close_edits(clone, no_longer_open(there, edits, time.time()) if there else edits)


def close_edits(clone: Clone, edits: list[Edit], commit: str = "") -> None:
    """Mark edits as unmerged. The next sync drops those that no unpushed commit carries."""
    if not edits:
        return
    with clone.db:
        for edit in edits:
            if clone.edits.drop(edit):
                edit.state = UNMERGED
                edit.commit_id = commit
                edit.subagent = edit.base = edit.ranges = ""
                clone.edits.put([edit])


def released_work(
    clone: Clone, git: Git, branch: str, claims: list[Claim], now: float
) -> tuple[str, list[Edit]]:
    """The commit that carries these claims' work, and the files under them that it changed."""
    head = git.resolve("HEAD")
    if not head:
        return "", []
    first = min(claims, key=lambda claim: claim.created)
    base = history.fork_point(git, clone.default_branch().tip, head)
    changed = fingerprints.changed_by_author(git, head, first.email, first.created)
    changed |= history.changed_between(git, base, head) if base else set()
    held = [
        path
        for path in sorted(changed)
        if is_storable(path) and any(covers(claim.target, path) for claim in claims)
    ]
    return head, [
        Edit(
            session=first.session,
            session_kind=first.session_kind,
            branch=branch,
            path=path,
            state=RELEASED,
            at=int(now),
            commit_id=head,
            marks=found,
        )
        for path, found in fingerprints.fingerprints_of(
            git, base, head, held[: limits.RECENT]
        ).items()
    ]
