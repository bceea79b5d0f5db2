"""A session's share of the uncommitted changes: finding it and storing it."""

import os
from collections.abc import Container

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.errors import RefcoordError, RefusedError, UsageError
from refcoord.core.hints import Hints
from refcoord.core.model import PERSON, Struct, Target
from refcoord.core.paths import GLOB, covers
from refcoord.git.blobs import (
    Entry,
    index_entries,
    is_large,
    is_link,
    read_entries,
    to_bytes,
)
from refcoord.git.index import draft_index, set_entries, start_from
from refcoord.git.run import Git
from refcoord.git.snapshots import FILE_MODE, LINK_MODE
from refcoord.lines import messages
from refcoord.lines.after_command import catch_up
from refcoord.lines.obstacles import obstacles
from refcoord.lines.owners import Owners, belongs_to, joint
from refcoord.lines.ownership import examine
from refcoord.lines.reader import File
from refcoord.lines.rebase import staged_with
from refcoord.lines.replay import FileOwnership
from refcoord.lines.weave import Line, clashes, committed_text, only


class Part(Struct):
    """One file of a share."""

    file: File
    ownership: FileOwnership
    # The file with only the session's changes.
    lines: list[str]
    mode: str


class Share(Struct):
    names: frozenset[str]
    parts: dict[str, Part]
    # Every file that was looked at.
    files: dict[str, File]


def select(context: Context, targets: list[Target], *, every_line: bool = False) -> dict[str, File]:
    """The changed files under these targets, or all."""
    catch_up(context)
    files = examine(context.clone, context.now)
    chosen = [
        path for path in files if not targets or any(_holds(context, t, path) for t in targets)
    ]
    if every_line and any(files[path].ownership is None for path in chosen):
        return examine(context.clone, context.now, chosen, every_line=True)
    return {path: files[path] for path in chosen}


def named_files(context: Context, targets: list[Target], paths: list[str]) -> list[str]:
    """Those of the paths that a target names by itself. A folder or a glob names no file."""
    return [
        path
        for path in paths
        if any(
            t.kind != GLOB and t.text.count("/") == path.count("/") and _holds(context, t, path)
            for t in targets
        )
    ]


def share_of(context: Context, targets: list[Target]) -> Share:
    """The actor's changes under these targets, or all. A person's are what no session made."""
    actor = context.actor
    return share_in(select(context, targets, every_line=actor.kind == PERSON), actor.names)


def share_in(files: dict[str, File], names: frozenset[str]) -> Share:
    share = Share(names=names, parts={}, files=files)
    for path, file in files.items():
        if ownership := file.ownership:
            lines = only(ownership.weave, names)
            mode = _mode(file, ownership, names)
            if lines != committed_text(ownership.weave) or belongs_to(ownership.mode_owners, names):
                share.parts[path] = Part(file=file, ownership=ownership, lines=lines, mode=mode)
    return share


def require_separable(
    context: Context,
    share: Share,
    targets: list[Target],
    asked_about: Container[tuple[str, Owners]] = (),
) -> None:
    """Refuse unless the share can be told apart from everyone else's changes.

    `asked_about` holds the files and owners of the lines that a question settles instead.
    """
    running = context.clone.edits.open_here(context.clone.tree.name)
    if not targets and any(
        edit.session == context.actor.session and edit.subagent for edit in running
    ):
        raise UsageError(
            "this session's subagents are still at work, so name the paths. "
            f"To see them: {context.hints.command('status')}"
        )
    found: dict[str, list[tuple[int, Line]]] = {}
    for path, file in share.files.items():
        for number, line in clashes(file.ownership.weave, share.names) if file.ownership else ():
            if (path, line[2]) not in asked_about:
                found.setdefault(path, []).append((number, line))
    if found:
        owners = {path: joint(*(line[2] for _, line in lines)) for path, lines in found.items()}
        sessions = {session.session: session for session in context.clone.sessions.own()}
        needs_force = any(
            o.needs_force for o in obstacles(owners, context.actor.names, sessions, context.now)
        )
        raise RefusedError(messages.clash(found, context.hints, needs_force=needs_force))


def store(git: Git, path: str, lines: list[str], mode: str) -> Entry | None:
    """Put a file's text among git's objects. None stands for no file."""
    if not lines:
        return None
    if is_large(lines):  # it has one owner, so the working file is the text
        return Entry(mode=mode, blob=git.text("hash-object", "-w", "--", path))
    blob = git.text("hash-object", "-w", "--stdin", "--no-filters", stdin=to_bytes(lines))
    return Entry(mode=mode, blob=blob)


def store_share(git: Git, share: Share) -> dict[str, Entry | None]:
    return {path: _store_part(git, path, part) for path, part in share.parts.items()}


def patch_of(clone: Clone, share: Share) -> str:
    if not share.parts:
        return ""
    with draft_index(clone.tree) as draft:
        start_from(draft, clone.git.resolve("HEAD"))
        set_entries(draft, store_share(draft, share))
        options = (
            "--no-color",
            "--no-ext-diff",
            "--no-relative",
            "--src-prefix=a/",
            "--dst-prefix=b/",
        )
        return draft.raw("diff", "--cached", *options).decode(errors="surrogateescape")


def index_after_commit(
    git: Git, share: Share, committed: dict[str, Entry | None]
) -> dict[str, Entry | None]:
    """What the index must hold once these entries are committed, so that others' staging stays."""
    entries = index_entries(git, list(share.parts))
    staged = {p: e for p, e in entries.items() if e != share.parts[p].file.committed}
    texts = read_entries(git, staged)
    result = dict(committed)
    for path, entry in staged.items():
        part = share.parts[path]
        if is_large(texts[path]) or (texts[path] == [""] and not part.file.committed):
            continue  # one owner's, or only marked with `git add -N`
        lines = staged_with(part.ownership.weave, texts[path], share.names)
        mode = part.mode if belongs_to(part.ownership.mode_owners, share.names) else entry.mode
        if (lines, mode) != (part.lines, part.mode):
            result[path] = store(git, path, lines, mode)
    return result


def require_changes(share: Share, hints: Hints) -> None:
    if not share.parts:
        raise RefcoordError(
            f"this session has no changes to commit. To see all: {hints.command('status')}"
        )


def _holds(context: Context, target: Target, path: str) -> bool:
    """Whether a path is under a target, as this file system tells names apart.

    Claims ignore case everywhere, but `Notes.md` and `notes.md` may be two files here.
    """
    if not covers(target, path):
        return False
    start = "/".join(path.split("/")[: target.text.count("/") + 1])
    if target.kind == GLOB or start == target.text:
        return True
    try:
        return os.path.samestat(
            *(os.lstat(context.clone.tree.absolute(name)) for name in (start, target.text))
        )
    except OSError:
        return False


def _store_part(git: Git, path: str, part: Part) -> Entry | None:
    if part.file.committed and part.lines == committed_text(part.ownership.weave):
        return Entry(mode=part.mode, blob=part.file.committed.blob)  # only its mode has changed
    return store(git, path, part.lines, part.mode)


def _mode(file: File, ownership: FileOwnership, names: frozenset[str]) -> str:
    if is_link(only(ownership.weave, names)):
        return LINK_MODE
    if (
        file.committed
        and file.committed.mode != LINK_MODE
        and not belongs_to(ownership.mode_owners, names)
    ):
        return file.committed.mode
    return file.mode if file.mode not in ("", LINK_MODE) else FILE_MODE
