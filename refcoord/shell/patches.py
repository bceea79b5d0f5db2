"""Which files a patch in the format of Codex's `apply_patch` names."""

_UPDATE, _MOVE = "*** Update File", "*** Move to"
_HEADERS = ("*** Add File", "*** Delete File", _UPDATE, _MOVE)


def read_patch(patch: str) -> tuple[list[str], list[tuple[str, str]]]:
    """Every path as it is written, and the old and new path of each move."""
    paths: list[str] = []
    moves = []
    is_updating = False
    for line in patch.split("\n"):
        # A header may be indented, except in an update, where that marks a line of context.
        header, _, path = (line if is_updating else line.lstrip()).rstrip().partition(": ")
        if header in _HEADERS and path:
            if header == _MOVE and paths:
                moves.append((paths[-1], path))
            paths.append(path)
            is_updating = header in (_UPDATE, _MOVE)
    return paths, moves
