"""Paths need not exist to be claimed, so a slip of the hand would leave the real file unclaimed."""

import os
from contextlib import suppress

from refcoord.rules.model import Target
from refcoord.rules.paths import FILE, FOLDER, fold
from refcoord.rules.text import plain, quoted
from refcoord.storage.repository.worktree import Worktree

# A longer list comes from a script.
_TYPED_BY_HAND = 5
_ALIKE = 0.85


def likely_slips(tree: Worktree, targets: list[Target]) -> list[str]:
    """A note for each path that does not exist and looks like a mistake."""
    if len(targets) > _TYPED_BY_HAND:
        return []
    notes = []
    for path in (target.text for target in targets if target.kind in (FILE, FOLDER)):
        if os.path.lexists(tree.absolute(path)):
            continue
        if meant := _from_the_root(tree, path) or _respelled(tree, path):
            notes.append(f"{plain(path)} does not exist yet. Did you mean {plain(meant)}?")
        elif " " in path and "." not in path:
            notes.append(f"{quoted(path)} was taken as a path. A reason goes after -m.")
    return notes


def _from_the_root(tree: Worktree, path: str) -> str | None:
    """The file that was meant, if its path from the root was typed in a subfolder."""
    here = tree.relative(os.path.realpath(os.curdir))
    typed = path.removeprefix(f"{here}/")
    return f":/{typed}" if typed != path and os.path.lexists(tree.absolute(typed)) else None


def _respelled(tree: Worktree, path: str) -> str | None:
    folder, slash, name = path.rpartition("/")
    if any(map(str.isdigit, name)):  # the next in a numbered series is always like the last
        return None
    from difflib import get_close_matches

    with suppress(OSError):
        for other in get_close_matches(name, os.listdir(tree.absolute(folder)), 1, _ALIKE):
            if fold(other) != fold(name):
                return folder + slash + other
    return None
