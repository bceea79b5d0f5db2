"""Questions about the files in a working tree and its index."""

from __future__ import annotations

import os

from refcoord.git.run import Git

# Keeps a command line within what Windows allows.
_PATHS_PER_CALL = 100


def batches(paths: list[str]) -> list[list[str]]:
    return [paths[i : i + _PATHS_PER_CALL] for i in range(0, len(paths), _PATHS_PER_CALL)]


def dirty_files(git: Git, paths: list[str] | None = None) -> set[str]:
    """The files, of these or of all, that differ from HEAD. Ignored files are not dirty."""
    if paths == []:
        return set()
    few = paths if paths and len(paths) <= _PATHS_PER_CALL else []
    entries = git.fields(
        *("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"),
        *("--ignore-submodules=dirty", "--", *few),
    )
    dirty = {entry[3:] for entry in entries}
    return dirty if paths is None else dirty.intersection(paths)


def committed_among(git: Git, paths: set[str]) -> set[str]:
    """Those of these files that HEAD has, in one call however many they are."""
    few = sorted(paths) if len(paths) <= _PATHS_PER_CALL else []
    listing = ("ls-tree", "-r", "-z", "--name-only", "--full-tree", "HEAD", "--", *few)
    return paths.intersection(os.fsdecode(git.raw(*listing, ok=(0, 128))).split("\0"))


def ignored_among(git: Git, paths: list[str]) -> list[str]:
    names = os.fsencode("".join(f"./{path}\0" for path in paths))
    git = git.using(GIT_LITERAL_PATHSPECS="0")
    found = git.raw("check-ignore", "-z", "--stdin", stdin=names, ok=(0, 1, 128))
    return [name.removeprefix("./") for name in os.fsdecode(found).split("\0")[:-1]]


def with_merge_driver(git: Git, paths: list[str]) -> set[str]:
    """Those of these files that are merged by a driver such as `union`, and not by git's rule."""
    names = os.fsencode("".join(f"{path}\0" for path in paths))
    found = git.fields("check-attr", "-z", "--stdin", "merge", stdin=names) if paths else []
    usual = ("unspecified", "set", "unset", "text", "binary")
    return {path for path, value in zip(found[::3], found[2::3], strict=True) if value not in usual}


def conflicted_files(git: Git) -> set[str]:
    """Files that are in conflict, or were until someone staged a resolution."""
    entries = git.fields("ls-files", "-z", "--unmerged")
    entries += git.fields("ls-files", "-z", "--resolve-undo")
    return {entry.partition("\t")[2] for entry in entries}


def files_under(git: Git, folder: str) -> list[str]:
    """The files in a folder, tracked or not, that git does not ignore."""
    return git.fields(
        "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", folder or "."
    )
