"""Telling the branches that are squashed into their target, or conflict with it (spec M5)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.conflicts.contents import Contents, Pair
from refcoord.conflicts.exceptions import is_routine
from refcoord.conflicts.ranges import Side, compare, is_included
from refcoord.core.work import AHEAD, CONFLICTED, SQUASHED, Change, Work

_SAME_BASE = Side(hunks=[])


def judge_against_targets(
    clone: Clone, contents: Contents, works: list[Work], previous: list[Work], new: list[Change]
) -> None:
    """Set the standing of each branch that has moved, or whose target has."""
    # Later changes to the same lines would hide a squash, so it is never judged again.
    squashed = {work.tip for work in previous if work.standing == SQUASHED}
    judged = {(work.span, work.target_tip): work.standing for work in previous if work.is_pending}
    waiting = []
    for work in works:
        if work.tip in squashed and work.commits:
            work.standing = SQUASHED
        elif work.is_pending and (work.span, work.target_tip) in judged:
            work.standing = judged[work.span, work.target_tip]
        elif work.is_pending and work.base != work.target_tip:
            waiting.append(work)

    files = {work.span: clone.branches.changes_in(work.span) for work in waiting}
    for change in new:
        if change.span in files:
            files[change.span].append(change)
    targets = {}
    for tip in {work.target_tip for work in waiting}:
        paths = {c.path for work in waiting if work.target_tip == tip for c in files[work.span]}
        targets[tip] = contents.in_commit(tip, sorted(paths))
    sides = contents.sides(
        pair
        for work in waiting
        for change in files[work.span]
        if (theirs := targets[work.target_tip][change.path]) not in (change.old, change.new)
        for pair in ((change.old, change.new), (change.old, theirs))
    )
    for work in waiting:
        work.standing = _standing(files[work.span], targets[work.target_tip], sides)


def _standing(changes: list[Change], target: dict[str, str], sides: dict[Pair, Side]) -> str:
    landed = 0
    for change in changes:
        ours = sides.get((change.old, change.new))
        theirs = sides.get((change.old, target[change.path]))
        if target[change.path] == change.new or (ours and theirs and is_included(ours, theirs)):
            landed += 1
        elif ours and theirs:
            clash = compare(ours, theirs, _SAME_BASE)
            if clash and not is_routine(change.path, clash):
                return CONFLICTED
    return SQUASHED if changes and landed == len(changes) else AHEAD
