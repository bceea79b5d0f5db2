"""A commit that holds one inbox file and nothing else, whatever is staged."""

import os
import shutil
import time
from dataclasses import dataclass

from refcoord.actions.commit import commit_lock, require_settled, run_hooks
from refcoord.clone.context import Context
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.model import PERSON
from refcoord.core.text import plain
from refcoord.git import commits as committing
from refcoord.git import history
from refcoord.git.blobs import Entry, index_entries, tree_entries
from refcoord.git.branches import Branch
from refcoord.git.index import draft_index, index_file, land, set_entries, start_from
from refcoord.git.snapshots import FILE_MODE
from refcoord.git.status import dirty_files
from refcoord.guards import commit as commit_guard
from refcoord.guards.commit import after_commit
from refcoord.inbox.folds import RESTRUCTURE_TRAILER
from refcoord.inbox.tracking import landing_lock
from refcoord.system.files import file_version, remove, stamp, write_atomically

_TRIES = 10
_LANDING_TIMEOUT = 30


@dataclass
class FileCommit:
    """Made in two steps. Until the second, nothing that the user can see has changed."""

    context: Context
    path: str
    # None for the branch that is checked out.
    branch: Branch | None

    def __post_init__(self) -> None:
        self._head = self.context.clone.git.text("rev-parse", "HEAD")
        self.parent = self.branch.base if self.branch else self._head
        self._version = file_version(self.context.clone.tree.absolute(self.path))

    def prepare(self, content: bytes | None, message: str) -> str:
        """Run the guards and the user's hooks, and make the commit. None takes the working file."""
        clone, path, now = self.context.clone, self.path, time.time()
        with draft_index(clone.tree) as draft:
            start_from(draft, self._head)
            if content is None:
                draft.raw("update-index", "--add", "--remove", "--", path)
            else:
                blob = draft.text("hash-object", "-w", "--stdin", "--no-filters", stdin=content)
                old = tree_entries(draft, self.parent, [path]).get(path)
                set_entries(draft, {path: Entry(mode=old.mode if old else FILE_MODE, blob=blob)})
            name, change = (
                self.branch.name if self.branch else clone.branch,
                history.Change(paths={path}, message=message),
            )
            if refusal := commit_guard.guard_claims(
                self.context.at(now), draft, change, name
            ).refusal:
                raise RefusedError(refusal)
            self._message = run_hooks(clone, draft, message, [])
            # A hook may format the file. Whatever else it has staged stays out.
            self._entry = index_entries(draft, [path]).get(path)
            start_from(draft, self.parent)
            set_entries(draft, {path: self._entry})
            self._commit = committing.make_commit(
                draft, draft.text("write-tree"), self.parent, self._message
            )
        self._rewrites_file = content is not None
        return self._commit

    def land(self) -> None:
        clone, branch = self.context.clone, self.branch
        if branch:
            landed = committing.move_ref(
                clone.git, branch.ref, self._commit, branch.tip, self._message
            )
        else:
            landed = any(self._land_on_head() for _ in range(_TRIES))
        if not landed:
            raise RefusedError(
                f"the branch or {plain(self.path)} changed meanwhile, so nothing was "
                "committed. Run this again."
            )
        if not branch:
            committing.run_hook(clone.git, "post-commit", may_fail=True)
        after_commit(self.context.at(time.time()), self._commit)

    def _land_on_head(self) -> bool:
        tree, git, owner = self.context.clone.tree, self.context.clone.git, os.getpid()
        file, ready = tree.absolute(self.path), os.path.join(tree.git_dir, "refcoord-next-version")
        if self._rewrites_file and self._entry:
            # A hook may have touched the file and put it back.
            if file_version(file) != self._version and dirty_files(git, [self.path]):
                return False
            self._version = file_version(file)
            content = git.raw("cat-file", "--filters", f"--path={self.path}", self._entry.blob)
            write_atomically(
                ready, content, os.stat(file).st_mode & 0o777 if self._version else 0o666
            )

        def move() -> bool:
            with landing_lock(self.context.clone, _LANDING_TIMEOUT):
                # Once its starter is dead, the next run may already have given the fragments back.
                if owner not in (os.getpid(), os.getppid()):
                    return False
                if self._rewrites_file and file_version(file) != self._version:
                    return False
                moved = committing.move_ref(git, "HEAD", self._commit, self._head, self._message)
                if moved and self._rewrites_file and self._version:
                    shutil.move(ready, file)
                return moved

        index_was = stamp(index_file(tree))
        try:
            with draft_index(tree) as draft:
                set_entries(draft, {self.path: self._entry})
                return land(tree, draft, index_was, move)
        finally:
            remove(ready)


def restructure(context: Context, path: str, reason: str) -> str:
    """Commit the file as a person has left it in the working tree."""
    clone = context.clone
    if context.actor.kind != PERSON:
        raise RefusedError(
            "only a person restructures an inbox file. Queue a fragment: "
            f"{context.hints.command('inbox add --help')}"
        )
    if not reason.strip():
        raise RefcoordError("the message is empty. Say why with -m.")
    with commit_lock(clone):
        require_settled(clone)
        if not dirty_files(clone.git, [path]):
            raise RefcoordError(f"{plain(path)} has no uncommitted changes. Edit it first.")
        pending = FileCommit(context, path, None)
        commit = pending.prepare(None, f"{reason}\n\n{RESTRUCTURE_TRAILER}: {plain(path)}")
        pending.land()
    return commit
