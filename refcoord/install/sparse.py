"""Keeping the folders that hold refcoord's committed files in a sparse checkout."""

import os
from pathlib import Path

from refcoord.install.user_files import content_of, rewrite
from refcoord.storage.repository.git import Git
from refcoord.storage.repository.worktree import Worktree


def keep_checked_out(tree: Worktree, folders: list[str]) -> None:
    """Not by `git sparse-checkout add`, which deletes ignored files outside the cone."""
    git, file = Git(tree.root), Path(tree.git_dir, "info", "sparse-checkout")
    patterns = content_of(file)
    if patterns is None or git.maybe("config", "--bool", "core.sparseCheckout") != "true":
        return
    lines = patterns.splitlines()
    lines += [line for folder in folders if (line := f"/{folder}/".encode()) not in lines]
    rewrite(file, b"\n".join([*lines, b""]))
    entries = git.fields("ls-files", "-z", "-t", "--", *folders)
    hidden = [entry[2:] for entry in entries if entry.startswith("S")]
    if absent := [path for path in hidden if not os.path.lexists(tree.absolute(path))]:
        git.using(GIT_NO_LAZY_FETCH="0").raw(
            *("checkout-index", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin"),
            stdin=os.fsencode("\0".join(absent)),
        )
