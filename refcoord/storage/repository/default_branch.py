"""The repository's default branch, as this clone knows it and as the remote has it now."""

from __future__ import annotations

import re

from refcoord.rules.model import Struct
from refcoord.storage.repository.git import Git
from refcoord.storage.repository.git_config import GitConfig

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.storage.clone import Clone
    from refcoord.storage.refs.transport import Transport

_USUAL_NAMES = ("main", "master", "trunk")
FETCH_OBJECTS = (
    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"),
    *("--no-prune", "--refmap="),
)


class DefaultBranch(Struct):
    name: str = ""
    tip: str = ""
    on_remote: bool = False


def default_branch(clone: Clone, config: GitConfig | None = None) -> DefaultBranch:
    config = config or GitConfig(clone.git)
    hint = clone.db.get("default_branch") or config.get("init.defaultbranch")
    remote, git = config.code_remote(), clone.git
    known = known_default_branch(git, remote, hint)
    # A bare clone has no remote-tracking branches, so go by what the remote last told a sync.
    told = clone.db.get("trusted_commit") if remote and not known.on_remote else None
    if told and git.succeeds("cat-file", "-e", told):
        return DefaultBranch(name=hint, tip=told, on_remote=True)
    return known


def known_default_branch(git: Git, remote: str, name_hint: str) -> DefaultBranch:
    """The remote's default branch as last fetched, or else the local one."""
    names = [name for name in (name_hint, *_USUAL_NAMES) if name]
    tracking = f"refs/remotes/{remote}/"
    wanted = [tracking + name for name in ("HEAD", *names)] if remote else []
    wanted += [f"refs/heads/{name}" for name in names]
    lines = git.text("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *wanted)
    found = {ref: rest for ref, *rest in (line.split(" ") for line in lines.split("\n") if line)}
    for ref in filter(found.__contains__, wanted):
        tip, points_to = found[ref]
        name = (points_to or ref).removeprefix(tracking).removeprefix("refs/heads/")
        return DefaultBranch(name=name, tip=tip, on_remote=ref.startswith(tracking))
    return DefaultBranch()


def fetch_default_branch(
    git: Git, transport: Transport, remote: str, listed: bytes | None = None
) -> DefaultBranch:
    """Ask the remote, unless it has just `listed` its refs, and bring the commit here.

    None of the user's refs moves.
    """
    if listed is None:
        listed = transport.output("ls-remote", "--symref", remote, "HEAD")
    listing = listed.decode(errors="replace")
    name = re.search(r"^ref: refs/heads/(.*)\tHEAD$", listing, re.MULTILINE)
    tip = re.search(r"^([0-9a-f]+)\tHEAD$", listing, re.MULTILINE)
    if not tip:
        return DefaultBranch()
    if not git.succeeds("cat-file", "-e", tip[1]):
        transport.output(*FETCH_OBJECTS, remote, "HEAD")
    return DefaultBranch(name=name[1] if name else "", tip=tip[1], on_remote=True)


def committed_file(git: Git, transport: Transport, commit: str, path: str) -> bytes | None:
    """A file's content in a commit. A partial clone may have to download it."""
    if git.succeeds("cat-file", "-e", f"{commit}:{path}"):
        return git.raw("cat-file", "blob", f"{commit}:{path}")
    if not transport.output("ls-tree", "--full-tree", commit, path):
        return None
    return transport.output("cat-file", "blob", f"{commit}:{path}")
