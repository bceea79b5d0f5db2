"""Committing exactly one session's lines (spec L12)."""

import time
from dataclasses import dataclass

from refcoord.actions.commit_builder import (
    SESSION_TRAILER,
    Built,
    CommitBuilder,
    Entries,
    commit_lock,
    require_settled,
)
from refcoord.clone.context import Context
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.hints import Hints
from refcoord.core.model import Target, Verdict
from refcoord.core.text import file_list, is_opaque
from refcoord.git.blobs import read_entries, tree_entries
from refcoord.git.branches import Branch, branch_to_extend
from refcoord.git.history import Change
from refcoord.git.index import set_entries
from refcoord.git.run import Git
from refcoord.guards.commit import guard_claims
from refcoord.guards.foreign_lines import in_the_way, staged_owners
from refcoord.lines import diff, messages
from refcoord.lines.discard import withdraw
from refcoord.lines.owners import UNOWNED
from refcoord.lines.ownership import examine
from refcoord.lines.share import (
    index_after_commit,
    require_changes,
    require_separable,
    share_of,
    store,
    store_share,
    uncertain_notes,
)

_TRIES = 10


@dataclass
class Committed:
    commit: str
    branch: str
    paths: list[str]
    notes: list[str]


def commit_own(
    context: Context, message: str, targets: list[Target], branch_name: str
) -> Committed:
    """Commit the actor's share, starting again whenever another commit lands first."""
    clone = context.clone
    trailers = [f"{SESSION_TRAILER}: {context.actor.session}"]
    with commit_lock(clone):
        for _ in range(_TRIES):
            require_settled(clone)
            branch = None
            if branch_name not in ("", clone.branch):
                branch = branch_to_extend(clone.git, branch_name, clone.default_branch().tip)
            builder = ShareCommit(context.at(time.time()), branch, targets)
            if (built := builder.build(message, trailers)) and builder.land(built):
                paths = sorted(built.entries)
                return Committed(built.commit, builder.branch_name, paths, built.notes)
    raise RefcoordError("other commits kept landing first, and nothing was committed. Try again.")


class ShareCommit(CommitBuilder):
    """Commits the actor's changes under these targets, and leaves everyone else's."""

    def __init__(self, context: Context, branch: Branch | None, targets: list[Target]) -> None:
        super().__init__(context, branch)
        self._share = share_of(context, targets)
        require_separable(context, self._share, targets)
        require_changes(self._share, context.hints)

    def _stage(self, draft: Git) -> Entries:
        entries = store_share(self.clone.git, self._share)
        set_entries(draft, entries)
        return entries

    def _guard(self, draft: Git, paths: set[str], message: str) -> Verdict:
        # The message is the caller's own text, so a trailer in it must not open an inbox file.
        change = Change(paths=paths)
        verdict = guard_claims(self.context, draft, change, self.branch_name, by_path=True)
        verdict.notes += uncertain_notes(self._share, self.context.hints)
        return verdict

    def _accept_from_hooks(self, draft: Git, staged: Entries) -> Entries:
        """Take what hooks formatted or generated, unless they staged someone else's lines."""
        context = self.context.at(time.time())
        paths = list(staged)
        owners = staged_owners(draft, examine(self.clone, context.now, paths), paths)
        was_dirty = {path for path, file in self._share.files.items() if UNOWNED in file.owners}
        if found := [o for o in in_the_way(context, owners) if o.owner or o.path in was_dirty]:
            lines = [
                "a commit hook staged changes that are not this session's, "
                "so nothing was committed:",
                *messages.whose(found, context.now),
                messages.work_apart(Hints(), context.actor.session),
            ]
            raise RefusedError("\n".join(lines))
        return staged

    def _fit_to_base(self, entries: Entries) -> Entries:
        if not self.branch:
            return entries
        return _transplant(self.clone.git, entries, self.head, self.branch)

    def _restage(self, index: Git, built: Built) -> Entries:
        return index_after_commit(index, self._share, built.entries)

    def _after_landing_elsewhere(self, built: Built) -> None:
        self.clone.edits.move_to_branch(
            self.context.actor.session,
            self.clone.tree.name,
            list(self._share.parts),
            self.branch_name,
        )
        built.notes += withdraw(self.context.at(time.time()), self._share)


def _transplant(git: Git, entries: Entries, head: str | None, branch: Branch) -> Entries:
    """Make the same changes to the branch's version of each file."""
    paths = list(entries)
    old, theirs = tree_entries(git, head or "HEAD", paths), tree_entries(git, branch.base, paths)
    differing = [path for path in paths if old.get(path) != theirs.get(path)]
    own = {path: entry for path, entry in entries.items() if entry}
    texts = [
        read_entries(git, {p: side[p] for p in differing if p in side})
        for side in (old, own, theirs)
    ]
    result = dict(entries)
    for path in differing:
        merged = diff.merge(*(side.get(path, []) for side in texts))
        if not merged or path not in own or is_opaque(merged):
            raise RefusedError(
                f"the changes to {file_list([path])} build on commits that "
                f"{branch.name} would lack. Commit them here, without --branch."
            )
        result[path] = store(git, path, merged, own[path].mode)
    return result
