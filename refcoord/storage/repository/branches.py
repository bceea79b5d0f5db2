"""Branches that get a commit without being checked out."""

from dataclasses import dataclass

from refcoord.errors import RefcoordError, UsageError
from refcoord.rules.text import quoted, shell_word
from refcoord.storage.clone import Clone
from refcoord.storage.repository.default_branch import default_branch
from refcoord.storage.repository.git import Git


@dataclass(frozen=True)
class Branch:
    name: str
    # None if the branch is yet to be made.
    tip: str | None
    # What its next commit builds on.
    base: str

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"


def require_branch_name(git: Git, name: str) -> None:
    if (
        name.startswith("-")
        or name == "HEAD"
        or not git.succeeds("check-ref-format", f"refs/heads/{name}")
    ):
        raise UsageError(f"{quoted(name)} cannot name a branch. Write it like fix-login.")


def branch_to_extend(clone: Clone, name: str) -> Branch:
    """An existing branch, or a new one off the default branch."""
    git = clone.git
    require_branch_name(git, name)
    if f"branch refs/heads/{name}" in git.fields("worktree", "list", "--porcelain", "-z"):
        raise RefcoordError(
            f"{shell_word(name)} is checked out in a worktree. Commit there, or name another."
        )
    tip = git.maybe("rev-parse", "-q", "--verify", f"refs/heads/{name}")
    base = tip or default_branch(clone).tip
    if not base:
        raise RefcoordError(
            "there is no default branch to start from. Make a first commit on main."
        )
    return Branch(name, tip, base)
