"""Finding the real merges whose two sides change one file, and asking git what conflicts."""

import random
from dataclasses import dataclass
from pathlib import Path

from tests.support.world import Checkout

_BATCH = 100


@dataclass
class Merge:
    commit: str
    base: str
    ours: str
    theirs: str
    # When the older parent was committed, so that both branches are recent.
    at: int
    # The files that are in the base and in both parents, and differ from the base in both.
    changed_by_both: list


def find_merges(repository, scratch):
    """Draw merges with one base and a file in common, in the same order on every run.

    `scratch` is a clone that has the repository's objects.
    """
    source = Checkout(scratch.machine, Path(repository).resolve())
    log = source.git("rev-list", "--timestamp", "--parents", "HEAD").out.splitlines()
    commits = [line.split() for line in log]
    times = {commit: int(at) for at, commit, *_ in commits}
    scratch.git("commit-graph", "write", "--stdin-commits", stdin=commits[0][1])
    merges = [(commit, *parents) for _, commit, *parents in commits if len(parents) == 2]
    random.Random(0).shuffle(merges)
    for start in range(0, len(merges), _BATCH):
        forks = list(_with_bases(scratch, merges[start : start + _BATCH]))
        changes = _changes(scratch, [(tip, base) for _, base, tips in forks for tip in tips])
        for commit, base, tips in forks:
            files = {tip: next(changes) for tip in tips}
            ours, theirs = sorted(tips, key=lambda tip: -len(files[tip]))
            if common := sorted(files[ours].keys() & files[theirs].keys()):
                both = [path for path in common if files[ours][path] == files[theirs][path] == "M"]
                at = min(times[ours], times[theirs])
                yield Merge(commit[:12], base, ours, theirs, at, both)


def conflicted_files(checkout, merge):
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    result = checkout.git("merge-tree", *options, merge.ours, merge.theirs, code=None)
    assert result.code in (0, 1), result.text
    return set(result.out.split("\0")[1:-1])


def _with_bases(checkout, merges):
    """For `A...B`, git prints both tips and then each merge base after a caret."""
    ranges = [f"{first}...{second}" for _, first, second in merges]
    lines = checkout.git("rev-parse", *ranges).out.split()
    for commit, *tips in merges:
        del lines[:2]
        bases = []
        while lines and lines[0].startswith("^"):
            bases.append(lines.pop(0)[1:])
        if len(bases) == 1 and bases[0] not in tips:
            yield commit, bases[0], tips


def _changes(checkout, spans):
    """For each tip and base, the letter that git gives each changed file."""
    lines = "".join(f"{tip} {base}\n" for tip, base in spans)
    options = ("--stdin", "--always", "-r", "-z", "--name-status", "--no-renames")
    fields = iter(checkout.git("diff-tree", *options, stdin=lines).out.split("\0")[:-1])
    found = []
    for field in fields:
        if len(field) == 1:
            found[-1][next(fields)] = field
        else:
            found.append({})
    return iter(found)
