"""Deleting entries of `rescue` for good, with their bytes (spec L7)."""

from pathlib import Path

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.errors import RefusedError
from refcoord.core.text import file_list
from refcoord.lines.entries import Kind, RescueEntry, content_of, line_keys, loss_id, present_keys
from refcoord.lines.inventory import all_entries, contents_of_loss, take_stock
from refcoord.lines.journal import FileJournal
from refcoord.lines.journal_files import compact_history, load_history
from refcoord.lines.losses import changes_of
from refcoord.lines.ownership import journal_lock
from refcoord.lines.reassign import changing_owners
from refcoord.lines.rescue import SET_ASIDE_FOLDER, is_actors
from refcoord.lines.traces import key_of
from refcoord.lines.versions import VersionStore, read_file
from refcoord.lines.weave import ADDED
from refcoord.system.files import remove

_WEAVE_STARTS = b'[["'


def dismiss(context: Context, entries: list[RescueEntry]) -> set[str]:
    """Delete entries, and the other versions that hold their lines.

    Returns the paths with a version that had to stay, for another loss or for today's file.
    """
    if others := sorted({entry.path for entry in entries if not is_actors(context, entry)}):
        raise RefusedError(
            f"that work is not this session's, so only a person may dismiss it: {file_list(others)}"
        )
    clone = context.clone
    by_path: dict[str, list[RescueEntry]] = {}
    for entry in entries:
        by_path.setdefault(entry.path, []).append(entry)
    doomed = {path: _contents_with_lines_of(clone, path, own) for path, own in by_path.items()}
    ids = {entry.id for entry in entries}
    with changing_owners(clone, context.now, list(by_path), quietly=True) as files:
        for path, file in files.items():
            if file.ownership:
                losses = file.ownership.losses
                file.ownership.losses = [x for x in losses if loss_id(path, x) not in ids]
    for entry in entries:
        if entry.kind != Kind.VERSION:
            FileJournal(clone.tree, entry.path).account_for()
    with journal_lock(clone):
        stayed = _delete(clone, set().union(*doomed.values()), context.now)
    for path, contents in doomed.items():
        for folder in Path(clone.tree.state_path(SET_ASIDE_FOLDER)).glob("*"):
            if read_file(str(folder / path))[0].id in contents - stayed:
                remove(str(folder / path))
    return {path for path, contents in doomed.items() if contents & stayed}


def _contents_with_lines_of(clone: Clone, path: str, entries: list[RescueEntry]) -> set[str]:
    journal = FileJournal(clone.tree, path)
    found = {entry.version.id for entry in entries if entry.version and entry.version.mode}
    keys = set()
    for entry in entries:
        if loss := entry.loss:
            found |= contents_of_loss(loss) - {""}
            changes = changes_of(loss.load_weave(), loss.session)
            keys |= {key_of(text) for mark, text, _ in changes if mark == ADDED}
        else:
            keys |= line_keys(content_of(clone, entry) or b"")
    # A brace says nothing, and would take every other version along.
    keys = {key for key in keys - present_keys(clone, path) if any(map(str.isalnum, key))}
    for kept in load_history(journal) if keys else []:
        if not keys.isdisjoint(line_keys(journal.store.get(kept.version.id) or b"")):
            found.add(kept.version.id)
    return found


def _delete(clone: Clone, doomed: set[str], now: float) -> set[str]:
    """Delete these contents, and return those that are still needed."""
    store = VersionStore(clone.tree)
    needed = {e.version.id for _, e in all_entries(clone, now, every=False) if e.version}
    holdings = take_stock(clone)
    for holding in holdings:
        needed |= holding.needed
        if holding.clone and not doomed.isdisjoint(holding.contents):
            needed.add(read_file(holding.journal.file)[0].id)
    # The weave of a loss that came back is listed nowhere, and may hold the same lines.
    unlisted = store.listing().keys() - set().union(*(holding.contents for holding in holdings))
    weaves = {name for name in unlisted if (store.get(name) or b"").startswith(_WEAVE_STARTS)}
    for name in (doomed | weaves) - needed:
        store.drop(name)
    for holding in holdings:
        if not doomed.isdisjoint(holding.contents):
            compact_history(holding.journal)
    return doomed & needed
