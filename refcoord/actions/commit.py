"""Committing exactly one session's lines (spec L12)."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.hints import Hints
from refcoord.core.model import Target
from refcoord.core.text import file_list, is_opaque
from refcoord.git import commits as committing
from refcoord.git import history
from refcoord.git.blobs import Entry, index_entries, read_entries, tree_entries
from refcoord.git.branches import Branch, branch_to_extend
from refcoord.git.index import draft_index, index_file, land, set_entries, start_from
from refcoord.git.run import Git
from refcoord.guards import commit as commit_guard
from refcoord.guards.commit import after_commit
from refcoord.guards.foreign_lines import in_the_way, staged_owners
from refcoord.lines import diff as diffs
from refcoord.lines import messages as line_messages
from refcoord.lines import share as shares
from refcoord.lines.owners import UNOWNED
from refcoord.lines.ownership import examine
from refcoord.lines.share import Share, withdraw
from refcoord.system.files import stamp
from refcoord.system.locks import FileLock

SESSION_TRAILER = "Refcoord-Session"

_TRIES = 10
_TURN_SECONDS = 600

Entries = dict[str, Entry | None]


@dataclass
class Committed:
    commit: str
    branch: str
    paths: list[str]
    notes: list[str]


def commit_lock(clone: Clone) -> FileLock:
    """Hooks that set files aside must not run for two commits at once."""
    return FileLock(clone.tree.state_path("commit.lock"), _TURN_SECONDS)


def require_settled(clone: Clone) -> None:
    if clone.tree.may_have_conflicts():
        raise RefcoordError(
            "a merge, rebase or cherry-pick is under way. Finish it with git first."
        )


def commit_own(
    context: Context, message: str, targets: list[Target], branch_name: str
) -> Committed:
    """Nothing that the user can see changes until the commit exists."""
    clone = context.clone
    with commit_lock(clone):
        for _ in range(_TRIES):
            require_settled(clone)
            elsewhere = branch_name not in ("", clone.branch)
            branch = (
                branch_to_extend(clone.git, branch_name, clone.default_branch().tip)
                if elsewhere
                else None
            )
            if done := _attempt(context, message, targets, branch):
                return done
    raise RefcoordError("other commits kept landing first, and nothing was committed. Try again.")


def _attempt(
    context: Context, message: str, targets: list[Target], branch: Branch | None
) -> Committed | None:
    """None if another commit landed in the meantime."""
    clone = context.clone
    head, now = clone.git.resolve("HEAD"), time.time()
    share = shares.share_of(context.at(now), targets)
    shares.require_separable(context.at(now), share, targets)
    shares.require_changes(share, context.hints)
    entries = shares.stored(clone.git, share)
    name = branch.name if branch else clone.branch
    with draft_index(clone.tree) as draft:
        start_from(draft, head)
        set_entries(draft, entries)
        change = history.Change(paths=set(entries))
        verdict = commit_guard.guard_claims(context.at(now), draft, change, name, by_path=True)
        if verdict.refusal:
            raise RefusedError(verdict.refusal)
        trailers = [f"{SESSION_TRAILER}: {context.actor.session}"]
        tree = draft.text("write-tree")
        text = run_hooks(clone, draft, message, trailers)
        if clone.git.resolve("HEAD") != head:
            return None
        if (hooked := draft.text("write-tree")) != tree:
            entries, tree = _as_hooks_left_it(context, draft, share), hooked
        if branch:
            start_from(draft, branch.base)
            set_entries(draft, _transplanted(clone.git, entries, head, branch))
            tree = draft.text("write-tree")
        commit = committing.make_commit(draft, tree, branch.base if branch else head, text)
    done = Committed(
        commit, name, sorted(entries), verdict.notes + shares.uncertain_notes(share, context.hints)
    )
    if branch:
        if not committing.move_ref(clone.git, branch.ref, commit, branch.tip, text):
            return None
        clone.edits.move_to_branch(context.actor.session, clone.tree.name, list(share.parts), name)
        done.notes += withdraw(context.at(time.time()), share)
    elif land_on_head(clone, commit, head, text, lambda git: shares.restaged(git, share, entries)):
        committing.run_hook(clone.git, "post-commit", may_fail=True)
    else:
        return None
    after_commit(context.at(time.time()), commit)
    return done


def run_hooks(clone: Clone, draft: Git, message: str, trailers: list[str]) -> bytes:
    """The user's hooks, on the draft. Returns the message as they leave it."""
    clone.state.commit_began = time.time()
    try:
        committing.run_hook(draft, "pre-commit")
    finally:
        clone.state.commit_began = 0
    return committing.final_message(draft, clone.tree.git_dir, message, trailers)


def land_on_head(
    clone: Clone, commit: str, head: str | None, message: bytes, restage: Callable[[Git], Entries]
) -> bool:
    """False if HEAD has moved. `restage` says what the index must then hold."""
    for _ in range(_TRIES):
        index_was = stamp(index_file(clone.tree))
        with draft_index(clone.tree) as draft:
            set_entries(draft, restage(draft))
            if land(
                clone.tree,
                draft,
                index_was,
                lambda: committing.move_ref(clone.git, "HEAD", commit, head, message),
            ):
                return True
        if clone.git.resolve("HEAD") != head:
            break
    return False


def _as_hooks_left_it(context: Context, draft: Git, share: Share) -> Entries:
    """A hook may format or generate files, but one that stages a whole file can sweep."""
    now, paths = time.time(), sorted(history.differing(draft, history.INDEX))
    owners = staged_owners(draft, examine(context.clone, now, paths), paths)
    was_dirty = {path for path, file in share.files.items() if UNOWNED in file.owners}
    found = [o for o in in_the_way(context.at(now), owners) if o.owner or o.path in was_dirty]
    if found:
        lines = [
            "a commit hook staged changes that are not this session's, so nothing was committed:"
        ]
        apart = line_messages.work_apart(Hints(), context.actor.session)
        raise RefusedError("\n".join([*lines, *line_messages.whose(found, now), apart]))
    staged = index_entries(draft, paths)
    return {path: staged.get(path) for path in paths}


def _transplanted(git: Git, entries: Entries, head: str | None, branch: Branch) -> Entries:
    """The same changes, made to the branch's version of each file."""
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
        merged = diffs.merge(*(side.get(path, []) for side in texts))
        if not merged or path not in own or is_opaque(merged):
            raise RefusedError(
                f"the changes to {file_list([path])} build on commits that "
                f"{branch.name} would lack. Commit them here, without --branch."
            )
        result[path] = shares.store(git, path, merged, own[path].mode)
    return result
