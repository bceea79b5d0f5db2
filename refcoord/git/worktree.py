"""Finding the worktree that holds a path, from the files on disk and without running git."""

from __future__ import annotations

import os

from refcoord.system.files import read_bytes, write_atomically
from refcoord.system.paths import as_git_names, real_path

TEAM_CONFIG = ".refcoord/config.toml"
ROSTER = ".refcoord/allowed_signers"

HOLD_PREFIX = "refcoord-hold-"

_SESSION_FILE = "refcoord-session"
_UNFINISHED_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")
_UNFINISHED = ("MERGE_HEAD", *_UNFINISHED_REFS, "rebase-merge", "rebase-apply")
_SIGNS_OF_A_HOLD = (HOLD_PREFIX, "MERGE_AUTOSTASH", "rebase-merge", "rebase-apply")


class Worktree:
    """One checkout. All paths are absolute, with symlinks resolved."""

    __slots__ = ("common_dir", "git_dir", "root", "state_dir")

    def __init__(self, root: str, git_dir: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = _follow(git_dir, read_bytes(os.path.join(git_dir, "commondir")))
        self.state_dir = os.path.join(self.common_dir, "refcoord")

    @property
    def name(self) -> str:
        """What tells this worktree from the clone's others, wherever it is moved to."""
        return "" if self.git_dir == self.common_dir else os.path.basename(self.git_dir)

    def branch(self) -> str | None:
        """The branch checked out or being rebased: "" if detached, None if only git can say."""
        for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
            pointer = read_bytes(os.path.join(self.git_dir, name)) or b""
            if branch := pointer.partition(b"refs/heads/")[2].strip():
                # Reftable keeps HEAD elsewhere and leaves this placeholder.
                return None if branch == b".invalid" else branch.decode(errors="replace")
        return ""

    def relative(self, place: str) -> str | None:
        """The repository's name for a resolved path: "" for the root, None if outside."""
        inside = os.path.join(self.root, "")
        if not os.path.normcase(os.path.join(place, "")).startswith(os.path.normcase(inside)):
            return None
        return as_git_names(place[len(inside) :])

    def absolute(self, path: str) -> str:
        """The place on disk of a path in the repository.

        Some hooks ask for thousands, and `os.path.join` takes longer than a `stat`.
        """
        return self.root.rstrip(os.sep) + f"/{path}".replace("/", os.sep)

    def state_path(self, *names: str) -> str:
        return os.path.join(self.state_dir, *names)

    def has_git_file(self, name: str) -> bool:
        return os.path.exists(os.path.join(self.git_dir, name))

    def may_have_conflicts(self) -> bool:
        """Whether a merge, rebase, cherry-pick or revert is waiting to be finished."""
        if any(map(self.has_git_file, _UNFINISHED)):
            return True
        if not (self.has_git_file("MERGE_MSG") and self.has_git_file("reftable")):
            return False
        from refcoord.git.run import Git

        # Reftable keeps these where only git can look.
        git = Git(self.root)
        return any(git.resolve(ref) for ref in _UNFINISHED_REFS)

    def may_be_held(self) -> bool:
        """Whether a commit's hooks or an autostash may be under way, at the cost of one listing."""
        return any(name.startswith(_SIGNS_OF_A_HOLD) for name in os.listdir(self.git_dir))

    def is_integrating(self) -> bool:
        """Whether git itself has brought changes in that are yet to be committed."""
        return self.may_have_conflicts() or any(map(self.has_git_file, ("SQUASH_MSG", "MERGE_MSG")))

    def worktree_session(self) -> str:
        """The session that `refcoord worktree` made this worktree for, if it did."""
        return (
            (read_bytes(os.path.join(self.git_dir, _SESSION_FILE)) or b"").decode()
            if self.name
            else ""
        )

    def dedicate_to(self, session: str) -> None:
        write_atomically(os.path.join(self.git_dir, _SESSION_FILE), session.encode())


def find_worktree(place: str) -> Worktree | None:
    """The innermost worktree around a resolved path, which need not exist."""
    folder = place
    while True:
        dot_git = os.path.join(folder, ".git")
        if os.path.exists(os.path.join(dot_git, "HEAD")):
            return Worktree(folder, os.path.realpath(dot_git))
        if os.path.isfile(dot_git):
            git_dir = _follow(folder, (read_bytes(dot_git) or b"").removeprefix(b"gitdir:"))
            return Worktree(folder, git_dir) if os.path.isdir(git_dir) else None
        folder, name = os.path.split(folder)
        if not name:
            return None


def _follow(folder: str, pointer: bytes | None) -> str:
    if not pointer:
        return folder
    return real_path(folder, os.fsdecode(pointer.strip()))
