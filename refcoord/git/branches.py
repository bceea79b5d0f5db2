"""The default branch, here and on the remote, and branches that are not checked out."""

from __future__ import annotations

import re

from refcoord.core.errors import RefcoordError, UsageError
from refcoord.core.model import Struct
from refcoord.core.text import quoted, shell_word
from refcoord.git.config import GitConfig
from refcoord.git.run import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.git.transport import Transport

_USUAL_NAMES = ("main", "master", "trunk")
_NEGOTIATION_TIPS = 150
FETCH_OBJECTS = (
    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"),
    *("--no-prune", "--refmap="),
)


class DefaultBranch(Struct):
    name: str = ""
    tip: str = ""
    on_remote: bool = False


def default_branch(git: Git, config: GitConfig | None, name: str, tip: str) -> DefaultBranch:
    """The default branch as this clone knows it. `name` and `tip` are what a sync last heard."""
    config = config or GitConfig(git)
    hint = name or config.get("init.defaultbranch")
    remote = config.code_remote()
    known = known_default_branch(git, remote, hint)
    # A bare clone has no remote-tracking branches.
    if tip and remote and not known.on_remote and git.succeeds("cat-file", "-e", tip):
        return DefaultBranch(name=hint, tip=tip, on_remote=True)
    return known if known.name else DefaultBranch(name=name)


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
    git: Git, transport: Transport, remote: str, listed: bytes | None = None, last_tip: str = ""
) -> DefaultBranch:
    """Ask the remote for its default branch, and fetch that commit.

    `listed` is its answer, if it has just given one, and `last_tip` was fetched before.
    None of the user's refs moves.
    """
    if listed is None:
        listed = transport.output("ls-remote", "--symref", remote, "HEAD")
    branch = listed_default(listed)
    if branch.tip not in ("", last_tip) and not git.succeeds("cat-file", "-e", branch.tip):
        known = [last_tip] if last_tip and git.succeeds("cat-file", "-e", last_tip) else []
        transport.output(*FETCH_OBJECTS, *negotiation_tips(known), remote, "HEAD")
    return branch


def listed_default(listed: bytes) -> DefaultBranch:
    """The default branch in the output of `ls-remote --symref`."""
    listing = listed.decode(errors="replace")
    name = re.search(r"^ref: refs/heads/(.*)\tHEAD$", listing, re.MULTILINE)
    tip = re.search(r"^([0-9a-f]+)\tHEAD$", listing, re.MULTILINE)
    if not tip:
        return DefaultBranch()
    return DefaultBranch(name=name[1] if name else "", tip=tip[1], on_remote=True)


def negotiation_tips(known: list[str]) -> list[str]:
    """Options that tell the remote of commits that no ref names, or it would send them again."""
    tips = [*known[:_NEGOTIATION_TIPS], "refs/*"] if known else []
    return [f"--negotiation-tip={tip}" for tip in tips]


def committed_file(git: Git, transport: Transport, commit: str, path: str) -> bytes | None:
    """A file's content in a commit. A partial clone may have to download it."""
    if git.succeeds("cat-file", "-e", f"{commit}:{path}"):
        return git.raw("cat-file", "blob", f"{commit}:{path}")
    if not transport.output("ls-tree", "--full-tree", commit, path):
        return None
    return transport.output("cat-file", "blob", f"{commit}:{path}")


class Branch(Struct):
    name: str
    # None if the branch is yet to be made.
    tip: str | None
    # What its next commit builds on.
    base: str

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"


def require_branch_name(git: Git, name: str) -> None:
    if (
        name.startswith("-")
        or name == "HEAD"
        or not git.succeeds("check-ref-format", f"refs/heads/{name}")
    ):
        raise UsageError(f"{quoted(name)} cannot name a branch. Write it like fix-login.")


def branch_to_extend(git: Git, name: str, default_tip: str) -> Branch:
    """An existing branch, or a new one off the default branch."""
    require_branch_name(git, name)
    if f"branch refs/heads/{name}" in git.fields("worktree", "list", "--porcelain", "-z"):
        raise RefcoordError(
            f"{shell_word(name)} is checked out in a worktree. Commit there, or name another."
        )
    tip = git.resolve(f"refs/heads/{name}")
    base = tip or default_tip
    if not base:
        raise RefcoordError(
            "there is no default branch to start from. Make a first commit on main."
        )
    return Branch(name=name, tip=tip, base=base)
