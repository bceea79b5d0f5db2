"""A session's share of the uncommitted changes: finding it, storing it, and taking it out."""

from refcoord.errors import RefcoordError, RefusedError, UsageError
from refcoord.ops.tree.noticing import catch_up
from refcoord.ops.tree.ownership import File, examine
from refcoord.rules.lines import tree_messages
from refcoord.rules.lines.obstacles import obstacles
from refcoord.rules.lines.owners import belongs_to, joint, uncertain
from refcoord.rules.lines.rebasing import staged_with
from refcoord.rules.lines.sheets import Sheet
from refcoord.rules.lines.weave import clashes, committed_text, only
from refcoord.rules.messages import Shell
from refcoord.rules.model import PERSON, Actor, Struct, Target
from refcoord.rules.paths import covers
from refcoord.storage.clone import Clone
from refcoord.storage.repository.contents import (
    Entry,
    index_entries,
    is_large,
    is_link,
    read_entries,
    to_bytes,
)
from refcoord.storage.repository.git import Git
from refcoord.storage.repository.staging import draft_index, set_entries, start_from
from refcoord.storage.state.snapshots import FILE_MODE, LINK_MODE


class Part(Struct):
    """One file of a share."""

    file: File
    sheet: Sheet
    # The file with only the session's changes.
    lines: list[str]
    mode: str


class Share(Struct):
    names: frozenset[str]
    parts: dict[str, Part]
    # Every file that was looked at.
    files: dict[str, File]


def select(
    clone: Clone, actor: Actor, targets: list[Target], now: float, *, every_line: bool = False
) -> dict[str, File]:
    """The changed files under these targets, or all."""
    catch_up(clone, actor, now)
    files = examine(clone, now)
    chosen = [path for path in files if not targets or any(covers(t, path) for t in targets)]
    if every_line and any(files[path].sheet is None for path in chosen):
        return examine(clone, now, chosen, every_line=True)
    return {path: files[path] for path in chosen}


def share_of(clone: Clone, actor: Actor, targets: list[Target], now: float) -> Share:
    """A person's share is what no session made."""
    files = select(clone, actor, targets, now, every_line=actor.kind == PERSON)
    share = Share(names=actor.names, parts={}, files=files)
    for path, file in files.items():
        if sheet := file.sheet:
            lines, mode = only(sheet.weave, actor.names), _mode(file, sheet, actor.names)
            if lines != committed_text(sheet.weave) or belongs_to(sheet.mode_owners, actor.names):
                share.parts[path] = Part(file=file, sheet=sheet, lines=lines, mode=mode)
    return share


def require_separable(
    clone: Clone, actor: Actor, share: Share, targets: list[Target], shell: Shell, now: float
) -> None:
    """Raises unless the share can be told apart from everyone else's changes."""
    running = clone.edits.open_here(clone.tree.name)
    if not targets and any(edit.session == actor.session and edit.subagent for edit in running):
        raise UsageError(
            "this session's subagents are still at work, so name the paths. "
            f"To see them: {shell.command('status')}"
        )
    found = {
        p: lines
        for p, f in share.files.items()
        if f.sheet and (lines := clashes(f.sheet.weave, actor.names))
    }
    if found:
        owners = {path: joint(*(line[2] for _, line in lines)) for path, lines in found.items()}
        sessions = {session.session: session for session in clone.sessions.own()}
        needs_force = any(o.is_firm for o in obstacles(owners, actor.names, sessions, now))
        raise RefusedError(tree_messages.clash(found, shell, needs_force=needs_force))


def uncertain_notes(share: Share, shell: Shell) -> list[str]:
    """A doubtful change goes along only if it lies on one of the session's own lines."""
    doubts = set(map(uncertain, share.names))
    included, left = [], []
    for path, file in share.files.items():
        found = (
            {o for _, _, o in file.sheet.weave} | {file.sheet.mode_owners} if file.sheet else set()
        )
        touched = [
            belongs_to(owners, share.names) for owners in found if doubts.intersection(owners)
        ]
        included += [path] * any(touched)
        left += [path] * (not all(touched))
    notes = [tree_messages.uncertain_included(included)] * bool(included)
    return notes + [tree_messages.uncertain_left(left, shell)] * bool(left)


def store(git: Git, path: str, lines: list[str], mode: str) -> Entry | None:
    """Put a file's text among git's objects. None stands for no file."""
    if not lines:
        return None
    if is_large(lines):  # it has one owner, so the working file is the text
        return Entry(mode=mode, blob=git.text("hash-object", "-w", "--", path))
    blob = git.text("hash-object", "-w", "--stdin", "--no-filters", stdin=to_bytes(lines))
    return Entry(mode=mode, blob=blob)


def stored(git: Git, share: Share) -> dict[str, Entry | None]:
    return {path: _stored(git, path, part) for path, part in share.parts.items()}


def patch_of(clone: Clone, share: Share) -> str:
    if not share.parts:
        return ""
    with draft_index(clone.tree) as draft:
        start_from(draft, clone.git.maybe("rev-parse", "-q", "--verify", "HEAD"))
        set_entries(draft, stored(draft, share))
        options = (
            "--no-color",
            "--no-ext-diff",
            "--no-relative",
            "--src-prefix=a/",
            "--dst-prefix=b/",
        )
        return draft.raw("diff", "--cached", *options).decode(errors="surrogateescape")


def restaged(git: Git, share: Share, committed: dict[str, Entry | None]) -> dict[str, Entry | None]:
    """What the index must hold once these entries are committed, so that others' staging stays."""
    entries = index_entries(git, list(share.parts))
    staged = {p: e for p, e in entries.items() if e != share.parts[p].file.committed}
    texts, result = read_entries(git, staged), dict(committed)
    for path, entry in staged.items():
        part = share.parts[path]
        if is_large(texts[path]) or (texts[path] == [""] and not part.file.committed):
            continue  # one owner's, or only marked with `git add -N`
        lines = staged_with(part.sheet.weave, texts[path], share.names)
        mode = part.mode if belongs_to(part.sheet.mode_owners, share.names) else entry.mode
        if (lines, mode) != (part.lines, part.mode):
            result[path] = store(git, path, lines, mode)
    return result


def require_changes(share: Share, shell: Shell) -> None:
    if not share.parts:
        lines = [f"this session has no changes to commit. To see all: {shell.command('status')}"]
        raise RefcoordError("\n".join(lines + uncertain_notes(share, shell)))


def _stored(git: Git, path: str, part: Part) -> Entry | None:
    if part.file.committed and part.lines == committed_text(part.sheet.weave):
        return Entry(mode=part.mode, blob=part.file.committed.blob)  # only its mode has changed
    return store(git, path, part.lines, part.mode)


def _mode(file: File, sheet: Sheet, names: frozenset[str]) -> str:
    if is_link(only(sheet.weave, names)):
        return LINK_MODE
    if (
        file.committed
        and file.committed.mode != LINK_MODE
        and not belongs_to(sheet.mode_owners, names)
    ):
        return file.committed.mode
    return file.mode if file.mode not in ("", LINK_MODE) else FILE_MODE
