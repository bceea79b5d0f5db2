"""Taking one session's changes out of the working tree and the index, and leaving the others'."""

import time
from dataclasses import dataclass

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core import limits
from refcoord.core.errors import RefusedError
from refcoord.core.model import PERSON, Actor, Attribution, Target
from refcoord.core.text import file_list, quoted, shell_word
from refcoord.git.blobs import Converter, Entry, index_entries, is_large, read_entries
from refcoord.git.index import draft_index, set_entries
from refcoord.git.run import Git
from refcoord.git.snapshots import LINK_MODE
from refcoord.lines import diff, messages
from refcoord.lines.journal import FileJournal
from refcoord.lines.obstacles import may_return, subagent_obstacles
from refcoord.lines.owners import belongs_to
from refcoord.lines.ownership import examine
from refcoord.lines.reader import File, converter_for
from refcoord.lines.reassign import changing_owners, close_edits, files_of
from refcoord.lines.rebase import staged_with
from refcoord.lines.record import record_own_write, tool_call
from refcoord.lines.replay import FileOwnership
from refcoord.lines.share import Share, store
from refcoord.lines.weave import ADDED, KEPT, Weave, committed_text, only, without, working_text
from refcoord.system.files import file_version, is_folder


@dataclass
class Discarded:
    files: list[str]
    # Why each of these files still has changes of the session's.
    kept: dict[str, str]


def withdraw(context: Context, share: Share) -> list[str]:
    """Take out a share that is now somewhere else, and return notes on what stays."""
    # Hooks and other sessions may have rewritten the files since the share was taken.
    files = examine(context.clone, context.now, list(share.parts))
    intact = [
        file
        for path, file in files.items()
        if file.ownership and only(file.ownership.weave, share.names) == share.parts[path].lines
    ]
    taken, staged = _take_out(context.clone, intact, share.names, tool_call(context.actor))
    if kept := [path for path in files if path not in taken or path in staged]:
        return [f"These also stay changed in this working tree: {file_list(kept)}"]
    return []


def discard(
    context: Context, name: str, targets: list[Target], forced_because: str | None
) -> Discarded:
    """Drop the changes that are surely this session's alone, so that `rescue` has them."""
    clone = context.clone
    actor = context.actor
    names = frozenset([name])
    files = files_of(context, name, targets)
    session = clone.sessions.named(name)
    is_anothers = name not in actor.names
    if actor.kind != PERSON and forced_because is None:
        words = f"discard {shell_word(name)} --force -m 'the reason'"
        command = context.hints.command(words, *(files if targets else ()))
        if is_anothers and may_return(session):
            raise RefusedError(messages.not_ended(name, session, list(files), command, context.now))
        if name == actor.session:
            _require_no_sibling(context, files)

    own = [f for f in files.values() if f.ownership and _has_changes(f.ownership, names)]
    too_large = [file.path for file in own if not _keep_for_rescue(clone, file.path)]
    # The session gets a notice of its own, in place of word that its lines have vanished.
    by = Attribution(authors=actor.authors, cause=f"refcoord discard {name}", aware=(name,))
    taken, staged = _take_out(clone, [f for f in own if f.path not in too_large], names, by)

    after = examine(clone, time.time(), list(files))
    close_edits(clone, name, list(files), after)
    kept = dict.fromkeys(staged, messages.STILL_STAGED)
    for path, file in after.items():
        if path in too_large:
            kept[path] = messages.TOO_LARGE_TO_RESCUE
        elif file.ownership and _has_changes(file.ownership, names):
            kept[path] = messages.NOT_REWRITABLE
        elif file.has_changes_of(name):
            kept[path] = messages.SHARED_LINES if name in file.owners else messages.UNCERTAIN_LINES
    if taken and is_anothers:
        notice = messages.discarded(actor, taken, quoted(forced_because or ""))
        clone.sessions.notify(name, notice, context.now)
    return Discarded(taken, kept)


def _require_no_sibling(context: Context, files: dict[str, File]) -> None:
    """Refuse a subagent the files in which a running sibling has work."""
    session = context.actor.session
    subagent = context.clone.commands.subagent_running(
        "discard", session, context.clone.tree.name, context.now
    )
    actor = Actor(session=session, kind=context.actor.kind, subagent=subagent)
    running = {edit.subagent for edit in context.clone.edits.of_session(actor.session)}
    parties = {path: file.parties for path, file in files.items()}
    if firm := [o for o in subagent_obstacles(parties, actor, running, None) if o.is_firm]:
        raise RefusedError(messages.threat("refcoord discard", "discard", "", firm, context.now))


def _has_changes(ownership: FileOwnership, names: frozenset[str]) -> bool:
    found = {ownership.mode_owners, *(owners for _, _, owners in ownership.weave)}
    return any(belongs_to(owners, names) for owners in found)


def _keep_for_rescue(clone: Clone, path: str) -> bool:
    """Keep the working file's content. False if it is too large for that."""
    return FileJournal(clone.tree, path).look()[0].size <= limits.KEPT_FILE_BYTES


def _take_out(
    clone: Clone, files: list[File], names: frozenset[str], by: Attribution
) -> tuple[list[str], list[str]]:
    """Undo these sessions' changes. Returns the files undone, and those where some stay staged."""
    converter = converter_for(clone, [file.path for file in files])
    taken: dict[str, File] = {}
    # New files go first, as one may stand where a folder has to come back.
    for file in sorted(files, key=lambda file: file.committed is not None):
        if _undo(clone, file, names, converter):
            record_own_write(FileJournal(clone.tree, file.path), by)
            taken[file.path] = file
    staged = _unstage(clone.git, taken, names)
    with changing_owners(clone, time.time(), list(taken)) as after:
        # A diff cannot tell whose of two equal lines has gone.
        for path, file in after.items():
            if file.ownership and (before := taken[path].ownership):
                rest = _undone(before.weave, names)
                if _texts(rest) == _texts(file.ownership.weave):
                    file.ownership.weave = rest
    return sorted(taken), staged


def _undone(weave: Weave, names: frozenset[str]) -> Weave:
    return [
        (KEPT, text, ()) if belongs_to(owners, names) else (mark, text, owners)
        for mark, text, owners in weave
        if not (mark == ADDED and belongs_to(owners, names))
    ]


def _texts(weave: Weave) -> tuple[list[str], list[str]]:
    return committed_text(weave), working_text(weave)


def _undo(clone: Clone, file: File, names: frozenset[str], converter: Converter) -> bool:
    """Undo these sessions' changes in one working file. False if that could lose anything."""
    ownership = file.ownership
    assert ownership
    location = clone.tree.absolute(file.path)
    text = working_text(ownership.weave)
    rest = without(ownership.weave, names)
    is_whole = rest == committed_text(ownership.weave)
    if is_large(rest) and not is_whole:
        return False
    if not (is_large(text) or converter.is_faithful(file.path, text, location)):
        return False
    if file_version(location) != file.version or is_folder(location):
        return False
    reverts_mode = (is_whole and not ownership.mode_owners) or belongs_to(
        ownership.mode_owners, names
    )
    mode = file.committed.mode if file.committed and reverts_mode else file.mode
    if file.committed and is_large(rest):
        with draft_index(clone.tree) as draft:
            set_entries(draft, {file.path: Entry(mode=mode, blob=file.committed.blob)})
            draft.raw("checkout-index", "--force", "--", file.path)
    else:
        converter.write(file.path, rest, mode, clone.tree.root)
    return True


def _unstage(git: Git, files: dict[str, File], names: frozenset[str]) -> list[str]:
    """Undo these sessions' changes in the index, and return the files where that cannot be done."""
    entries = index_entries(git, list(files))
    texts = read_entries(git, entries)
    changes: dict[str, Entry | None] = {}
    stuck = []
    for path, file in files.items():
        entry = entries.get(path)
        committed = file.committed
        if entry == committed or not file.ownership:
            continue
        mode = entry.mode if entry else file.mode
        if committed and (not entry or belongs_to(file.ownership.mode_owners, names)):
            mode = committed.mode
        rest = _staged_without(file.ownership.weave, texts.get(path, []), names)
        if rest is None:
            stuck.append(path)
        elif committed and rest == committed_text(file.ownership.weave):
            is_retyped = LINK_MODE in (mode, committed.mode)
            changes[path] = committed if is_retyped else Entry(mode=mode, blob=committed.blob)
        else:
            changes[path] = store(git, path, rest, mode)
    if changes:
        set_entries(git, changes)
    return stuck


def _staged_without(weave: Weave, staged: list[str], names: frozenset[str]) -> list[str] | None:
    """What is staged, less any version of these sessions' changes. None if they do not part."""
    committed = committed_text(weave)
    rest = without(weave, names)
    if staged == committed:
        return staged
    if staged == [""] and not committed:  # only marked with `git add -N`
        return staged if rest else []
    if is_large(staged):  # it has one owner
        return rest
    current = staged_with(weave, staged, names)
    if current == only(weave, names):
        return committed
    return diff.merge(working_text(weave), current, rest)
