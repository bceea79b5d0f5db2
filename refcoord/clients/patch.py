"""What the `apply_patch` tool, which Codex and Copilot CLI have, will do to each file."""

from __future__ import annotations

from refcoord.agent.events import Event
from refcoord.clients.base import location
from refcoord.lines.intent import Intent, Replacement
from refcoord.shell.patches import ADD, DELETE, FilePatch, split_patch

_END_OF_FILE = "*** End of File"


def read_patch(event: Event, patch: str) -> None:
    """Fill in the event's files, intents and moves."""
    intents: dict[str, Intent | None] = {}
    for part in split_patch(patch):
        place = location(event.folder, part.path)
        destination = location(event.folder, part.moves_to or part.path)
        if destination != place:
            intents[place] = Intent(deletes=True)
            intents[destination] = None
            event.moves += ((place, destination),)
        elif part.action == DELETE:
            intents[place] = Intent(deletes=True)
        elif part.action == ADD:
            intents[place] = _addition(part)
        else:  # a second update starts from text that no file holds yet
            intents[place] = None if place in intents else _update(part)
    event.files = tuple(intents)
    event.intents = intents


def _addition(part: FilePatch) -> Intent | None:
    if not all(line.startswith("+") for line in part.lines):
        return None
    return Intent(content="".join(f"{line[1:]}\n" for line in part.lines))


def _update(part: FilePatch) -> Intent | None:
    chunks: list[Replacement] = []
    for line in part.lines:
        is_header = line.rstrip() == "@@" or line.startswith("@@ ")
        if is_header or not chunks:
            chunks.append(
                Replacement(old="", new="", anchor=line[3:].rstrip() if is_header else "")
            )
        chunk = chunks[-1]
        if is_header or (chunk.at_end and not line.strip()):
            continue
        if line.rstrip() == _END_OF_FILE:
            chunk.at_end = True
        elif chunk.at_end or line[:1] not in " +-":
            return None
        else:  # an empty line counts as context
            chunk.old += "" if line.startswith("+") else f"{line[1:]}\n"
            chunk.new += "" if line.startswith("-") else f"{line[1:]}\n"
    if not (chunks and all(chunk.old or chunk.new for chunk in chunks)):
        return None
    return Intent(replacements=tuple(chunks), by_line=True)
