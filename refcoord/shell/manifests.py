"""Finding the manifests and lock files that a package manager works on."""

from __future__ import annotations

import os

from refcoord.git.worktree import find_worktree
from refcoord.shell.packages import PackageChange
from refcoord.system.paths import real_path


def files_changed(change: PackageChange, folder: str) -> list[str]:
    """The places of the files that the change may write, when the shell stands in `folder`."""
    start = real_path(folder, change.folder)
    tree = find_worktree(start)
    if tree is None:
        return []
    above = [start]
    while len(above[-1]) > len(tree.root):
        above.append(os.path.dirname(above[-1]))
    projects = [place for place in above if _holds(place, [change.manifest])] or [start]
    # A workspace has one lock file, at its root. A new one may appear at any level.
    locked = [place for place in above if _holds(place, change.locks)][:1] or projects
    files = [os.path.join(place, lock) for place in locked for lock in change.locks]
    if not change.changes_manifest:
        return files
    if not change.members:
        return [*files, os.path.join(projects[0], change.manifest)]
    for member in change.members:
        if _holds(place := os.path.join(start, member), [change.manifest]):
            files.append(real_path(place, change.manifest))
        else:
            files += _manifests_named(member, change.manifest, projects[-1])
    return files


def _holds(folder: str, names: list[str]) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in names)


def _manifests_named(member: str, manifest: str, root: str) -> list[str]:
    """The manifests under `root` that give their package this name, with or without a scope."""
    from refcoord.git.run import Git

    name = "".join(c if c.isalnum() else ".*" if c == "*" else "." for c in member.strip("."))
    line = f"""(^|[{{,])[[:space:]]*"?name"?[[:space:]]*[:=][[:space:]]*["'](@.*/)?{name}["']"""
    search = ("grep", "--untracked", "--no-full-name", "--no-color", "-lzE", line)
    found = Git(root).maybe("--no-literal-pathspecs", *search, "--", f":(glob)**/{manifest}") or ""
    return [real_path(root, path) for path in found.split("\0") if path]
