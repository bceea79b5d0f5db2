"""Giving a session a worktree and branch of its own (spec L14)."""

import os
import shutil
import time
from dataclasses import dataclass

from refcoord.actions.claim import Grant, claim, make_request
from refcoord.actions.commit_builder import commit_lock, require_settled
from refcoord.claims.edits import review
from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.clone.sessions import touch_session
from refcoord.core.errors import RefcoordError, RefusedError, RemoteError, UsageError
from refcoord.core.model import NAMED, PERSON, TERMINAL, Actor, Attribution, Caller, Claim, Target
from refcoord.core.overlap import overlap
from refcoord.core.paths import covers
from refcoord.core.text import file_list, plain, session_name, shell_word
from refcoord.git import commits
from refcoord.git.blobs import is_large, read_entries, tree_entries
from refcoord.git.branches import FETCH_OBJECTS, require_branch_name
from refcoord.git.config import GitConfig
from refcoord.git.run import Git
from refcoord.git.transport import NetworkOptions, Transport
from refcoord.git.worktree import Worktree, find_worktree
from refcoord.lines import diff
from refcoord.lines.discard import withdraw
from refcoord.lines.journal import FileJournal
from refcoord.lines.owners import uncertain
from refcoord.lines.ownership import examine
from refcoord.lines.reader import converter_for
from refcoord.lines.record import record_own_write
from refcoord.lines.share import Share, require_separable, share_of
from refcoord.lines.weave import committed_text


@dataclass
class Opened:
    root: str
    session: str
    carried: list[str]
    grant: Grant | None
    notes: list[str]


@dataclass
class Start:
    """Where the worktree's branch stands, or will."""

    commit: str
    is_local: bool = False
    # The remote that has the branch, if this clone has not.
    remote: str = ""
    note: str = ""


@dataclass
class Carried:
    """A file as it will be in the worktree."""

    lines: list[str]
    mode: str


def open_worktree(
    context: Context, name: str, targets: list[Target], network: NetworkOptions
) -> Opened:
    """Check a new or existing branch out in a worktree, and move the actor's changes there.

    The worktree is a named session. It holds the claims and the lines for all who work there.
    """
    clone = context.clone
    actor = context.actor
    git = clone.git
    session = session_name(name)
    require_branch_name(git, name)
    require_settled(clone)
    root = f"{clone.tree.root}-{session}"
    _require_not_checked_out(git, name)
    if os.path.lexists(root):
        raise RefcoordError(f"the folder {plain(root)} exists. Move it, or choose another name.")
    # An earlier worktree of this branch may have left its claims.
    is_taken = any(
        (held.session_kind, held.branch) != (NAMED, name)
        for held in clone.claims.of_session(session)
    )
    if session == TERMINAL or (session != actor.session and is_taken):
        raise UsageError(f"a session is already called {session}. Choose another name.")
    remote_start = None if git.resolve(f"refs/heads/{name}") else _on_remote(git, name, network)
    with commit_lock(clone):
        start = remote_start if remote_start and remote_start.commit else _here(git, name)
        share = Share(names=actor.names, parts={}, files={})
        if targets or actor.kind != PERSON:
            share = share_of(context, targets)
            require_separable(context, share, targets)
        carried = _carry(context, share, name, start.commit)
        if not start.is_local:
            git.raw("branch", "--no-track", name, start.commit)
        try:
            if start.remote:
                git.raw("config", f"branch.{name}.remote", start.remote)
                git.raw("config", f"branch.{name}.merge", f"refs/heads/{name}")
            commits.add_worktree(git, name, root)
            there = Clone(_dedicate(root, session))
            _write(clone, there, session, carried)
            grant = _claim_for(there, actor, session, targets, list(share.parts), network)
        except BaseException:
            git.succeeds("worktree", "remove", "--force", root)  # making it may be what failed
            if not start.is_local:
                git.succeeds("branch", "-D", name)
            raise
        examine(there, time.time(), list(share.parts))
        notes = withdraw(context.at(time.time()), share)
    review(clone)
    if remote_start and remote_start.note:
        notes.append(remote_start.note)
    if left := [p for p, file in share.files.items() if uncertain(actor.session) in file.owners]:
        notes.append(
            "Changes that only happened while a command of this session ran were not moved: "
            + file_list(left)
        )
    return Opened(root, session, list(share.parts), grant, notes)


def _require_not_checked_out(git: Git, name: str) -> None:
    place = ""
    for field in git.fields("worktree", "list", "--porcelain", "-z"):
        if field.startswith("worktree "):
            place = field.removeprefix("worktree ")
        elif field == f"branch refs/heads/{name}":
            way_on = (
                "Work there, or choose another name."
                if os.path.isdir(place)
                else "That folder is gone. To forget it: git worktree prune"
            )
            raise RefcoordError(
                f"{shell_word(name)} is already checked out in {shell_word(place)}. {way_on}"
            )


def _here(git: Git, name: str) -> Start:
    if tip := git.resolve(f"refs/heads/{name}"):
        return Start(tip, is_local=True)
    if head := git.resolve("HEAD"):
        return Start(head)
    raise RefcoordError("there is no commit to start from. Make a first one.")


def _on_remote(git: Git, name: str, network: NetworkOptions) -> Start | None:
    """Fetch the remote's branch of this name. Its `commit` is "" if there is none."""
    config = GitConfig(git)
    if not (remote := config.code_remote()):
        return None
    transport = Transport(git.folder, config, network)
    ref = f"refs/heads/{name}"
    tracking = f"refs/remotes/{remote}/{name}"
    note = ""
    try:
        if os.fsencode(ref) not in transport.output("ls-remote", remote, ref).split():
            return None
        transport.output(*FETCH_OBJECTS, remote, f"+{ref}:{tracking}")
    except RemoteError as error:
        note = f"Could not ask {remote} for the branch, so the last fetch counts: {error}"
    return Start(git.resolve(tracking) or "", remote=remote, note=note)


def _carry(context: Context, share: Share, name: str, commit: str) -> dict[str, Carried]:
    """Apply a share to a commit's files, and return those that differ. Refuses on a conflict."""
    git = context.clone.git
    entries = tree_entries(git, commit, list(share.parts))
    texts = read_entries(git, entries)
    carried = {}
    conflicts = []
    for path, part in share.parts.items():
        base = committed_text(part.ownership.weave)
        entry = entries.get(path)
        text = texts.get(path, [])
        lines = diff.merge(base, text, part.lines)
        # Of two new files of one name, the merge keeps the longer, which must be the session's.
        if lines is None or (not base and lines != part.lines):
            conflicts.append(path)
            continue
        keeps_mode = part.file.committed and part.file.committed.mode == part.mode
        mode = entry.mode if entry and keeps_mode else part.mode
        if lines != text or (entry and mode != entry.mode):
            carried[path] = Carried(lines, mode)
    if conflicts:
        others = [path for path in share.parts if path not in conflicts]
        apart = context.hints.command(f"worktree {shell_word(name)}", *others)
        raise RefusedError(
            f"nothing was changed, because {shell_word(name)} has other changes to the same lines "
            f"of {file_list(conflicts)}. Commit this session's first, or choose a new branch."
            + (f" To move and claim only the other files: {apart}" if others else "")
        )
    return carried


def _dedicate(root: str, session: str) -> Worktree:
    tree = find_worktree(os.path.realpath(root))
    assert tree
    tree.dedicate_to(session)
    return tree


def _claim_for(
    there: Clone,
    actor: Actor,
    session: str,
    named: list[Target],
    paths: list[str],
    network: NetworkOptions,
) -> Grant | None:
    """Claim what was named, and move the actor's claims on that or on the carried `paths`."""
    holder = touch_session(there, Caller(name=session), time.time())
    holding = Context(clone=there, actor=holder, now=time.time(), folder=there.tree.root)
    moving = [
        held
        for held in there.claims.of_session(actor.session)
        if any(overlap(held.target, target) for target in named)
        or any(covers(held.target, path) for path in paths)
    ]
    if actor.kind == PERSON:
        moving = [held for held in moving if held.target in named]
    if not (targets := named or [held.target for held in moving]):
        return None
    before = [Claim(**vars(held)) for held in moving]
    for held in moving:
        held.session = holder.session
        held.session_kind = holder.kind
        held.tree = there.tree.name
        held.branch = there.branch
    there.claims.put(moving)
    try:
        request = make_request(holding, targets, f"worktree {there.branch}", None)
        return claim(holding, request, network)
    except RefcoordError:
        there.claims.put(before)
        raise


def _write(clone: Clone, there: Clone, session: str, carried: dict[str, Carried]) -> None:
    converter = converter_for(there, list(carried))
    for path, file in carried.items():
        location = there.tree.absolute(path)
        if is_large(file.lines):
            os.makedirs(os.path.dirname(location), exist_ok=True)
            shutil.copy(clone.tree.absolute(path), location)
        else:
            converter.write(path, file.lines, file.mode, there.tree.root)
        record_own_write(FileJournal(there.tree, path), Attribution(authors=(session,)))
