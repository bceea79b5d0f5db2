"""Making a commit beside the user's index, and landing it (spec L12).

Every commit that refcoord makes goes this way: draft index, claims, the user's hooks, the commit
itself, and then HEAD or another branch.
"""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.model import Verdict
from refcoord.git import commits, history
from refcoord.git.blobs import Entry, index_entries
from refcoord.git.branches import Branch
from refcoord.git.index import draft_index, index_file, land, set_entries, start_from
from refcoord.git.run import Git
from refcoord.guards.commit import after_commit
from refcoord.guards.hold import run_held
from refcoord.system.files import stamp
from refcoord.system.locks import FileLock

SESSION_TRAILER = "Refcoord-Session"

_LANDING_TRIES = 10
_LOCK_TIMEOUT = 600

# None deletes the file.
Entries = dict[str, Entry | None]


@dataclass
class Author:
    name: str
    email: str
    # In any form that git takes.
    date: str


@dataclass
class Built:
    """A commit that exists, and that no branch holds yet."""

    commit: str
    message: bytes
    # The files that it changes, before any merge onto another branch.
    entries: Entries
    notes: list[str]


def commit_lock(clone: Clone) -> FileLock:
    """The lock that lets one commit be made at a time, since hooks may set files aside."""
    return FileLock(clone.tree.state_path("commit.lock"), _LOCK_TIMEOUT)


def require_settled(clone: Clone) -> None:
    if clone.tree.may_have_conflicts():
        raise RefcoordError(
            "a merge, rebase or cherry-pick is under way. Finish it with git first."
        )


class CommitBuilder(ABC):
    """One attempt at a commit, on HEAD or on `branch`. A subclass says what the commit holds.

    Until `land`, nothing that the user can see has changed.
    """

    def __init__(self, context: Context, branch: Branch | None) -> None:
        self.context = context
        self.clone = context.clone
        self.branch = branch
        self.branch_name = branch.name if branch else self.clone.branch
        self.head = self.clone.git.resolve("HEAD")
        self.base = branch.base if branch else self.head

    def build(
        self,
        message: str,
        trailers: list[str],
        *,
        parents: list[str] | None = None,
        author: Author | None = None,
    ) -> Built | None:
        """Check claims, run the user's hooks and make the commit. None if it is outdated by then.

        Unless told otherwise, it follows `base` and is by git's configured author.
        """
        if parents is None:
            parents = [self.base] if self.base else []
        with draft_index(self.clone.tree) as index:
            draft = _as_author(index, author) if author else index
            start_from(draft, self.head)
            entries = self._stage(draft)
            verdict = self._guard(draft, set(entries), message)
            if verdict.refusal:
                raise RefusedError(verdict.refusal)
            tree_before_hooks = draft.text("write-tree")
            text = self._run_hooks(draft, message, trailers)
            if self._is_outdated():
                return None
            tree, staged = draft.text("write-tree"), entries
            if tree != tree_before_hooks:
                staged = entries_of(draft, sorted(history.differing(draft, history.INDEX)))
                entries = self._accept_from_hooks(draft, staged)
            if self.branch or entries != staged:
                start_from(draft, self.base)
                set_entries(draft, self._fit_to_base(entries))
                tree = draft.text("write-tree")
            commit = commits.make_commit(draft, tree, parents, text)
        return Built(commit, text, entries, verdict.notes)

    def land(self, built: Built) -> bool:
        """Move the branch to the commit and settle what it carries. False if it was overtaken."""
        git = self.clone.git
        if branch := self.branch:
            if not commits.move_ref(git, branch.ref, built.commit, branch.tip, built.message):
                return False
            self._after_landing_elsewhere(built)
        else:
            if not self._land_on_head(built):
                return False
            commits.run_hook(git, "post-commit", may_fail=True)
        after_commit(self.context.at(time.time()), built.commit)
        return True

    @abstractmethod
    def _stage(self, draft: Git) -> Entries:
        """Put the commit's files into a draft of HEAD, and return them."""

    @abstractmethod
    def _guard(self, draft: Git, paths: set[str], message: str) -> Verdict:
        """Judge the draft against the claims and the inbox."""

    @abstractmethod
    def _accept_from_hooks(self, draft: Git, staged: Entries) -> Entries:
        """What to commit once the user's hooks have changed the draft to `staged`."""

    def _is_outdated(self) -> bool:
        return self.clone.git.resolve("HEAD") != self.head

    def _fit_to_base(self, entries: Entries) -> Entries:
        """The entries as they must be on top of `base`."""
        return entries

    def _restage(self, index: Git, built: Built) -> Entries:
        """What the user's index must hold for the commit's files once HEAD has moved."""
        return built.entries

    def _after_landing_elsewhere(self, built: Built) -> None:  # noqa: B027
        """Tidy this worktree, now that another branch has the commit."""

    def _try_landing_on_head(self, built: Built) -> bool:
        tree = self.clone.tree
        index_was = stamp(index_file(tree))
        with draft_index(tree) as draft:
            set_entries(draft, self._restage(draft, built))
            return land(tree, draft, index_was, lambda: self._move_head(built))

    def _move_head(self, built: Built) -> bool:
        """Move HEAD, under `index.lock` and in a process that outlives a kill."""
        return commits.move_ref(self.clone.git, "HEAD", built.commit, self.head, built.message)

    def _land_on_head(self, built: Built) -> bool:
        """Try again while only the index keeps changing."""
        for _ in range(_LANDING_TRIES):
            if self._try_landing_on_head(built):
                return True
            if self._is_outdated():
                break
        return False

    def _run_hooks(self, draft: Git, message: str, trailers: list[str]) -> bytes:
        """Run the user's hooks on the draft, and return the message as they leave it."""
        run_held(self.context, draft, lambda: commits.run_hook(draft, "pre-commit"))
        return commits.final_message(draft, self.clone.tree.git_dir, message, trailers)


def entries_of(index: Git, paths: list[str]) -> Entries:
    """What an index holds for these paths, with None for those that it lacks."""
    found = index_entries(index, paths)
    return {path: found.get(path) for path in paths}


def _as_author(git: Git, author: Author) -> Git:
    return git.using(
        GIT_AUTHOR_NAME=author.name, GIT_AUTHOR_EMAIL=author.email, GIT_AUTHOR_DATE=author.date
    )
