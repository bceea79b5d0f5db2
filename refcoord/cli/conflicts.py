"""The command `conflicts`: what merging this worktree, or the team's branches, would raise."""

import os
import time
from typing import Annotated

import typer

from refcoord.claims.arguments import resolve_targets
from refcoord.cli import conflicts_output as output
from refcoord.cli.call import Call, Result
from refcoord.cli.claims import Cached, freshen
from refcoord.clone.clone import Clone, is_coordinated
from refcoord.conflicts import messages
from refcoord.conflicts.excerpts import excerpt_of
from refcoord.conflicts.forecast import SAME_FILE, conflicts_of
from refcoord.conflicts.scene import Scene
from refcoord.conflicts.team import team_conflicts
from refcoord.core.errors import DONE, REFUSED, RemoteError
from refcoord.core.messages import listing
from refcoord.core.model import Target
from refcoord.core.paths import EVERYTHING, covers


def conflicts(
    call: Call,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="A file, folder or glob.")
    ] = None,
    everyone: Annotated[
        bool, typer.Option("--all", help="Compare all branches, and name those that can merge.")
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show both sides' lines.")] = False,
    cached: Cached = False,
) -> Result:
    """List the merge conflicts that lie ahead of this worktree; exit 3 if there are any.

    Uncommitted work counts. It works in any clone, also before `init`.
    """
    targets = resolve_targets(call.tree, paths or [], []) or [EVERYTHING]
    clone = _fresh_clone(call, cached)
    scene = Scene(clone, time.time(), scan=True)
    if clone.state.branches_skipped or clone.state.branches_apart:
        from refcoord.sync.branches import left_out

        call.notes += left_out(clone)
    if call.tree.may_have_conflicts():
        call.notes.append("A merge or rebase is under way here, so only commits are compared.")
    result = (_of_team if everyone else _of_worktree)(call, scene, targets, diff)
    result.data["branches_skipped"] = clone.state.branches_skipped
    result.code = REFUSED if result.data["conflicts"] else DONE
    return result


def _fresh_clone(call: Call, cached: bool) -> Clone:
    """Fetch unless told not to. Where no state is or can be kept, the view is one in memory."""
    if is_coordinated(call.tree) and os.path.isdir(call.tree.state_dir):
        freshen(call, cached, edits=True, branches=True)
        clone = call.clone
        return clone if clone.is_writable else Clone(call.tree, clone.db.copy_in_memory())
    clone = call.keep_no_state()
    if not cached:
        from refcoord.sync.branches import follow_alone

        try:
            with call.network() as network:
                follow_alone(clone, network)
        except RemoteError as error:
            call.notes.append(f"Fetching failed, so branches may be missing or old: {error}")
    return clone


def _of_worktree(call: Call, scene: Scene, targets: list[Target], diff: bool) -> Result:
    work = scene.checked_out(call.tree.name)
    if work is None:
        nothing = "Nothing to compare: this worktree shares no commit with a default branch."
        return Result(nothing, {"conflicts": []})
    paths = [path for path in scene.changed_by(work) if any(covers(t, path) for t in targets)]
    found = conflicts_of(scene, work, paths)
    call.notes += listing([messages.same_file(c, scene.now) for c in found if c.kind == SAME_FILE])
    entries = [
        (conflict, excerpt_of(scene, work, conflict) if diff else None)
        for conflict in sorted(found, key=lambda conflict: conflict.is_quiet)
        if conflict.kind != SAME_FILE
    ]
    data = {"conflicts": [output.conflict_data(*entry) for entry in entries]}
    return Result(output.own_conflicts(call.context(), entries), data)


def _of_team(call: Call, scene: Scene, targets: list[Target], diff: bool) -> Result:
    team = team_conflicts(scene)
    entries = [
        (pairing.work, conflict, excerpt_of(scene, pairing.work, conflict) if diff else None)
        for pairing in (*team.with_targets, *team.pairs)
        for conflict in pairing.conflicts
        if any(covers(target, conflict.path) for target in targets)
    ]
    data = {
        "conflicts": [
            output.conflict_data(conflict, excerpt) | {"of": output.work_data(scene, work)}
            for work, conflict, excerpt in entries
        ],
        "branches": [output.work_data(scene, work) for work in team.works],
        "mergeable": [output.work_data(scene, work) for work in team.mergeable],
    }
    return Result(output.team_chart(scene, team, entries), data)
