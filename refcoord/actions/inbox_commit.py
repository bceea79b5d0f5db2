"""A commit that holds one inbox file and nothing else, whatever is staged."""

import os
import shutil
import time

from refcoord.actions.commit_builder import Built, CommitBuilder, Entries, entries_of
from refcoord.clone.context import Context
from refcoord.core.errors import RefusedError
from refcoord.core.model import Verdict
from refcoord.core.text import plain
from refcoord.git.blobs import Entry, tree_entries
from refcoord.git.branches import Branch
from refcoord.git.history import Change
from refcoord.git.index import set_entries
from refcoord.git.run import Git
from refcoord.git.snapshots import FILE_MODE
from refcoord.git.status import dirty_files
from refcoord.guards.commit import guard_claims
from refcoord.inbox.tracking import landing_lock
from refcoord.system.files import file_version, remove, write_atomically

_LANDING_TIMEOUT = 30


class InboxCommit(CommitBuilder):
    """Commits `content`, which replaces the working file on HEAD; if None, the working file."""

    def __init__(
        self, context: Context, branch: Branch | None, path: str, content: bytes | None
    ) -> None:
        super().__init__(context, branch)
        self._path = path
        self._content = content
        self._file = self.clone.tree.absolute(path)
        self._version = file_version(self._file)
        self._next_version = os.path.join(self.clone.tree.git_dir, "refcoord-next-version")
        self._starter = os.getpid()

    def build_or_refuse(self, message: str) -> Built:
        if built := self.build(message, []):
            return built
        raise self._overtaken()

    def land_or_refuse(self, built: Built) -> None:
        if not self.land(built):
            raise self._overtaken()

    def _stage(self, draft: Git) -> Entries:
        path = self._path
        if self._content is None:
            draft.raw("update-index", "--add", "--remove", "--", path)
            return entries_of(draft, [path])
        blob = draft.text("hash-object", "-w", "--stdin", "--no-filters", stdin=self._content)
        old = tree_entries(draft, self.base or "HEAD", [path]).get(path)
        entries: Entries = {path: Entry(mode=old.mode if old else FILE_MODE, blob=blob)}
        set_entries(draft, entries)
        return entries

    def _guard(self, draft: Git, paths: set[str], message: str) -> Verdict:
        # The message's trailer is what lets an inbox file change.
        change = Change(paths=paths, message=message)
        return guard_claims(self.context.at(time.time()), draft, change, self.branch_name)

    def _accept_from_hooks(self, draft: Git, staged: Entries) -> Entries:
        """Take the file, which a hook may have formatted, and nothing else."""
        return entries_of(draft, [self._path])

    def _is_outdated(self) -> bool:
        # A text that was written for another branch owes nothing to HEAD.
        return not self.branch and super()._is_outdated()

    def _try_landing_on_head(self, built: Built) -> bool:
        entry = built.entries[self._path]
        if self._content is not None and entry and not self._prepare_next_version(entry):
            return False
        try:
            return super()._try_landing_on_head(built)
        finally:
            remove(self._next_version)

    def _prepare_next_version(self, entry: Entry) -> bool:
        """Write what the working file is to become. False if someone has edited it."""
        git = self.clone.git
        # A hook may have touched the file and put it back.
        if file_version(self._file) != self._version and dirty_files(git, [self._path]):
            return False
        self._version = file_version(self._file)
        content = git.raw("cat-file", "--filters", f"--path={self._path}", entry.blob)
        mode = os.stat(self._file).st_mode & 0o777 if self._version else 0o666
        write_atomically(self._next_version, content, mode)
        return True

    def _move_head(self, built: Built) -> bool:
        rewrites_file = self._content is not None
        with landing_lock(self.clone, _LANDING_TIMEOUT):
            # Once its starter is dead, the next run may already have given the fragments back.
            if self._starter not in (os.getpid(), os.getppid()):
                return False
            if rewrites_file and file_version(self._file) != self._version:
                return False
            moved = super()._move_head(built)
            if moved and rewrites_file and self._version:
                shutil.move(self._next_version, self._file)
            return moved

    def _overtaken(self) -> RefusedError:
        return RefusedError(
            f"the branch or {plain(self._path)} changed meanwhile, so nothing was "
            "committed. Run this again."
        )
