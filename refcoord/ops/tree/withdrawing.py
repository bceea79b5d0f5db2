"""Taking a share out of the working tree and the index, once it is safe elsewhere (spec L12)."""

from refcoord.ops.tree.ownership import File, converter_for, examine
from refcoord.ops.tree.shares import Part, Share, store
from refcoord.rules.lines import diffs, tree_messages
from refcoord.rules.lines.owners import UNOWNED, belongs_to
from refcoord.rules.lines.weave import committed_text, only, without, working_text
from refcoord.rules.model import PERSON, Actor
from refcoord.storage.clone import Clone
from refcoord.storage.repository.contents import Converter, index_entries, is_large, read_entries
from refcoord.storage.repository.git import Git
from refcoord.storage.repository.staging import set_entries
from refcoord.storage.state.journal import Page, Sighting
from refcoord.storage.state.snapshots import take_snapshot
from refcoord.storage.system.files import file_version


def withdraw(clone: Clone, actor: Actor, share: Share, now: float) -> list[str]:
    """Returns notes."""
    paths = list(share.parts)
    # Hooks and other sessions may have rewritten the files since the share was taken.
    files, converter = examine(clone, now, paths), converter_for(clone, paths)
    taken = {
        path: part
        for path, part in share.parts.items()
        if path in files and _take_out(clone, actor, part, files[path], converter)
    }
    _unstage(clone.git, taken)
    examine(clone, now, paths)
    if kept := [path for path in files if path not in taken]:
        return [f"These also stay changed in this working tree: {tree_messages.file_list(kept)}"]
    return []


def _take_out(clone: Clone, actor: Actor, part: Part, file: File, converter: Converter) -> bool:
    """False if writing the file could lose anything."""
    sheet, location = file.sheet, clone.tree.absolute(file.path)
    if sheet is None or only(sheet.weave, actor.names) != part.lines:
        return False
    rest, before = without(sheet.weave, actor.names), take_snapshot(location)
    is_faithful = converter.is_faithful(file.path, working_text(sheet.weave), location)
    if is_large(rest) or not is_faithful or file_version(location) != file.version:
        return False
    reverts_mode = rest == committed_text(sheet.weave) and not sheet.mode_owners
    reverts_mode |= belongs_to(sheet.mode_owners, actor.names)
    mode = file.committed.mode if file.committed and reverts_mode else file.mode
    converter.write(file.path, rest, mode, clone.tree.root)
    author, after = UNOWNED if actor.kind == PERSON else actor.session, take_snapshot(location)
    Page(clone.tree, file.path).add(
        Sighting(author=author, before=before, after=after, deliberate=True)
    )
    return True


def _unstage(git: Git, parts: dict[str, Part]) -> None:
    entries = index_entries(git, list(parts))
    staged, changes = read_entries(git, entries), {}
    for path, part in parts.items():
        committed = part.file.committed
        if entries.get(path) != committed:
            rest = diffs.merge(part.lines, staged.get(path, []), committed_text(part.sheet.weave))
            if rest is not None:
                changes[path] = store(git, path, rest, committed.mode if committed else part.mode)
    if changes:
        set_entries(git, changes)
