"""Which files a commit, or a commit about to be made, really changes (spec G7)."""

import os
import re
from dataclasses import dataclass, field

from refcoord.storage.files import read_bytes
from refcoord.storage.git import Git
from refcoord.storage.marks import changed_between, fork_point
from refcoord.storage.status import conflicted_files
from refcoord.storage.worktree import Worktree

INDEX = "--cached"


@dataclass
class Change:
    """One commit's own changes. A rename is a deletion and an addition."""

    paths: set[str]
    commit: str = ""
    email: str = ""
    author: str = ""
    # Files that were in conflict, which whoever merges has no choice but to change.
    resolved: set[str] = field(default_factory=set)


def staged_change(git: Git, tree: Worktree) -> Change:
    """What the index would commit, less what only arrives from a branch being merged."""
    change = Change(differing(git, INDEX))
    merging = (read_bytes(os.path.join(tree.git_dir, "MERGE_HEAD")) or b"").decode().split()
    if tree.may_have_conflicts():
        change.resolved = conflicted_files(git) & change.paths
    for other in merging:
        change.paths &= differing(git, INDEX, other) - _changed_by_both(git, "HEAD", other)
    change.paths |= change.resolved
    return change


def committed_changes(git: Git, revisions: list[str]) -> list[Change]:
    """The changes of the commits that `git rev-list` selects with these arguments."""
    described = "--format=%H %P%x00%ae%x00%an"
    listing = git.text("rev-list", "--no-commit-header", described, *revisions, "--")
    changes, parents = {}, {}
    for ids, email, author in (line.split("\0") for line in listing.split("\n") if line):
        commit, *parents[commit] = ids.split()
        changes[commit] = Change(set(), commit, email, author)
    # `-c` lists, of a merge, only the files that differ from every parent.
    for name in git.fields(
        *("diff-tree", "--stdin", "-r", "-z", "-c", "--root", "--name-only", "--no-renames"),
        stdin="".join(f"{commit}\n" for commit in changes).encode(),
    ):
        if name in changes:
            commit = name
        else:
            changes[commit].paths.add(name)
    for commit, change in changes.items():
        for other in parents[commit][1:] if change.paths else ():
            change.paths -= _changed_by_both(git, parents[commit][0], other)
    return list(changes.values())


def is_null(commit: str) -> bool:
    return re.fullmatch("0*", commit) is not None


def differing(git: Git, state: str, *commit: str) -> set[str]:
    """The files in which a commit or the index differs from another commit, by default HEAD."""
    options = ("--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none")
    return set(git.fields("diff", *options, state, *commit, "--"))


def _changed_by_both(git: Git, one: str, other: str) -> set[str]:
    base = fork_point(git, one, other)
    return changed_between(git, base, one) & changed_between(git, base, other) if base else set()
