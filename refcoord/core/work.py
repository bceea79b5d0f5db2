"""Work on branches: what each has changed, and where (spec M)."""

from __future__ import annotations

from refcoord.core.model import Struct

# Where work is known from. The last three are never stored.
LOCAL, PUSHED = "local", "pushed"
TARGET, WORKTREE, UNPUSHED = "target", "worktree", "unpushed"

# A branch's standing.
AHEAD = "ahead"
# It conflicts with its own target, so its lines will change before it is merged.
CONFLICTED = "conflicted"
# The target has its changes, though not its commits.
SQUASHED = "squashed"
DELETED = "deleted"
# A local branch with nothing that its pushed copy lacks. That copy speaks for it.
MIRRORED = "mirrored"


class Work(Struct):
    """The commits of one branch that no shared branch has."""

    source: str
    # "" for a worktree with a detached HEAD.
    branch: str
    tip: str
    # Its own commits, newest first and separated by spaces.
    commits: str
    # Where it left the shared branches, and the one that it will be merged into.
    base: str
    target: str
    target_tip: str
    # The author and the time of its last commit.
    person: str
    email: str
    at: int
    standing: str = AHEAD
    # The worktree that has it checked out, if one does.
    tree: str | None = None

    @property
    def span(self) -> str:
        return f"{self.base} {self.tip}"

    @property
    def gain(self) -> str:
        """The span of what its target has gained since it left."""
        return f"{self.base} {self.target_tip}"

    @property
    def is_pending(self) -> bool:
        """Whether it has commits that others will have to be merged with."""
        return bool(self.commits) and self.standing in (AHEAD, CONFLICTED)

    @property
    def start(self) -> str:
        """The commit from which its changes count."""
        return self.tip if self.standing in (SQUASHED, DELETED) else self.base


class Change(Struct):
    """One file's content at both ends of a span. "" stands for no file."""

    span: str
    path: str
    old: str
    new: str


class Hunk(Struct):
    """Lines `[start, end)` of the old text become lines `[new_start, new_end)` of the new."""

    start: int
    end: int
    new_start: int = 0
    new_end: int = 0
    # A checksum of the new lines. Of another machine's unpushed work it is not known.
    digest: int | None = None


# The end of the one hunk of a file that git does not merge by line.
WHOLE_FILE = 1 << 31
