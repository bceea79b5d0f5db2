"""Spelling the commands that messages suggest, so that they work when pasted."""

from __future__ import annotations

from refcoord.core.model import Struct
from refcoord.core.text import shell_word

PATHS_IN_A_HINT = 20


class Hints(Struct):
    """Spells commands so that they work when pasted where the reader stands."""

    program: str = "refcoord"
    at_root: bool = True

    def command(self, words: str, *paths: str) -> str:
        return " ".join([self.program, words, *map(self.path, paths)])

    def path(self, path: str) -> str:
        return shell_word(path if self.at_root and path[0] not in "-:~" else f":/{path}")

    def git(self, words: str, *paths: str) -> str:
        is_plain = self.at_root and all(shell_word(p) == p and p[0] != ":" for p in paths)
        spelled = paths if is_plain else [f":(top,literal){path}" for path in paths]
        return " ".join(["git", words, "--", *map(shell_word, spelled)])


def hints_for(folder: str, root: str, program: str) -> Hints:
    """Make hints for a reader in `folder`, which may be outside the repository at `root`."""
    if folder == root or folder.startswith((root + "/", root + "\\")):
        return Hints(program=program, at_root=folder == root)
    return Hints(program=f"{program} -C {shell_word(root)}")
