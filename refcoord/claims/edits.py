"""Following this clone's edits from open to unmerged to merged (spec W1-W4)."""

import time
from collections import defaultdict
from hashlib import sha256

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.core.model import OPEN, RELEASED, UNMERGED, Claim, Edit
from refcoord.core.paths import covers, is_storable, normalize
from refcoord.core.policy import is_free
from refcoord.git import fingerprints, history
from refcoord.git.branches import DefaultBranch
from refcoord.git.config import GitConfig
from refcoord.git.run import Git
from refcoord.lines.ownership import no_longer_open


def review(clone: Clone, config: GitConfig | None = None) -> None:
    """Bring this clone's edits up to date, by asking git what has become of each."""
    groups: dict[tuple[str, str], list[Edit]] = defaultdict(list)
    for edit in clone.edits.own():
        if edit.state != RELEASED:
            groups[edit.state, edit.tree if edit.state == OPEN else edit.branch].append(edit)
    if not groups:
        return
    default = clone.default_branch(config)
    branches = clone.git.raw("for-each-ref", "--format=%(objectname)%(refname)", "refs/heads")
    moment = sha256(branches + default.tip.encode()).hexdigest()
    for (state, place), edits in groups.items():
        if state == OPEN:
            _review_open(clone, place, edits, default)
        elif moment != clone.state.branches_reviewed:
            ref = f"refs/heads/{place}" if place else edits[0].commit_id
            _follow_commits(clone, edits, clone.git.resolve(ref), default)
    if moment != clone.state.branches_reviewed:
        clone.state.branches_reviewed = moment


def _review_open(clone: Clone, tree_name: str, edits: list[Edit], default: DefaultBranch) -> None:
    there = clone.in_worktree(tree_name)
    by_branch = defaultdict(list)
    for edit in no_longer_open(there, edits, time.time()) if there else edits:
        by_branch[edit.branch].append(edit)
    for branch, closed in by_branch.items():
        ref = f"refs/heads/{branch}" if branch else "HEAD"
        tip = (there or clone).git.resolve(ref)
        _follow_commits(clone, closed, tip, default)


def _follow_commits(
    clone: Clone, edits: list[Edit], tip: str | None, default: DefaultBranch
) -> None:
    """Keep the edits that `tip` holds and the default branch lacks, as unmerged."""
    git = clone.git
    found = {}
    if tip and (base := history.fork_point(git, default.tip, tip)):
        changed = history.changed_between(git, base, tip) & {edit.path for edit in edits}
        found = fingerprints.fingerprints_of(git, base, tip, sorted(changed))
        for path in history.changed_between(git, base, default.tip) & found.keys():
            if fingerprints.has_work(git, default.tip, path, tip, found[path]):
                del found[path]
    # A commit that was rewritten before its push would never be published.
    commits = {edit.commit_id for edit in edits} - {""}
    standing = clone.disclosure.pushed_commits()
    if tip and found and commits - standing:
        standing |= history.reachable_from(git, [tip], commits)
    with clone.db:
        for edit in edits:
            if edit.commit_id in standing and edit.marks == found.get(edit.path):
                continue
            if clone.edits.drop(edit) and tip and edit.path in found:
                edit.state = UNMERGED
                edit.commit_id = tip
                edit.marks = found[edit.path]
                edit.subagent = ""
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


def lacking(clone: Clone, edits: list[Edit]) -> list[Edit]:
    """Of these edits, one for each file and session whose work the current branch lacks."""
    missing: dict[tuple[str, str, str], Edit] = {}
    for edit in edits:
        whose = (normalize(edit.path), edit.clone, edit.session)
        if whose in missing or is_free(edit.path, clone.settings):
            continue
        if edit.state == OPEN or not fingerprints.has_work(
            clone.git, "HEAD", edit.path, edit.commit_id, edit.marks
        ):
            missing[whose] = edit
    return list(missing.values())
