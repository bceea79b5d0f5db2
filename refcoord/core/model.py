"""The things that the view holds and the rules judge."""

from __future__ import annotations

from refcoord.core import limits

# Importing `typing` or `dataclasses` would double a hook's run time. `Struct` is a dataclass to
# the type checker and a plain namespace at run time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import dataclass_transform

    @dataclass_transform(kw_only_default=True)
    class Struct: ...
else:
    from sys import implementation

    Struct = type(implementation)  # `types.SimpleNamespace`, without that import

# In the view this clone has no id, so that nothing of its own moves when it takes a new one.
HERE = ""
EVERY_CLONE = "*"
# Stands for the clone of pushed work, which the remote does not name.
ON_REMOTE = "remote"

# Kinds of session, and the name of a person's own.
PERSON, NAMED, AGENT = "person", "named", "agent"
TERMINAL = "terminal"

# States of an edit: uncommitted, committed but not merged, or the work that a release points to.
OPEN, UNMERGED, RELEASED = "open", "unmerged", "released"

# Causes of an overlap notice.
OVERLAP, MERGE_CONFLICT = "overlap", "conflict"
FEATURE_PATTERN = r"(F|[A-Z][A-Z0-9]{1,9})-[0-9]{1,6}"


class Caller(Struct):
    """What the arguments, the environment or a payload say about who is acting."""

    name: str = ""
    client: str = ""
    conversation: str = ""
    subagent: str = ""
    # After `/clear` its client starts a new session, and does not say which one it replaces.
    loses_session_on_clear: bool = False


class Actor(Struct):
    """The session of this clone that is acting."""

    session: str
    kind: str
    subagent: str = ""
    # In a worktree made by `refcoord worktree`, the session that all who work there share.
    worktree_session: str = ""
    # As its `Caller` says.
    loses_session_on_clear: bool = False

    @property
    def authors(self) -> tuple[str, ...]:
        """The owners that this actor's changes get. `lines.owners` explains them."""
        if self.kind == PERSON:
            return ("",)
        return (
            (self.session, f"{self.session}/{self.subagent}") if self.subagent else (self.session,)
        )

    @property
    def names(self) -> frozenset[str]:
        """The owners whose changes are this actor's. A person's are those that no session made."""
        own = "" if self.kind == PERSON else self.session
        return frozenset([own, self.worktree_session or own])


class Version(Struct):
    """A working file at one moment. Its `mode` is "" if there was none."""

    mode: str
    # Names its content in the store. One that was too large to keep has an id all the same.
    id: str = ""
    size: int = 0
    permissions: int = 0
    # When the file system says that it was last changed; 0 if that is not known.
    changed_at: float = 0

    @property
    def is_large(self) -> bool:
        """Whether it is too large to compare by line."""
        return self.size > limits.JOURNAL_FILE_BYTES


class Attribution(Struct):
    """Who made a change, as far as is known."""

    authors: tuple[str, ...]
    # The command that was running, or what else is known of how it came about.
    cause: str = ""
    # The sessions that would know it if the change removed their lines.
    aware: tuple[str, ...] = ()
    # The editing tool's call that made it, if one did.
    call: str = ""


class Verdict(Struct):
    """A guard's answer. With no refusal, the action goes ahead."""

    refusal: str = ""
    notes: list[str]


class Owned(Struct):
    """Something that belongs to one session of one clone."""

    clone: str = HERE
    session: str
    session_kind: str
    branch: str = ""
    # Joined in from the clone's signer.
    person: str = ""
    email: str = ""
    new_key: bool = False


class Session(Owned):
    client: str = ""
    started: int
    seen: int
    live_until: float
    ended: bool = False
    idle: bool = False
    # Its summary. Features are separated by spaces, and paths by line breaks.
    activity: str = "active"
    features: str = ""
    context: str = ""
    status: str = ""
    doc: str = ""
    paths: str = ""

    def is_live(self, now: float) -> bool:
        return now < self.live_until


class Target(Struct):
    """What a claim holds. `core.paths` explains the kinds."""

    kind: str
    text: str


class Claim(Owned):
    id: str
    kind: str
    text: str
    reason: str = ""
    counter: int
    created: int
    renewed: int
    expires: int
    # When enforcement stops, by this clone's clock.
    deadline: float
    # The rest is known only of this clone's claims.
    confirmed_until: int = 0
    forces: str = ""
    automatic: bool = False
    tree: str = ""
    holder_ended: bool = False

    @property
    def target(self) -> Target:
        return Target(kind=self.kind, text=self.text)


class Edit(Owned):
    path: str
    state: str
    at: int
    commit_id: str = ""
    # Hashes that identify the work after a squash or rebase, separated by spaces.
    marks: str = ""
    # A commit that is on the remote, and the lines of it that the file's changes replace.
    base: str = ""
    ranges: str = ""
    # Joined in from the session.
    live_until: float = 0
    # The rest is known only of this clone's edits.
    tree: str = ""
    subagent: str = ""
    # The version of the file when its session last saw it.
    version: str = ""

    def is_active(self, now: float) -> bool:
        """Whether the edit is uncommitted and its session is still live."""
        return self.state == OPEN and now < self.live_until


class Ending(Owned):
    """How a claim ended: a release by its holder, or a takeover that names it."""

    claim: str
    takeover: bool = False
    # The clone that held the claim.
    holder: str = HERE
    kind: str
    text: str
    cause: str
    reason: str = ""
    commit_id: str = ""
    created: int
    at: int
    keep_until: int
    published: bool = True


class OverlapNotice(Owned):
    """A notice that a session went ahead on a file that another holds or edits."""

    to_clone: str
    to_session: str
    path: str
    cause: str
    at: int


class Fold(Owned):
    """One clone's word on what has become of a fragment, as one of `fragment_states`."""

    id: str
    fragment: str
    round: int
    state: str
    cause: str = ""
    commit_id: str = ""
    marks: str = ""
    at: int
    # Known only of this clone's.
    confirmed: bool = False


class Fragment(Owned):
    """A queued change to a Markdown file."""

    id: str
    path: str
    text: str
    # Its place in the order of folding.
    position: int
    at: int
    # From the fold that counts.
    state: str = "queued"
    fold: Fold | None = None


class Directive(Owned):
    """What one session asks of or tells others.

    With `EVERY_CLONE` it goes to one person's sessions, or to all.
    """

    id: str
    to_clone: str
    to_session: str = ""
    to_email: str = ""
    kind: str
    text: str = ""
    targets: list[Target]
    feature: str = ""
    at: int
    expires: int
    deadline: float
    lifted: bool = False
    # Whether this clone's sessions must obey it.
    binds: bool = True


class Receipt(Owned):
    """What one session has done with a directive."""

    message: str
    at: int
    delivered: int = 0
    # For a stop: the session knows that it no longer holds.
    lifted: bool = False
    # The automatic answer to a request for status, and the session's own words.
    report: str = ""
    reply: str = ""
