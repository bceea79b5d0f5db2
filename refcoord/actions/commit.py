"""Committing exactly one session's lines (spec L12)."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from refcoord.actions.commit_builder import (
    SESSION_TRAILER,
    Author,
    Built,
    CommitBuilder,
    Entries,
    commit_lock,
    entries_of,
    require_settled,
)
from refcoord.clone.context import Context
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.hints import Hints
from refcoord.core.model import Target, Verdict
from refcoord.core.text import file_list, is_opaque
from refcoord.git import commits, history
from refcoord.git.blobs import read_entries, tree_entries
from refcoord.git.branches import Branch, branch_to_extend
from refcoord.git.index import set_entries
from refcoord.git.run import Git
from refcoord.guards import foreign_commits
from refcoord.guards.commit import conflict_news, guard_claims
from refcoord.guards.foreign_lines import in_the_way, staged_owners
from refcoord.lines import diff, messages
from refcoord.lines.answers import Answer, whole_share
from refcoord.lines.discard import withdraw
from refcoord.lines.owners import UNOWNED, sessions_in
from refcoord.lines.ownership import examine
from refcoord.lines.share import (
    Share,
    index_after_commit,
    require_changes,
    select,
    share_in,
    store,
    store_share,
)
from refcoord.lines.weave import clashes

_TRIES = 10


@dataclass
class Request:
    # Empty to keep an amended commit's.
    message: str
    targets: list[Target] = field(default_factory=list)
    branch: str = ""
    answer: Answer | None = None
    amend: bool = False
    # Everyone's changes, and not only the actor's.
    everything: bool = False


@dataclass
class Committed:
    commit: str
    branch: str
    paths: list[str]
    notes: list[str]


def commit_changes(context: Context, request: Request) -> Committed:
    """Make the commit, starting again whenever another commit lands first."""
    clone = context.clone
    trailers = [f"{SESSION_TRAILER}: {context.actor.session}"]
    with commit_lock(clone):
        require_settled(clone)
        amended = _commit_to_amend(context) if request.amend else None
        for _ in range(_TRIES):
            require_settled(clone)
            builder = _builder_for(context.at(time.time()), request)
            if amended is None:
                built = builder.build(request.message, trailers)
            elif builder.head == amended.commit:
                author = Author(amended.author_name, amended.author_email, amended.author_date)
                message = request.message or amended.message
                built = builder.build(message, trailers, parents=amended.parents, author=author)
            else:
                raise RefcoordError(
                    "another commit landed first, so nothing was amended. To see it: git log -2"
                )
            if built and builder.land(built):
                paths = sorted(built.entries)
                notes = built.notes
                if builder.branch_name == clone.branch:
                    notes += conflict_news(context, paths)
                return Committed(built.commit, builder.branch_name, paths, notes)
    raise RefcoordError("other commits kept landing first, and nothing was committed. Try again.")


def _commit_to_amend(context: Context) -> commits.StoredCommit:
    """Read HEAD's commit, stopping once if it is another session's."""
    clone = context.clone
    if not (head := clone.git.resolve("HEAD")):
        raise RefcoordError("there is no commit to amend yet. Commit without --amend.")
    makers = foreign_commits.makers(clone, clone.git, ["-1", head])
    if refusal := foreign_commits.stop_once(context, "rewrite", makers):
        raise RefusedError(refusal)
    return commits.read_commit(clone.git, head)


def _builder_for(context: Context, request: Request) -> CommitBuilder:
    clone = context.clone
    if request.everything:
        return EverythingCommit(context, request)
    branch = None
    if request.branch not in ("", clone.branch):
        branch = branch_to_extend(clone.git, request.branch, clone.default_branch().tip)
    return ShareCommit(context, branch, request)


class _RequestedCommit(CommitBuilder):
    def _guard(self, draft: Git, paths: set[str], message: str) -> Verdict:
        # The message is the caller's own text, so a trailer in it must not open an inbox file.
        change = history.Change(paths=paths)
        return guard_claims(self.context, draft, change, self.branch_name, by_path=True)


class EverythingCommit(_RequestedCommit):
    """Commits the files under the targets as they are, whoever changed them."""

    def __init__(self, context: Context, request: Request) -> None:
        super().__init__(context, None)
        self._may_be_empty = request.amend
        self._files = {p: f for p, f in select(context, request.targets).items() if f.owners}

    def land(self, built: Built) -> bool:
        if not super().land(built):
            return False
        context = self.context
        for session in self.clone.sessions.own():
            paths = [p for p, f in self._files.items() if session.session in sessions_in(f.owners)]
            if paths and not session.ended and session.session not in context.actor.names:
                text = (
                    f"Session {context.actor.session} has committed everything as "
                    f"{built.commit[:10]}, with your changes to {file_list(paths)}."
                )
                self.clone.sessions.notify(session.session, text, context.now)
        return True

    def _stage(self, draft: Git) -> Entries:
        _stage_whole(draft, self._files)
        entries = entries_of(draft, sorted(history.differing(draft, history.INDEX)))
        if not (entries or self._may_be_empty):
            raise RefcoordError("there are no changes to commit.")
        return entries

    def _accept_from_hooks(self, draft: Git, staged: Entries) -> Entries:
        return staged


class ShareCommit(_RequestedCommit):
    """Commits the actor's changes under the targets, and leaves everyone else's."""

    def __init__(self, context: Context, branch: Branch | None, request: Request) -> None:
        super().__init__(context, branch)
        self._share = whole_share(context, request.targets, request.answer)
        if not request.amend:
            require_changes(self._share, context.hints)

    def _stage(self, draft: Git) -> Entries:
        entries = store_share(self.clone.git, self._share)
        set_entries(draft, entries)
        return entries

    def _run_hooks(self, draft: Git, message: str, trailers: list[str]) -> bytes:
        """Run the user's hooks, and see to it that their fixes reach the working files.

        A fix that lies close to others' lines is undone, and would be at every try. With the
        files staged whole, nothing in them is set aside.
        """
        try:
            return super()._run_hooks(draft, message, trailers)
        except commits.HookError as error:
            if not error.has_undone_its_fixes:
                raise
        _stage_whole(draft, self._share.parts)
        with suppress(commits.HookError):
            super()._run_hooks(draft, message, trailers)
        raise RefcoordError(
            "the pre-commit hook's fixes lay beside others' lines, so it ran again on the whole "
            "files. Nothing was committed. Fix anything else that it reports, and commit again."
        )

    def _accept_from_hooks(self, draft: Git, staged: Entries) -> Entries:
        """Take what hooks formatted or generated, but nobody else's lines.

        From a shared file that a hook has staged whole, the share is taken afresh.
        """
        context = self.context.at(time.time())
        paths = list(staged)
        files = examine(self.clone, context.now, paths)
        owners = staged_owners(draft, files, paths)
        was_dirty = {path for path, file in self._share.files.items() if UNOWNED in file.owners}
        found = [o for o in in_the_way(context, owners) if o.owner or o.path in was_dirty]
        shared = {o.path for o in found if o.path in self._share.parts}
        afresh = share_in({p: f for p, f in files.items() if p in shared}, self._share.names)
        if found := [o for o in found if not _is_same_work(self._share, afresh, o.path)]:
            lines = [
                "a commit hook staged changes that are not this session's, "
                "so nothing was committed:",
                *messages.whose(found, context.now),
                messages.work_apart(Hints(), context.actor.session),
            ]
            raise RefusedError("\n".join(lines))
        self._share.parts |= afresh.parts
        return staged | store_share(self.clone.git, afresh)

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


def _stage_whole(draft: Git, paths: Iterable[str]) -> None:
    names = os.fsencode("".join(f"{path.removesuffix('/')}\0" for path in paths))
    draft.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names)


def _is_same_work(before: Share, after: Share, path: str) -> bool:
    """Whether a file's share is still all there: none of its lines has come to be in dispute."""
    part = after.parts.get(path)
    return part is not None and len(clashes(part.ownership.weave, after.names)) <= len(
        clashes(before.parts[path].ownership.weave, before.names)
    )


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
