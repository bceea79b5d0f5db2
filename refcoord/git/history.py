"""Which files a commit, or a commit about to be made, really changes (spec G7)."""

import os

from refcoord.core.model import Struct
from refcoord.git.run import Git
from refcoord.git.status import conflicted_files
from refcoord.git.worktree import Worktree
from refcoord.system.files import read_bytes

INDEX = "--cached"
# Git stops at the first object that a partial clone lacks. What it said until then still holds.
AS_FAR_AS_KNOWN = (0, 128)


class Change(Struct):
    """One commit's own changes. A rename is a deletion and an addition."""

    paths: set[str]
    commit: str = ""
    email: str = ""
    author: str = ""
    authored: int = 0
    committer_email: str = ""
    # Of a commit yet to be made, as much of its message as is known.
    message: str = ""
    # Files that were in conflict, which whoever merges has no choice but to change.
    resolved: frozenset[str] = frozenset()


def staged_change(git: Git, tree: Worktree) -> Change:
    """What the index would commit, less what only arrives from a branch being merged."""
    # A squash, a cherry-pick or a rebase brings the message of what it repeats.
    drafts = (read_bytes(os.path.join(tree.git_dir, name)) for name in ("SQUASH_MSG", "MERGE_MSG"))
    message = b"\n".join(filter(None, drafts)).decode(errors="replace")
    change = Change(paths=differing(git, INDEX), message=message)
    merging = (read_bytes(os.path.join(tree.git_dir, "MERGE_HEAD")) or b"").decode().split()
    if tree.may_have_conflicts() or tree.has_git_file("SQUASH_MSG"):
        change.resolved = frozenset(conflicted_files(git) & change.paths)
    for other in merging:
        change.paths &= differing(git, INDEX, other) - _changed_by_both(git, "HEAD", other)
    change.paths |= change.resolved
    return change


def committed_changes(git: Git, revisions: list[str]) -> list[Change]:
    """The changes of the commits that `git rev-list` selects with these arguments."""
    described = "--format=%H %P%x00%ae%x00%an%x00%at%x00%ce"
    listing = git.text("rev-list", "--no-commit-header", described, *revisions, "--")
    changes = {}
    parents = {}
    for line in filter(None, listing.split("\n")):
        ids, email, author, authored, committer_email = line.split("\0")
        commit, *parents[commit] = ids.split()
        changes[commit] = Change(
            paths=set(),
            commit=commit,
            email=email,
            author=author,
            authored=int(authored or 0),
            committer_email=committer_email,
        )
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


def only_rebased(git: Git, old: str, new: str) -> set[str]:
    """The commits of `new` that make the same change as one of `old`."""
    marked = git.text("rev-list", "--cherry-mark", "--right-only", f"{old}...{new}", "--")
    return {line[1:] for line in marked.split() if line.startswith("=")}


def is_null(commit: str) -> bool:
    return not commit.strip("0")


def differing(git: Git, state: str, *commit: str) -> set[str]:
    """The files in which a commit or the index differs from another commit, by default HEAD."""
    options = ("--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none")
    return set(git.fields("diff", *options, state, *commit, "--"))


def fork_point(git: Git, default_tip: str, commit: str) -> str | None:
    return git.maybe("merge-base", default_tip, commit) if default_tip else None


def changed_between(git: Git, base: str, commit: str) -> set[str]:
    return names_in(git, "diff-tree", "-r", "--no-renames", base, commit)


def names_in(git: Git, *diff_or_log: str) -> set[str]:
    listing = git.raw(*diff_or_log, "-z", "--name-only", "--", ok=AS_FAR_AS_KNOWN)
    return set(os.fsdecode(listing).split("\0")[:-1])


def _changed_by_both(git: Git, one: str, other: str) -> set[str]:
    base = fork_point(git, one, other)
    return changed_between(git, base, one) & changed_between(git, base, other) if base else set()


def reachable_from(git: Git, tips: list[str], commits: set[str]) -> set[str]:
    """Those of these commits that are in the history of one of the tips."""

    def listed(option: str, revisions: list[str]) -> set[str]:
        lines = "".join(f"{revision}\n" for revision in revisions).encode()
        return set(git.text("rev-list", "--ignore-missing", option, "--stdin", stdin=lines).split())

    present = listed("--no-walk", sorted(commits))
    return present - listed("--do-walk", [*present, *(f"^{tip}" for tip in tips)])
