"""Asking git about many branches at once: their tips, their own commits and their files."""

from __future__ import annotations

import os

from refcoord.core.model import Struct
from refcoord.core.work import Change
from refcoord.git.history import AS_FAR_AS_KNOWN
from refcoord.git.run import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Starts the name of a submodule's content, which is a commit of another repository.
SUBMODULE = "submodule:"
_SUBMODULE_MODE = "160000"
_MOST_COMMITS = "--max-count=50000"


class Tip(Struct):
    person: str
    email: str
    at: int


def describe_tips(git: Git, commits: Iterable[str]) -> dict[str, Tip]:
    """The author and commit time of each of these commits that the clone has."""
    options = ("--no-walk", "--no-commit-header", "--format=%H%x00%an%x00%ae%x00%ct")
    records = (line.split("\0") for line in _rev_list(git, options, commits))
    return {id_: Tip(person=name, email=email, at=int(at or 0)) for id_, name, email, at in records}


def commits_beyond(git: Git, tips: Iterable[str], shared: Iterable[str]) -> dict[str, list[str]]:
    """The parents of each commit that the tips have and the shared ones lack, newest first."""
    revisions = [*tips, *(f"^{tip}" for tip in shared)]
    listing = _rev_list(git, ("--parents", "--topo-order", _MOST_COMMITS), revisions)
    return {commit: parents for commit, *parents in map(str.split, listing)}


def changes_in(git: Git, spans: Iterable[str]) -> list[Change]:
    """The files whose content differs between the two commits of each span."""
    wanted = list(spans)
    if not wanted:
        return []
    # Each line names a commit, and then the parent to compare it with.
    lines = "".join(" ".join(reversed(span.split())) + "\n" for span in wanted).encode()
    options = ("--stdin", "--always", "-r", "-z", "--raw", "--no-abbrev", "--no-renames")
    listing = git.raw("diff-tree", *options, stdin=lines, ok=AS_FAR_AS_KNOWN)
    fields = iter(os.fsdecode(listing).split("\0")[:-1])
    found = []
    number = -1
    for field in fields:
        if not field.startswith(":"):
            number += 1
            continue
        old_mode, new_mode, old, new, _ = field[1:].split()
        old, new = content_name(old_mode, old), content_name(new_mode, new)
        path = next(fields)
        if old != new:
            found.append(Change(span=wanted[number], path=path, old=old, new=new))
    return found


def content_name(mode: str, blob: str) -> str:
    """How a `Change` names an entry of a tree."""
    if mode == _SUBMODULE_MODE:
        return SUBMODULE + blob
    return blob if blob.strip("0") else ""


def last_author(git: Git, base: str, tip: str, path: str) -> str:
    described = ("-1", "--no-commit-header", "--format=%an", tip, f"^{base}", "--", path)
    return git.raw("rev-list", *described, ok=AS_FAR_AS_KNOWN).decode(errors="replace").strip()


def _rev_list(git: Git, options: tuple[str, ...], revisions: Iterable[str]) -> list[str]:
    lines = "".join(f"{revision}\n" for revision in revisions).encode()
    listing = git.raw("rev-list", "--ignore-missing", *options, "--stdin", stdin=lines)
    return listing.decode(errors="replace").split("\n")[:-1]
