"""Real merges, forecast from their two parents and judged by `git merge-tree --write-tree`.

Two clones borrow the repository's objects and check nothing out. In both, the remote's main is the
merge base. The parent that changes more files is our branch. The other is, under two names, a
branch on the remote and the second clone's local branch. `describe_unpushed` runs in that clone,
its edits are copied into our view in place of a sync, and `conflicts_of` forecasts our branch.
"""

import os
from collections import Counter
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from refcoord.clone.clone import Clone
from refcoord.conflicts.forecast import SAME_FILE, conflicts_of
from refcoord.conflicts.presence import describe_unpushed
from refcoord.conflicts.ranges import LINES
from refcoord.conflicts.scene import Scene
from refcoord.core.work import PUSHED, UNPUSHED
from refcoord.git.worktree import find_worktree
from tests.support.world import Checkout, World
from tests.tools.bench.merges_cases import conflicted_files, find_merges

BOTH_PUSHED, ONE_UNPUSHED, BY_FILE = "both pushed", "one unpushed", "warning by file"
WAYS = (BOTH_PUSHED, ONE_UNPUSHED, BY_FILE)
FOUND, MISSED, FALSE_ALARM, CLEAN = "found", "missed", "false alarm", "clean"
# Ranges touch, git merges cleanly, and the contents show why: both made the same change.
IDENTICAL = "identical"
# Git conflicts, and presence has no ranges, so there is only a note.
NOTED = "only noted"
OUTCOMES = (FOUND, MISSED, NOTED, FALSE_ALARM, IDENTICAL, CLEAN)
_OTHER_CLONE = "other"


def run(scratch, scripts, repositories, most="500"):
    print("\n| Repository | Way | Files | " + " | ".join(OUTCOMES) + " | Precision | Recall |")
    print("|---|---|" + "--:|" * (len(OUTCOMES) + 3))
    totals = {way: Counter() for way in WAYS}
    remarks = []
    for number, repository in enumerate(repositories.split(",")):
        counts, said = measure(World(scratch / str(number), scripts), repository, int(most))
        name = "/".join(Path(repository).resolve().parts[-2:])
        for way in WAYS:
            print(_row(name, way, counts[way]), flush=True)
            totals[way] += counts[way]
        remarks += [f"- {name}: {remark}" for remark in said]
    print(*(_row("all", way, totals[way]) for way in WAYS), "", *remarks, sep="\n")


def measure(world, repository, most):
    """Count each way's outcomes on `most` files or a few more, and list errors and other kinds."""
    counts = {way: Counter() for way in WAYS}
    remarks = []
    with patch.dict(os.environ, world.machine("Alice").env, clear=True):
        ours, theirs = (_Clone(world, name, repository) for name in ("ours", "theirs"))
        with closing(ours.clone.db), closing(theirs.clone.db):
            for merge in find_merges(repository, ours.checkout):
                conflicts = _forecast(merge, ours, theirs)
                truth = conflicted_files(ours.checkout, merge)
                for way, path, outcome in _outcomes(merge, conflicts, truth):
                    counts[way][outcome] += 1
                    if way != BY_FILE and outcome in (MISSED, FALSE_ALARM):
                        remarks.append(f"{outcome}, {way}: {merge.commit} {path}")
                remarks += _other_kinds(merge, conflicts, truth)
                if counts[BY_FILE].total() >= most:
                    break
    return counts, sorted(remarks)


class _Clone:
    """An empty worktree on a branch of this name, with the repository's objects."""

    def __init__(self, world, name, repository):
        self.checkout = checkout = Checkout(world.machine("Alice"), world.root / name)
        source = Checkout(checkout.machine, Path(repository).resolve())
        objects = source.git("rev-parse", "--path-format=absolute", "--git-path", "objects").out
        source.git("init", "--initial-branch", name, checkout.path)
        checkout.write(".git/objects/info/alternates", objects)
        checkout.git("remote", "add", "origin", source.path)
        checkout.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
        self.clone = Clone(find_worktree(str(checkout.path)))

    def scene(self, now, refs):
        updates = "".join(f"update refs/{ref} {commit}\n" for ref, commit in refs.items())
        self.clone.git.raw("update-ref", "--stdin", stdin=updates.encode())
        return Scene(self.clone, now)


def _forecast(merge, ours, theirs):
    main = {"remotes/origin/main": merge.base}
    describe_unpushed(theirs.scene(merge.at, main | {"heads/theirs": merge.theirs}))
    _pass_presence(theirs.clone, ours.clone)
    pushed = {"remotes/origin/ours": merge.ours, "remotes/origin/pushed": merge.theirs}
    scene = ours.scene(merge.at, main | pushed | {"heads/ours": merge.ours})
    return conflicts_of(scene, scene.checked_out(ours.clone.tree.name))


def _pass_presence(sender, receiver):
    edits = sender.edits.own()
    with sender.db, receiver.db:
        sender.edits.drop_own_unreleased()
        for edit in edits:
            edit.clone = _OTHER_CLONE
        receiver.db.run("INSERT OR IGNORE INTO clones (id, listed) VALUES (?, 1)", _OTHER_CLONE)
        receiver.db.run("DELETE FROM edits")
        receiver.edits.put(edits)


def _outcomes(merge, conflicts, truth):
    alarms = {(conflict.party.source, conflict.kind, conflict.path) for conflict in conflicts}
    for path in merge.changed_by_both:
        is_true = path in truth
        pushed = _outcome((PUSHED, LINES, path) in alarms, is_true)
        unpushed = _outcome((UNPUSHED, LINES, path) in alarms, is_true)
        if (pushed, unpushed) == (CLEAN, FALSE_ALARM):
            unpushed = IDENTICAL
        elif is_true and (UNPUSHED, SAME_FILE, path) in alarms:
            unpushed = NOTED
        yield BOTH_PUSHED, path, pushed
        yield ONE_UNPUSHED, path, unpushed
        yield BY_FILE, path, FOUND if is_true else FALSE_ALARM


def _outcome(is_alarm, is_true):
    if is_alarm:
        return FOUND if is_true else FALSE_ALARM
    return MISSED if is_true else CLEAN


def _other_kinds(merge, conflicts, truth):
    """Describe the alarms that are not about lines, and what git alone reports."""
    pushed = [conflict for conflict in conflicts if conflict.party.source == PUSHED]
    for conflict in pushed:
        if conflict.kind != LINES:
            verdict = "git conflicts" if conflict.path in truth else "none in git at this path"
            yield f"{conflict.kind}, {verdict}: {merge.commit} {conflict.path} ({conflict.detail})"
    for path in truth - {*merge.changed_by_both, *(conflict.path for conflict in pushed)}:
        yield f"git alone, in a file that one side lacks: {merge.commit} {path}"


def _row(name, way, counts):
    alarms = counts[FOUND] + counts[FALSE_ALARM]
    conflicts = counts[FOUND] + counts[MISSED] + counts[NOTED]
    shares = (f"{counts[FOUND] / whole:.1%}" if whole else "-" for whole in (alarms, conflicts))
    cells = (name, way, counts.total(), *(counts[outcome] for outcome in OUTCOMES), *shares)
    return "| " + " | ".join(map(str, cells)) + " |"
