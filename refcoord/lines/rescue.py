"""Bringing back uncommitted work that has vanished, without overwriting newer work (spec L7)."""

import os
import time
from dataclasses import dataclass
from itertools import zip_longest

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.model import PERSON, Version
from refcoord.core.text import is_opaque
from refcoord.git.blobs import is_large, is_link, read_entries, to_bytes, tree_entries
from refcoord.git.snapshots import EXECUTABLE_MODE, FILE_MODE, LINK_MODE
from refcoord.git.status import dirty_files
from refcoord.lines.apply import apply_edit
from refcoord.lines.entries import Kind, RescueEntry, content_of, exact_content, loss_id
from refcoord.lines.journal import FileJournal
from refcoord.lines.losses import put_back
from refcoord.lines.owners import UNOWNED
from refcoord.lines.reader import File, converter_for
from refcoord.lines.reassign import changing_owners
from refcoord.lines.replay import FileOwnership
from refcoord.lines.traces import count_lines, share_shown
from refcoord.lines.versions import PRIVATE, PRIVATE_FOLDER, write_file
from refcoord.lines.weave import Weave, committed_text, owners_in, unchanged, working_text
from refcoord.system.files import file_version, is_folder, remove

RESTORED, SET_ASIDE, TOO_LARGE = "restored", "set aside", "too large to have been kept"
SET_ASIDE_FOLDER = "rescued"


@dataclass
class Outcome:
    name: str = ""
    # Where the lost version is, if newer work was in its way.
    copy: str = ""


def is_actors(context: Context, entry: RescueEntry) -> bool:
    """Whether the work is an agent's own. A person answers for everyone's."""
    return context.actor.kind == PERSON or entry.session in context.actor.names


def to_rescue(
    context: Context, entries: list[RescueEntry], *, are_named: bool
) -> list[RescueEntry]:
    """Choose what comes back without an id.

    What a session threw away itself, or no live session owns, does only if its path is named.
    """

    def is_wanted(entry: RescueEntry) -> bool:
        if not are_named:
            return is_actors(context, entry) and not entry.is_own_doing
        session = context.clone.sessions.named(entry.session)
        return is_actors(context, entry) or not (session and session.is_live(context.now))

    return [entry for entry in entries if entry.kind != Kind.VERSION and is_wanted(entry)]


def to_list(context: Context, entries: list[RescueEntry]) -> list[RescueEntry]:
    """Choose what the plain list shows: the actor's losses and the person's."""
    return [
        entry
        for entry in entries
        if entry.kind != Kind.VERSION and not entry.is_own_doing
        if is_actors(context, entry) or entry.session == UNOWNED
    ]


def rescue(clone: Clone, wanted: list[RescueEntry], now: float) -> dict[str, Outcome]:
    """Bring these entries back, and return the outcome of each by its id."""
    by_path: dict[str, list[RescueEntry]] = {}
    for entry in wanted:
        by_path.setdefault(entry.path, []).append(entry)
    outcomes = {}
    # A rescue rewrites its file, so the file's next one needs it examined afresh.
    for one_per_file in zip_longest(*by_path.values()):
        entries = [entry for entry in one_per_file if entry]
        paths = [entry.path for entry in entries]
        with changing_owners(clone, now, paths, every_line=True) as files:
            files |= _unchanged_files(clone, [path for path in paths if path not in files])
            for entry in entries:
                outcomes[entry.id] = _bring_back(clone, files[entry.path], entry)
    return outcomes


def _unchanged_files(clone: Clone, paths: list[str]) -> dict[str, File]:
    stamps = {path: file_version(clone.tree.absolute(path)) for path in paths}
    dirty = dirty_files(clone.git, paths)
    committed = tree_entries(clone.git, "HEAD", paths)
    texts = read_entries(clone.git, committed)
    files = {}
    for path in paths:
        entry = committed.get(path)
        ownership = FileOwnership(weave=unchanged(texts.get(path, [])), losses=[])
        files[path] = File(
            path=path,
            # One that has changed just now is newer work.
            ownership=None if path in dirty else ownership,
            committed=entry,
            mode=entry.mode if entry else "",
            version=stamps[path],
        )
    return files


def _bring_back(clone: Clone, file: File, entry: RescueEntry) -> Outcome:
    """Merge an entry into the file, or else set it aside."""
    if ownership := file.ownership:
        others = [loss for loss in ownership.losses if loss_id(file.path, loss) != entry.id]
        if entry.loss and len(others) == len(ownership.losses):
            return Outcome(RESTORED)  # it came back along with the one before
        ownership.losses = others
        if _restore(clone, file, ownership, entry):
            return Outcome(RESTORED)
    return _set_aside(clone, entry)


def _restore(clone: Clone, file: File, ownership: FileOwnership, entry: RescueEntry) -> bool:
    """Write the file with the entry's work and its owners. False if newer work is in the way."""
    journal = FileJournal(clone.tree, file.path)
    converter = converter_for(clone, [file.path])
    lost = entry.loss.load_weave() if entry.loss else _weave_of(clone, ownership.weave, entry)
    weave = _merge(ownership.weave, lost, entry)
    if weave is None or not _is_writable(clone, file):
        return False
    today, text = working_text(ownership.weave), working_text(weave)
    before, data = journal.look()
    if text != today:
        if not converter.is_faithful(file.path, today, journal.file):
            return False
        data = exact_content(clone, entry, text) if text and text == working_text(lost) else None
        if data is None and text and not is_large(text):
            data = to_bytes(text) if is_link(text) else converter.smudge(file.path, text)
    mode = _mode(file, ownership, entry, text)
    if not text:
        remove(journal.file)
    elif data is None:
        return False
    else:
        write_file(journal.file, data, mode, _permissions(entry.version, before, mode))

    ownership.weave = weave
    if file.committed and {mode, file.committed.mode} == {FILE_MODE, EXECUTABLE_MODE}:
        ownership.mode_owners = ownership.mode_owners or (entry.session,)
    ownership.mode = mode
    ownership.version = journal.look()[0]
    ownership.seen_at = time.time()
    counts = count_lines(text)
    ownership.losses = [x for x in ownership.losses if x.mode or share_shown(x.traces, counts) < 1]
    return True


def _weave_of(clone: Clone, today: Weave, entry: RescueEntry) -> Weave:
    """A kept version as changes to the committed text. Empty if they cannot be told."""
    snapshot = entry.version and FileJournal(clone.tree, entry.path).store.snapshot(entry.version)
    if not snapshot or (entry.is_outdated and committed_text(today)):
        return []
    text = converter_for(clone, [entry.path]).clean(entry.path, snapshot, committed_text(today))
    start = today if working_text(today) else unchanged(committed_text(today))
    return apply_edit(start, text, entry.authors, deliberate=True)


def _merge(today: Weave, lost: Weave, entry: RescueEntry) -> Weave | None:
    if not lost:
        return None
    if entry.loss and not entry.loss.traces:  # only its mode is gone
        return today if working_text(today) else None
    if not (owners_in(today) and working_text(today)) and not entry.loss:
        return lost
    weave = put_back(today, lost, entry.session)
    if weave is None:
        return None
    text = working_text(weave)
    if any(is_opaque([line]) for line in text) and text != working_text(lost):
        return None  # what is not text comes back whole or not at all
    return weave if entry.loss or text != working_text(today) else None


def _is_writable(clone: Clone, file: File) -> bool:
    """Whether the file is as it was examined, and nothing is in its or a folder's place."""
    location = clone.tree.absolute(file.path)
    parts = file.path.split("/")
    folders = (clone.tree.absolute("/".join(parts[:end])) for end in range(1, len(parts)))
    return (
        file_version(location) == file.version
        and not is_folder(location)
        and all(is_folder(folder) for folder in folders if os.path.lexists(folder))
    )


def _mode(file: File, ownership: FileOwnership, entry: RescueEntry, text: list[str]) -> str:
    if is_link(text):
        return LINK_MODE
    lost = entry.loss.mode if entry.loss else ""
    was = entry.version.mode if entry.version else ""
    modes = (lost, file.mode, was) if entry.loss or ownership.mode_owners else (was,)
    return next(m for m in (*modes, ownership.mode, FILE_MODE) if m in (FILE_MODE, EXECUTABLE_MODE))


def _permissions(lost: Version | None, today: Version, mode: str) -> int:
    """The permissions that the file had, unless it has been made private since. 0 if not known."""
    was, now = (v.permissions if v and v.mode != LINK_MODE else 0 for v in (lost, today))
    permissions = now if not was or (now and not now & 0o077) else was
    if mode != EXECUTABLE_MODE:
        return permissions & ~0o111
    return permissions if permissions & 0o100 else permissions | (permissions & 0o444) >> 2


def _set_aside(clone: Clone, entry: RescueEntry) -> Outcome:
    FileJournal(clone.tree, entry.path).account_for()
    data = content_of(clone, entry)
    if data is None:
        lost = entry.loss.load_weave() if entry.loss else []
        is_deletion = lost and not working_text(lost)
        return Outcome(SET_ASIDE if is_deletion else TOO_LARGE)
    folder = clone.tree.state_path(SET_ASIDE_FOLDER, entry.id + os.urandom(2).hex())
    os.makedirs(folder, PRIVATE_FOLDER)
    copy = os.path.join(folder, entry.path)
    version = entry.version or Version(mode=FILE_MODE)
    write_file(copy, data, version.mode, version.permissions or PRIVATE)
    return Outcome(SET_ASIDE, copy)
