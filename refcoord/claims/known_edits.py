"""Everyone's edits: what presence tells, and the files of pushed branches that are not merged."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.core.model import (
    AGENT,
    HERE,
    ON_REMOTE,
    OPEN,
    PERSON,
    TERMINAL,
    UNMERGED,
    Edit,
    Owned,
    Target,
)
from refcoord.core.paths import covers
from refcoord.core.policy import is_free
from refcoord.core.work import LOCAL, PUSHED, Change, Work


def known_edits(clone: Clone, targets: list[Target], now: float) -> list[Edit]:
    """The recent edits under these targets, or all of them if none is given."""
    works = clone.branches.all()
    pushed = {work.branch: work for work in works if work.source == PUSHED}
    listed = [e for t in targets for e in clone.edits.under(t)] if targets else clone.edits.all()
    edits = [edit for edit in listed if not _has_been_pushed(edit, pushed.get(edit.branch))]
    unpushed = {(edit.email, edit.branch, edit.path) for edit in edits if edit.state == UNMERGED}
    for work, changes in _pushed_changes(clone, list(pushed.values())):
        paths = [
            change.path
            for change in changes
            if not targets or any(covers(target, change.path) for target in targets)
            if (work.email, work.branch, change.path) not in unpushed
            and not is_free(change.path, clone.settings)
        ]
        if paths:
            owner = vars(_owner(clone, work, works))
            edits += [
                Edit(**owner, path=path, state=UNMERGED, at=work.at, commit_id=work.tip)
                for path in paths
            ]
    return [edit for edit in edits if edit.state == OPEN or now < edit.at + limits.HISTORY_KEPT]


def _has_been_pushed(edit: Edit, copy: Work | None) -> bool:
    """Whether the remote has a committed edit, and so knows better what has become of it."""
    if edit.state != UNMERGED or copy is None:
        return False
    if edit.commit_id:
        return edit.commit_id in copy.commits
    return copy.tip != edit.base and copy.at >= edit.at


def _pushed_changes(clone: Clone, pushed: list[Work]) -> list[tuple[Work, list[Change]]]:
    """Each unmerged branch's files, less those that it only has from one it is stacked on."""
    files = {work.tip: clone.branches.changes_in(work.span) for work in pushed}
    found = []
    for work in pushed:
        if work.is_pending:
            below = [commit for commit in work.commits.split() if commit != work.tip]
            inherited = {(c.path, c.new) for commit in below for c in files.get(commit, [])}
            found.append((work, [c for c in files[work.tip] if (c.path, c.new) not in inherited]))
    return found


def _owner(clone: Clone, work: Work, works: list[Work]) -> Owned:
    """A pushed branch's last author. Its session is known only if it was made in this clone."""
    owner = Owned(
        clone=ON_REMOTE,
        session="",
        session_kind=PERSON,
        branch=work.branch,
        person=work.person,
        email=work.email,
    )
    is_local = any(other.source == LOCAL and other.branch == work.branch for other in works)
    if is_local and work.email == clone.git.maybe("config", "user.email"):
        owner.clone = HERE
        owner.session = clone.sessions.committer(work.tip) or TERMINAL
        if owner.session != TERMINAL:
            session = clone.sessions.named(owner.session)
            owner.session_kind = session.session_kind if session else AGENT
    return owner
