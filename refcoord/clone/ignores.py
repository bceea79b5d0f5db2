"""Whether git ignores a file."""

from __future__ import annotations

import os

from refcoord.clone.clone import Clone
from refcoord.core.paths import normalize, wildcard_match
from refcoord.system.files import read_bytes, stamp
from refcoord.system.paths import config_home, home


def is_ignored(clone: Clone, path: str) -> bool:
    """Whether git ignores the path.

    Git is not even started when no pattern has anything in common with the path.
    """
    lines = b"\n".join(read_bytes(file) or b"" for file in _pattern_files(clone, path))
    name = normalize(f"/{path}/")
    patterns = lines.decode(errors="replace").lower().split("\n")
    if path.isascii() and not any(_may_match(line, name) for line in patterns):
        return False
    # check-ignore takes names, and rejects the literal mode.
    git = clone.git.using(GIT_LITERAL_PATHSPECS="0")
    question = ("check-ignore", "--quiet", "./" + path)
    # The patterns alone answer most paths, without reading a large index.
    return git.succeeds(*question, "--no-index") and git.succeeds(*question)


def _may_match(line: str, name: str) -> bool:
    """Whether an ignore pattern could match the name.

    It cannot if its fixed text is not in the name, or its end fits no part of it.
    """
    pattern = line.removeprefix("\ufeff").strip().rstrip("/")
    if not pattern or line[0] in "#!":
        return False
    if "[" in pattern:
        if any(odd in pattern for odd in ("\\", "[:", "[]", "[!]", "[^]")):
            return True
        start, *sets = pattern.split("[")
        pattern = "?".join([start, *(piece.partition("]")[2] for piece in sets)])
    pattern = pattern.replace("\\", "*")
    for piece in pattern.replace("?", "*").split("*"):
        if piece not in name:
            return False
    return any(wildcard_match(pattern.rpartition("/")[2], part) for part in name[1:-1].split("/"))


def _pattern_files(clone: Clone, path: str) -> list[str]:
    folders = path.split("/")[:-1]
    return [
        _global_file(clone),
        os.path.join(clone.tree.common_dir, "info", "exclude"),
        *(
            os.path.join(clone.tree.root, *folders[:i], ".gitignore")
            for i in range(len(folders) + 1)
        ),
    ]


def _global_file(clone: Clone) -> str:
    """`core.excludesFile`, asked for again when a configuration file has changed."""
    configs = (
        os.path.join(clone.tree.common_dir, "config"),
        os.path.join(home(), ".gitconfig"),
        os.path.join(config_home(), "git", "config"),
    )
    current = ascii([*map(stamp, configs)])
    if clone.state.excludes_stamp != current:
        setting = clone.git.raw("config", "--path", "core.excludesFile", ok=(0, 1)).rstrip(b"\n")
        clone.state.excludes_stamp = current
        clone.state.excludes_file = setting
    default = os.path.join(config_home(), "git", "ignore")
    return os.path.join(clone.tree.root, os.fsdecode(clone.state.excludes_file) or default)
