"""Where every branch stands now: here, in each worktree and on the remote."""

from __future__ import annotations

import os

from refcoord.clone.clone import Clone
from refcoord.core.model import Struct
from refcoord.core.paths import is_storable
from refcoord.git.worktree import Worktree, find_worktree
from refcoord.lines.versions import content_id
from refcoord.system.paths import real_path

_HEADS = "refs/heads/"
# In a remembered listing, the place of a tip that there is none of.
_NONE = "-"


class Checkout(Struct):
    tree: Worktree
    # "" if HEAD is detached.
    branch: str
    head: str


class Tips(Struct):
    """This clone's refs, read at one moment."""

    # Each ref's commit and upstream.
    refs: dict[str, tuple[str, str]]
    checkouts: list[Checkout]
    # Changes whenever any of it does.
    fingerprint: str

    def local(self) -> dict[str, str]:
        return self._under(_HEADS)

    def tracked(self, remote: str) -> dict[str, str]:
        """The remote's branches as the user last fetched or pushed them."""
        found = self._under(f"refs/remotes/{remote}/") if remote else {}
        return {name: tip for name, tip in found.items() if name != "HEAD"}

    def was_pushed(self, branch: str, remote: str) -> bool:
        upstream = self.refs.get(_HEADS + branch, ("", ""))[1]
        return upstream == f"refs/remotes/{remote}/{branch}"

    def _under(self, prefix: str) -> dict[str, str]:
        return {
            ref.removeprefix(prefix): tip
            for ref, (tip, _) in self.refs.items()
            if ref.startswith(prefix) and is_storable(ref)
        }


def read_tips(clone: Clone) -> Tips:
    git = clone.git
    described = "--format=%(refname) %(objectname) %(upstream)"
    refs = git.raw("for-each-ref", described, _HEADS, "refs/remotes/")
    worktrees = git.raw("worktree", "list", "--porcelain", "-z")
    records = (line.split(" ") for line in os.fsdecode(refs).split("\n")[:-1])
    return Tips(
        refs={ref: (tip, upstream) for ref, tip, upstream in records},
        checkouts=_checkouts(clone.tree, os.fsdecode(worktrees)),
        fingerprint=content_id(refs + worktrees),
    )


def remember_listing(clone: Clone, listed: dict[str, str], tracked: dict[str, str]) -> None:
    """Store the remote's branches, with the user's own copy of each as it was before asking."""
    names = sorted(name for name in {*listed, *tracked} if is_storable(name))
    lines = (f"{name} {listed.get(name, _NONE)} {tracked.get(name, _NONE)}" for name in names)
    if (listing := "\n".join(lines)) != clone.state.remote_branches:
        clone.state.remote_branches = listing


def pushed_tips(listing: str, tracked: dict[str, str]) -> dict[str, str]:
    """The remote's branches. Where the user's copy has moved since the listing, it is newer."""
    found = dict(tracked)
    for line in filter(None, listing.split("\n")):
        name, listed, tracked_then = line.split(" ")
        if tracked.get(name, _NONE) == tracked_then:
            found[name] = listed
    return {name: tip for name, tip in found.items() if tip != _NONE}


def _checkouts(own: Worktree, listing: str) -> list[Checkout]:
    found = []
    for record in listing.split("\0\0")[:-1]:
        facts = dict(line.partition(" ")[::2] for line in record.split("\0"))
        root = real_path(facts["worktree"])
        # Git names a submodule's first worktree after its git directory.
        tree = own if root in (own.root, own.git_dir) else find_worktree(root)
        head = facts.get("HEAD", "")
        is_ours = tree and tree.common_dir == own.common_dir and root in (tree.root, tree.git_dir)
        if tree and is_ours and head.strip("0"):
            branch = facts.get("branch", "").removeprefix(_HEADS) or tree.branch() or ""
            found.append(Checkout(tree=tree, branch=branch, head=head))
    return found
