"""Conflicts between pieces of unpushed work that are both on other machines.

Only their bases and ranges are known here, so an identical change counts too.
"""

from __future__ import annotations

from itertools import combinations

from refcoord.conflicts import ranges
from refcoord.conflicts.contents import Pair
from refcoord.conflicts.exceptions import is_routine
from refcoord.conflicts.forecast import Conflict
from refcoord.conflicts.parties import Party, is_current
from refcoord.conflicts.ranges import Side
from refcoord.conflicts.scene import Scene
from refcoord.core.model import HERE, OPEN, Edit, Struct
from refcoord.core.policy import is_free
from refcoord.core.work import UNPUSHED, Hunk
from refcoord.git.status import with_merge_driver


class _Unpushed(Struct):
    """One machine's change to one file."""

    party: Party
    side: Side
    # The file's content in its base.
    old: str


def conflicts_among_machines(scene: Scene, target_tip: str) -> list[tuple[Party, Conflict]]:
    """Each conflict once, with its first party. Lines are numbered as in that party's base."""
    files = _changes(scene, _shared_files(scene))
    target = scene.contents.in_commit(target_tip, files)
    wanted = [(one.old, target[path]) for path, changes in files.items() for one in changes]
    wanted += [(a.old, b.old) for changes in files.values() for a, b in combinations(changes, 2)]
    sides = scene.contents.sides(wanted)
    found = []
    for path, changes in files.items():
        standing = [c for c in changes if not _is_overtaken(scene, c, target[path], sides)]
        for one, other in combinations(standing, 2):
            between = sides.get((one.old, other.old))
            if between and (clash := ranges.compare(one.side, other.side, between)):
                conflict = Conflict(
                    path=path,
                    kind=clash.kind,
                    party=other.party,
                    lines=clash.lines,
                    detail=other.side.action if clash.kind == ranges.FILE else "",
                    is_quiet=is_routine(path, clash),
                )
                found.append((one.party, conflict))
    driven = with_merge_driver(scene.clone.git, sorted({conflict.path for _, conflict in found}))
    return [(party, conflict) for party, conflict in found if conflict.path not in driven]


def _shared_files(scene: Scene) -> list[Edit]:
    """The edits of files that several other machines or branches change, one for each branch."""
    files: dict[str, dict[tuple[str, str], Edit]] = {}
    # An uncommitted edit's ranges include those of its branch's commits.
    for edit in sorted(scene.clone.edits.all(), key=lambda edit: edit.state != OPEN):
        if edit.clone != HERE and edit.base and is_current(scene, edit):
            files.setdefault(edit.path, {}).setdefault((edit.clone, edit.branch), edit)
    return [
        edit
        for path, edits in sorted(files.items())
        if len(edits) > 1 and not is_free(path, scene.clone.settings)
        for edit in edits.values()
    ]


def _changes(scene: Scene, edits: list[Edit]) -> dict[str, list[_Unpushed]]:
    """Each file's changes, less those whose ranges or base cannot be had."""
    bases = {
        base: scene.contents.in_commit(base, (edit.path for edit in edits if edit.base == base))
        for base in {edit.base for edit in edits}
    }
    found: dict[str, list[_Unpushed]] = {}
    for edit in edits:
        old = bases[edit.base][edit.path]
        side = ranges.parse(edit.ranges)
        if side and (old or side.action == ranges.ADDED):
            side.hunks = [
                Hunk(start=h.start, end=h.end, new_start=h.start, new_end=h.end) for h in side.hunks
            ]
            found.setdefault(edit.path, []).append(
                _Unpushed(party=_party(edit), side=side, old=old)
            )
    return found


def _party(edit: Edit) -> Party:
    return Party(
        source=UNPUSHED,
        branch=edit.branch,
        person=edit.person,
        at=edit.at,
        base=edit.base,
        edit=edit,
        key=f"{edit.branch} of {edit.clone}",
    )


def _is_overtaken(scene: Scene, change: _Unpushed, target: str, sides: dict[Pair, Side]) -> bool:
    """Whether the target has since changed its lines, so that it is merged or will be rewritten."""
    gain = None if scene.pushed_with(change.party.base) else sides.get((change.old, target))
    return bool(gain and ranges.compare(change.side, gain, Side(hunks=[])))
