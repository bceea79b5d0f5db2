"""The team's merge conflicts, as the dashboard shows them."""

import time
from dataclasses import dataclass

from refcoord.clone.clone import Clone
from refcoord.conflicts.forecast import Conflict
from refcoord.conflicts.machines import conflicts_among_machines
from refcoord.conflicts.parties import Party, party_for
from refcoord.conflicts.scene import Scene
from refcoord.conflicts.team import team_conflicts
from refcoord.core.work import LOCAL, PUSHED, WORKTREE, Work

_LOOKS_EVERY = 5
# With many branches a forecast takes seconds. The pause after it is this many times as long.
_REST = 20


@dataclass
class MergeConflict:
    """A conflict of `work` with the party that the conflict names."""

    work: Party
    conflict: Conflict


class Forecaster:
    """Keeps the forecast between redraws, and repeats it only if a branch or an edit has moved."""

    def __init__(self) -> None:
        self._due = 0.0
        self._fingerprint: object = None
        self._found: list[MergeConflict] = []

    def latest(self, clone: Clone, now: float) -> list[MergeConflict]:
        if now >= self._due:
            started = time.monotonic()
            if not clone.is_writable:
                clone = Clone(clone.tree, clone.db.copy_in_memory())
            scene = Scene(clone, now)
            fingerprint = (scene.fingerprint, clone.edits.fingerprint())
            if fingerprint != self._fingerprint:
                self._fingerprint = fingerprint
                self._found = _merge_conflicts(scene)
            self._due = now + max(_LOOKS_EVERY, _REST * (time.monotonic() - started))
        return self._found


def _merge_conflicts(scene: Scene) -> list[MergeConflict]:
    """Those that would stop a write: this clone's first, those of pushed branches last."""
    team = team_conflicts(scene)
    found = [
        MergeConflict(_party(scene, pairing.work, conflict.path), conflict)
        for pairing in (*team.pairs, *team.with_targets)
        for conflict in pairing.conflicts
    ]
    if ours := scene.checked_out(scene.clone.tree.name):
        found += [MergeConflict(*pair) for pair in conflicts_among_machines(scene, ours.target_tip)]
    return sorted((one for one in found if not one.conflict.is_quiet), key=_distance)


def _party(scene: Scene, work: Work, path: str) -> Party:
    """A branch as a party, with the session that has the file uncommitted."""
    party = party_for(work)
    if work.tree is not None and path in scene.uncommitted(work):
        party.source = WORKTREE
        party.root = scene.trees[work.tree].root
        party.edit = next(iter(scene.clone.edits.open_here(work.tree, path)), None)
        party.person = party.edit.person if party.edit else ""
        party.at = party.edit.at if party.edit else 0
    return party


def _distance(found: MergeConflict) -> tuple[bool, bool]:
    return found.work.source not in (LOCAL, WORKTREE), found.work.source == PUSHED
