"""Who else changes a branch's files: branches, worktrees, machines and its target (spec M4)."""

from __future__ import annotations

from refcoord.conflicts.scene import Scene
from refcoord.core import limits
from refcoord.core.model import HERE, OPEN, RELEASED, Edit, Struct
from refcoord.core.work import CONFLICTED, PUSHED, TARGET, UNPUSHED, WORKTREE, Change, Work


class Party(Struct):
    """Work elsewhere, which a branch will have to be merged with."""

    source: str
    branch: str
    person: str = ""
    at: int = 0
    # Its changes lead from `base` to `tip`, and beyond if it is uncommitted or on another machine.
    base: str = ""
    tip: str = ""
    # The worktree that holds it uncommitted.
    root: str = ""
    # The session's record of it, if it is known from one.
    edit: Edit | None = None
    # Whether it already conflicts with its own target.
    is_conflicted: bool = False
    # The same for one piece of work, be it uncommitted, committed or pushed.
    key: str


class Rival(Struct):
    """One party's change to one file."""

    party: Party
    path: str
    # The commit from which our own changes count against it.
    since: str
    # Its content before and after. Of another machine's work there is only the edit.
    old: str = ""
    new: str = ""


def rivals_of(scene: Scene, ours: Work, paths: list[str]) -> list[Rival]:
    """Every other change to these files, the most current knowledge of each party first."""
    changes: dict[str, list[Change]] = {}
    for change in scene.clone.branches.changes_to(paths):
        changes.setdefault(change.span, []).append(change)
    others = other_works(scene, ours)
    found = _of_target(scene, ours, paths, changes)
    for work in others:
        if uncommitted := sorted(scene.uncommitted(work).intersection(paths)):
            found += _of_worktree(scene, ours, work, uncommitted)
    for path in paths:
        found += _of_other_machines(scene, ours, path)
    for work in sorted(others, key=lambda work: work.source == PUSHED):
        if work.is_pending and work.span in changes:
            committed = [c for c in changes[work.span] if c.path not in scene.uncommitted(work)]
            found += _of_branch(scene, ours, work, committed)
    return found


def other_works(scene: Scene, ours: Work) -> list[Work]:
    """The other branches that are bound for the same target."""
    return [work for work in scene.works if work.target == ours.target and _is_other(work, ours)]


def party_for(work: Work, base: str = "") -> Party:
    """A branch's committed work as a party."""
    return Party(
        source=work.source,
        branch=work.branch,
        person=work.person,
        at=work.at,
        base=base or work.start,
        tip=work.tip,
        is_conflicted=work.standing == CONFLICTED,
        key=work.branch or f"worktree {work.tree}",
    )


def worktree_party(scene: Scene, work: Work, base: str, path: str) -> Party:
    """A worktree's uncommitted change to a file as a party."""
    tree = scene.trees[work.tree or ""]
    party = party_for(work, base)
    party.source = WORKTREE
    party.root = tree.root
    party.edit = next(iter(scene.clone.edits.open_here(tree.name, path)), None)
    party.person = party.edit.person if party.edit else ""
    party.at = party.edit.at if party.edit else 0
    return party


def target_party(ours: Work) -> Party:
    # After a rebase, what the target gains is news again.
    key = f"{ours.target} since {ours.base}"
    return Party(source=TARGET, branch=ours.target, base=ours.base, tip=ours.target_tip, key=key)


def last_common(ours: Work, theirs: Work) -> str:
    """The newest commit of their own that two branches share, if one is stacked on the other."""
    if ours.start == ours.tip or theirs.start == theirs.tip:
        return ""
    own = set(ours.commits.split())
    return next((commit for commit in theirs.commits.split() if commit in own), "")


def _is_other(work: Work, ours: Work) -> bool:
    return work.branch != ours.branch or (not work.branch and work.tree != ours.tree)


def _of_target(
    scene: Scene, ours: Work, paths: list[str], changes: dict[str, list[Change]]
) -> list[Rival]:
    if ours.tree is not None:
        gained = [(c.path, c.old, c.new) for c in changes.get(ours.gain, [])]
    else:  # the view lists it only for what is checked out
        old, new = (scene.contents.in_commit(c, paths) for c in (ours.base, ours.target_tip))
        gained = [(path, old[path], new[path]) for path in paths if old[path] != new[path]]
    return [
        Rival(party=target_party(ours), path=p, since=ours.start, old=old, new=new)
        for p, old, new in gained
    ]


def _of_branch(scene: Scene, ours: Work, work: Work, changes: list[Change]) -> list[Rival]:
    common = last_common(ours, work)
    if common == work.tip:
        return []
    party = party_for(work, common)
    old = scene.contents.in_commit(common, (c.path for c in changes)) if common else {}
    since = common or ours.start
    return [
        Rival(party=party, path=c.path, since=since, old=old.get(c.path, c.old), new=c.new)
        for c in changes
    ]


def _of_worktree(scene: Scene, ours: Work, work: Work, paths: list[str]) -> list[Rival]:
    common = last_common(ours, work)
    old = scene.contents.in_commit(common or work.start, paths)
    new = scene.content_of(work, paths)
    found = []
    for path in paths:
        party = worktree_party(scene, work, common, path)
        since = common or ours.start
        found.append(Rival(party=party, path=path, since=since, old=old[path], new=new[path]))
    return found


def _of_other_machines(scene: Scene, ours: Work, path: str) -> list[Rival]:
    found = []
    for edit in sorted(scene.clone.edits.of_file(path), key=lambda edit: edit.state != OPEN):
        if edit.clone == HERE or edit.path != path or not is_current(scene, edit):
            continue
        if ours.source == PUSHED and edit.branch == ours.branch:
            continue
        below = scene.pushed_with(edit.base) if edit.base else None
        common = last_common(ours, below) if below else ""
        is_named_apart = edit.branch not in ("", ours.branch, ours.target)
        party = Party(
            source=UNPUSHED,
            branch=edit.branch,
            person=edit.person,
            at=edit.at,
            base=edit.base,
            edit=edit,
            is_conflicted=bool(below and below.standing == CONFLICTED),
            key=edit.branch if is_named_apart else f"{edit.branch} of {edit.clone}",
        )
        since = edit.base if edit.base and edit.base in ours.commits else common or ours.start
        found.append(Rival(party=party, path=path, since=since))
    return found


def is_current(scene: Scene, edit: Edit) -> bool:
    """Whether presence is the best word on some work. Once that is pushed, the remote is."""
    if edit.state == RELEASED or scene.now > edit.at + limits.HISTORY_KEPT:
        return False
    pushed = scene.pushed_copy(edit.branch)
    if pushed is None or pushed.tip == edit.base or pushed.at < edit.at:
        return True
    # Its branch has been pushed since. A live session may have kept other files back.
    spans = {change.span for change in scene.clone.branches.changes_to([edit.path])}
    return edit.is_active(scene.now) and pushed.span not in spans
