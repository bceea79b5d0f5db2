"""The team's branches and worktrees, each against the others and against its target."""

from __future__ import annotations

from refcoord.conflicts.exceptions import is_bots
from refcoord.conflicts.forecast import SAME_FILE, Conflict, conflicts_of
from refcoord.conflicts.parties import Party, party_for
from refcoord.conflicts.scene import Scene
from refcoord.core.model import Struct
from refcoord.core.work import CONFLICTED, TARGET, Work


class Pairing(Struct):
    """One branch or worktree, and its conflicts with one party. Lines are numbered as in `work`."""

    work: Work
    party: Party
    conflicts: list[Conflict]


class Team(Struct):
    # One for each branch or worktree that has something to merge, the newest first.
    works: list[Work]
    # Each pair that conflicts, once. The party may be another machine's unpushed work.
    pairs: list[Pairing]
    with_targets: list[Pairing]
    # The branches whose commits their target would take without a conflict.
    mergeable: list[Work]


def team_conflicts(scene: Scene) -> Team:
    """Forecast everyone's conflicts. Where the other side's lines are unknown, none is listed."""
    pending = [work for work in scene.works if work.is_pending or scene.uncommitted(work)]
    _read_shared_commits(scene, pending)
    pairings: dict[frozenset[str], Pairing] = {}
    blocked = {_key(work) for work in pending if work.standing == CONFLICTED}
    # A pair is seen from its first member. It is quiet only if the one that will move is second.
    for work in sorted(pending, key=lambda work: (_will_move(work), work.tree is None)):
        for conflict in conflicts_of(scene, work):
            if conflict.party.source == TARGET:
                blocked.add(_key(work))
            if conflict.kind != SAME_FILE:
                _add(pairings, work, conflict)
    return Team(
        works=_once_each(pending),
        pairs=[pairing for pairing in pairings.values() if pairing.party.source != TARGET],
        with_targets=[pairing for pairing in pairings.values() if pairing.party.source == TARGET],
        mergeable=_once_each([w for w in pending if w.is_pending and _key(w) not in blocked]),
    )


def _add(pairings: dict[frozenset[str], Pairing], work: Work, conflict: Conflict) -> None:
    """Add a conflict to its pair, unless the other side or another copy of the branch has."""
    party = conflict.party
    names = frozenset([_key(work), party.key])
    pairing = pairings.setdefault(names, Pairing(work=work, party=party, conflicts=[]))
    known = {(c.path, c.kind, c.detail) for c in pairing.conflicts}
    if _key(pairing.work) == _key(work) and (
        (conflict.path, conflict.kind, conflict.detail) not in known
    ):
        pairing.conflicts.append(conflict)


def _read_shared_commits(scene: Scene, works: list[Work]) -> None:
    """Ask git once about each base and target, and not once for every branch."""
    wanted: dict[str, set[str]] = {}
    for work in works:
        changed = scene.changed_by(work)
        for commit in (work.base, work.target_tip):
            wanted.setdefault(commit, set()).update(changed)
    for commit, paths in wanted.items():
        scene.contents.in_commit(commit, sorted(paths))


def _once_each(works: list[Work]) -> list[Work]:
    """Let one copy stand for a branch that is both local and pushed."""
    found: dict[str, Work] = {}
    for work in works:
        found.setdefault(_key(work), work)
    return list(found.values())


def _will_move(work: Work) -> bool:
    return work.standing == CONFLICTED or is_bots(work.branch)


def _key(work: Work) -> str:
    return party_for(work).key
