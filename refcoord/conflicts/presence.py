"""What presence says of this clone's unpushed work: a base, and line ranges in it (spec M7)."""

from __future__ import annotations

from refcoord.conflicts import ranges
from refcoord.conflicts.contents import Pair
from refcoord.conflicts.scene import Scene
from refcoord.core import limits
from refcoord.core.model import AGENT, OPEN, PERSON, TERMINAL, UNMERGED, Edit
from refcoord.core.paths import is_storable
from refcoord.core.policy import is_free
from refcoord.core.work import DELETED, LOCAL, Work
from refcoord.git.graph import changes_in
from refcoord.system.files import file_version


def describe_unpushed(scene: Scene) -> None:
    """Bring this clone's edits into line with its branches and files."""
    clone = scene.clone
    edits = clone.edits.own()
    for tree in {edit.tree for edit in edits if edit.state == OPEN}:
        if work := scene.checked_out(tree):
            _describe_open(scene, work, [e for e in edits if (e.state, e.tree) == (OPEN, tree)])
    committed = [edit for edit in edits if edit.state == UNMERGED]
    if clone.state.unpushed_listed != scene.fingerprint or not all(e.base for e in committed):
        current = _committed_edits(scene, committed)
        with clone.db:
            for edit in committed:
                clone.edits.drop(edit)
            clone.edits.put(current)
            clone.state.unpushed_listed = scene.fingerprint


def pushed_base(scene: Scene, work: Work) -> str:
    """The newest commit of a branch that other clones follow."""
    for commit in work.commits.split():
        if (pushed := scene.pushed_with(commit)) and pushed.standing != DELETED:
            return commit
    return work.base


def _describe_open(scene: Scene, work: Work, edits: list[Edit]) -> None:
    base = pushed_base(scene, work)
    tree = scene.trees[work.tree or ""]
    uncommitted = scene.uncommitted(work)
    outdated = [
        edit
        for edit in edits
        if edit.path in uncommitted
        if (edit.base, edit.version) != (base, file_version(tree.absolute(edit.path)))
    ]
    paths = sorted({edit.path for edit in outdated})
    old = scene.contents.in_commit(base, paths)
    new = scene.content_of(work, paths)
    spelled = _spell(scene, [(old[path], new[path]) for path in paths])
    for edit in outdated:
        scene.clone.edits.set_ranges(edit, base, spelled[old[edit.path], new[edit.path]])


def _committed_edits(scene: Scene, earlier: list[Edit]) -> list[Edit]:
    """An edit for each file that a local branch has changed since it was last pushed."""
    clone = scene.clone
    works = [
        (work, f"{base} {work.tip}")
        for work in scene.works
        if work.source == LOCAL and work.is_pending and scene.now < work.at + limits.HISTORY_KEPT
        if (base := pushed_base(scene, work)) != work.tip
    ]
    changes = [
        change
        for change in changes_in(clone.git, sorted({span for _, span in works}))
        if is_storable(change.path) and not is_free(change.path, clone.settings)
    ][: limits.EDITS_PER_CLONE]
    spelled = _spell(scene, [(change.old, change.new) for change in changes])
    makers: dict[tuple[str, str], set[tuple[str, str]]] = {}
    for edit in earlier:
        makers.setdefault((edit.branch, edit.path), set()).add((edit.session, edit.session_kind))
    found = []
    for work, span in works:
        committer = _committer(scene, work.tip)
        found += [
            Edit(
                session=session,
                session_kind=kind,
                branch=work.branch,
                tree=f"branch {work.branch}",
                path=change.path,
                state=UNMERGED,
                at=min(work.at, int(scene.now)),
                commit_id=work.tip,
                base=span.partition(" ")[0],
                ranges=spelled[change.old, change.new],
            )
            for change in changes
            if change.span == span
            for session, kind in makers.get((work.branch, change.path), [committer])
        ]
    return found


def _committer(scene: Scene, commit: str) -> tuple[str, str]:
    """The name and kind of the session that made a commit. With none known, it is the person's."""
    name = scene.clone.sessions.committer(commit)
    if name is None:
        return TERMINAL, PERSON
    session = scene.clone.sessions.named(name)
    return name, session.session_kind if session else AGENT


def _spell(scene: Scene, pairs: list[Pair]) -> dict[Pair, str]:
    sides = scene.contents.sides(pairs)
    return {pair: ranges.spell(sides[pair]) if pair in sides else "" for pair in pairs}
