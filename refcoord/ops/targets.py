"""What the paths on a command line mean."""

import os

from refcoord.errors import UsageError
from refcoord.rules import limits
from refcoord.rules.model import Target
from refcoord.rules.paths import (
    EVERYTHING,
    FEATURE,
    FILE,
    FOLDER,
    GLOB,
    fold,
    guess_target,
    is_repository_path,
    is_storable,
)
from refcoord.rules.text import plain, quoted
from refcoord.storage.repository.worktree import Worktree
from refcoord.storage.system.locations import native, real_path

_FROM_THE_ROOT = ":/"  # as in git
# Without an extension, any other name that does not exist yet is taken for a folder.
_USUAL_FILES = (
    *("makefile", "dockerfile", "containerfile", "gemfile", "jenkinsfile", "justfile", "procfile"),
    *("rakefile", "vagrantfile", "codeowners"),
    *(".dockerignore", ".editorconfig", ".gitattributes", ".gitignore", ".gitmodules"),
)


def path_target(tree: Worktree, spelling: str, *, follow_last_link: bool = True) -> Target:
    """Symlinks are resolved. A name that exists is taken as it is, wildcards and all."""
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
        target = guess_target(path + "/" * located.endswith("/"))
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


def resolve_targets(
    tree: Worktree, paths: list[str], features: list[str], *, follow_last_link: bool = True
) -> list[Target]:
    if len(paths) + len(features) > limits.CLAIMS_PER_CLONE:
        raise UsageError(f"that is over {limits.CLAIMS_PER_CLONE} paths. Name folders or globs.")
    targets = [
        *(path_target(tree, path, follow_last_link=follow_last_link) for path in paths),
        *map(feature_target, features),
    ]
    return list({(target.kind, fold(target.text)): target for target in targets}.values())
