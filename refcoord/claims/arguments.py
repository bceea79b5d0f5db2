"""What the paths and features on a command line mean, and which look like typos."""

import os
from contextlib import suppress

from refcoord.core import limits
from refcoord.core.errors import UsageError
from refcoord.core.model import Target
from refcoord.core.paths import (
    EVERYTHING,
    FEATURE,
    FILE,
    FOLDER,
    GLOB,
    guess_target,
    is_repository_path,
    is_storable,
    normalize,
)
from refcoord.core.text import plain, quoted
from refcoord.git.worktree import Worktree
from refcoord.system.paths import native, real_path

_FROM_THE_ROOT = ":/"  # as in git
# Without an extension, any other name that does not exist yet is taken for a folder.
_USUAL_FILES = (
    *("makefile", "dockerfile", "containerfile", "gemfile", "jenkinsfile", "justfile", "procfile"),
    *("rakefile", "vagrantfile", "codeowners"),
    *(".dockerignore", ".editorconfig", ".gitattributes", ".gitignore", ".gitmodules"),
)

# A longer list comes from a script.
_TYPED_BY_HAND = 5
_ALIKE = 0.85


def path_target(tree: Worktree, spelling: str, *, follow_last_link: bool = True) -> Target:
    """The target that a path on the command line means.

    Symlinks are resolved. A name that exists is taken as it is, wildcards and all.
    """
    shown = quoted(plain(spelling, 80))
    if not spelling.strip() or "\0" in spelling:
        raise UsageError(f"{shown} is not a path. Name a file, a folder or a glob.")
    if spelling.startswith(_FROM_THE_ROOT):
        located = os.path.join(tree.root, spelling.removeprefix(_FROM_THE_ROOT))
    else:
        located = native(spelling)
    if not os.path.lexists(located):
        # As typed on Windows, or read from a list that was saved there.
        located = located.removesuffix("\r").replace("\\", "/")
    real = real_path(located)
    if os.path.islink(located) and not follow_last_link:
        real = os.path.join(real_path(os.path.dirname(located)), os.path.basename(located))
    path = tree.relative(real)
    if path is None or ".git" in path.split("/"):
        raise UsageError(
            f"{shown} is outside the working tree. Name a path under {plain(tree.root)}."
        )
    if not path:
        return EVERYTHING
    is_usual_file = os.path.basename(located).lower() in _USUAL_FILES
    if os.path.exists(real) or (is_usual_file and guess_target(path).kind != GLOB):
        target = Target(kind=FOLDER if os.path.isdir(real) else FILE, text=path)
    else:
        target = guess_target(path + "/" if located.endswith("/") else path)
    longest = limits.GLOB_CHARS if target.kind == GLOB else limits.PATH_CHARS
    if len(target.text) > longest or not is_storable(target.text):
        raise UsageError(
            f"{shown} is not Unicode text of at most {longest} characters. Name its folder instead."
        )
    return target


def feature_target(spelling: str) -> Target:
    text = spelling.strip()
    if text != plain(text, limits.NAME_CHARS) or not is_repository_path(text):
        raise UsageError(f"{quoted(plain(text, 80))} is not a feature id. Write it like F-004.")
    return Target(kind=FEATURE, text=text)


def resolve_targets(tree: Worktree, paths: list[str], features: list[str]) -> list[Target]:
    if len(paths) + len(features) > limits.CLAIMS_PER_CLONE:
        raise UsageError(f"that is over {limits.CLAIMS_PER_CLONE} paths. Name folders or globs.")
    targets = [
        *(path_target(tree, path) for path in paths),
        *map(feature_target, features),
    ]
    return list({(target.kind, normalize(target.text)): target for target in targets}.values())


def likely_typos(tree: Worktree, targets: list[Target]) -> list[str]:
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
            if normalize(other) != normalize(name):
                return folder + slash + other
    return None
