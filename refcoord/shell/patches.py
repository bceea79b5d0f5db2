"""Splitting a patch in the format of Codex's `apply_patch` by file."""

from refcoord.core.model import Struct

ADD, DELETE, UPDATE = "*** Add File", "*** Delete File", "*** Update File"
_MOVE, _END = "*** Move to", "*** End Patch"


class FilePatch(Struct):
    action: str
    # As it is written in the patch.
    path: str
    moves_to: str = ""
    lines: list[str]


def split_patch(patch: str) -> list[FilePatch]:
    parts: list[FilePatch] = []
    for line in patch.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        # A header may be indented, except in an update, where that marks a line of context.
        is_updating = bool(parts) and parts[-1].action == UPDATE
        header, _, path = (line if is_updating else line.lstrip()).rstrip().partition(": ")
        if header == _END:
            break
        if header in (ADD, DELETE, UPDATE) and path:
            parts.append(FilePatch(action=header, path=path, lines=[]))
        elif parts and header == _MOVE and path:
            parts[-1].moves_to = path
        elif parts:
            parts[-1].lines.append(line)
    return parts


def paths_in(patch: str) -> list[str]:
    return [path for part in split_patch(patch) for path in (part.path, part.moves_to) if path]
