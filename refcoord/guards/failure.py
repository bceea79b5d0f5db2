"""Telling an agent that its command may have failed on another session's unfinished work."""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.core.text import plain
from refcoord.system.paths import with_slashes
from refcoord.view.state import Topic

# Of a long output, this much of each end is read.
_CHARS_READ = 20_000
_FILES_SHOWN = 5


def failure_notes(context: Context, output: str) -> list[str]:
    """One line on the files of other sessions that the output names, each of them only once."""
    clone = context.clone
    actor = context.actor
    edits = [e for e in clone.edits.open_here(clone.tree.name) if e.session not in actor.names]
    if len(output) > 2 * _CHARS_READ:
        output = f"{output[:_CHARS_READ]}\n{output[-_CHARS_READ:]}"
    if not edits or "refcoord: " in output:  # our own refusal has said whose work it met
        return []
    text = output.replace("\\", "/")
    root = with_slashes(clone.tree.root)
    folder = clone.tree.relative(context.folder)
    facts: list[str] = []
    for edit in edits:
        if len(facts) == _FILES_SHOWN or edit.path.rpartition("/")[2] not in text:
            continue
        spellings = (edit.path, edit.path.removeprefix(f"{folder}/"), f"{root}/{edit.path}")
        which = (actor.authors[-1], edit.session, clone.tree.name, ascii(edit.path))
        is_named = any(_names(text, spelling) for spelling in spellings)
        if is_named and clone.told.first_time(Topic.FAILURE, *which, now=context.now):
            facts.append(f"{plain(edit.path)} (session {edit.session})")
    if not facts:
        return []
    return [
        "The command may have failed on another session's uncommitted changes, which may be "
        f"unfinished: {', '.join(facts)}."
    ]


def _names(text: str, path: str) -> bool:
    """Whether the path stands in the text by itself, and not as a part of a longer one."""
    at = text.find(path)
    while at >= 0:
        before = text[max(at - 3, 0) : at].removesuffix("./")[-1:]
        after = text[at + len(path) : at + len(path) + 2].removeprefix(".")[:1]
        is_address = text.endswith("file://", 0, at)
        if not ((_is_in_a_path(before) and not is_address) or _is_in_a_path(after)):
            return True
        at = text.find(path, at + 1)
    return False


def _is_in_a_path(character: str) -> bool:
    return character.isalnum() or character in ("_", "-", ".", "/")
