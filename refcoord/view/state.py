"""What a clone remembers besides its tables: single values, and what sessions have been told."""

from __future__ import annotations

from refcoord.view.database import Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Stored:
    """A row of `meta`, as an attribute. The row's key is the attribute's name."""

    def __init__(self, default: object) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = name

    def __get__(self, state: State, owner: type) -> object:
        return state.db.get(self._key, self._default)

    def __set__(self, state: State, value: object) -> None:
        state.db.set(self._key, value)


def _stored(default: object) -> Any:
    return _Stored(default)


class State:
    """The clone's single values. Their names are part of the view's format."""

    # Who this clone is.
    clone_id: str = _stored("")
    # From this time on, the view knows every record that the clone has signed.
    signs_since: float | None = _stored(None)
    sequence: int | None = _stored(None)
    counter: int = _stored(0)
    # The repository id that the held records were verified for.
    repository: str = _stored("")

    # The remote's default branch, and what it says.
    default_branch: str = _stored("")
    tracked_commit: str = _stored("")
    trusted_commit: str = _stored("")
    trusted_repository: str = _stored("")
    trust_refreshed_at: float = _stored(0)
    roster: bytes | None = _stored(None)
    team_config: bytes = _stored(b"")

    # The remote's branches: for each a line with its name, its tip and the user's copy of that.
    remote_branches: str = _stored("")
    # The remote that has the shared branches; "" while they exist only here.
    code_remote: str = _stored("")
    # How often their commits were downloaded, and how many are past the limit.
    downloads: int = _stored(0)
    branches_skipped: int = _stored(0)
    # Recent branches not downloaded: past the limit, and with no history in common in reach.
    branches_left: int = _stored(0)
    branches_apart: int = _stored(0)
    # JSON: what is known of each object that the remote has and this clone lacks.
    not_downloaded: str = _stored("")

    # How syncing stands.
    fetched_at: float = _stored(0)
    tried_at: float = _stored(0)
    presence_at: float = _stored(0)
    watched_until: float = _stored(0)
    grace: int = _stored(0)
    # Why the last fetch failed.
    failure: str = _stored("")
    # The remote and prefix that refuse this clone's pushes, and the message that says so.
    read_only: str = _stored("")
    denial: str = _stored("")
    claims_recovered: bool = _stored(False)

    # What version 0.1.0 published and this one does not has been taken back.
    retracted: bool = _stored(False)
    # The kinds of record whose history is yet to get a new root for that.
    roots_due: str = _stored("")

    # A commit that is under way.
    commit_checked: str = _stored("")

    # What need not be worked out again.
    followed: str = _stored("")
    surveyed: str = _stored("")
    unpushed_listed: str = _stored("")
    conflicts_told: str = _stored("")
    landings_checked: str = _stored("")
    prefixes_learned: str = _stored("")
    feature_prefixes: str = _stored("")
    pushes_checked: str = _stored("")
    # Those of this clone's commits that are on the remote, separated by spaces.
    pushed_commits: str = _stored("")
    excludes_stamp: str = _stored("")
    excludes_file: bytes = _stored(b"")
    tidied_at: float = _stored(0)

    def __init__(self, db: Database) -> None:
        self.db = db

    def hooks_ran_at(self, client: str) -> float:
        """When this client last started a session with our hooks; 0 if never."""
        return float(self.db.get(f"hooks ran {client}", 0))

    def set_hooks_ran_at(self, client: str, now: float) -> None:
        self.db.set(f"hooks ran {client}", now)

    def last_branch(self, session: str) -> str:
        """The branch that the session's summary was last taken from."""
        return str(self.db.get(f"branch {session}", ""))

    def set_last_branch(self, session: str, branch: str) -> None:
        self.db.set(f"branch {session}", branch)

    def home_tree(self, session: str) -> str | None:
        """The worktree in which the session last started or was prompted."""
        tree: str | None = self.db.get(f"tree {session}", None)
        return tree

    def set_home_tree(self, session: str, tree: str) -> None:
        self.db.set(f"tree {session}", tree)

    def first_prompt(self, session: str) -> str:
        """The start of the session's first prompt. It is for the person's eyes only."""
        return str(self.db.get(f"prompt {session}", ""))

    def set_first_prompt(self, session: str, start: str) -> None:
        self.db.set(f"prompt {session}", start)

    def waiter(self, session: str) -> str:
        """The token of the one process that may wake this session."""
        return str(self.db.get(f"waiter {session}", ""))

    def set_waiter(self, session: str, token: str) -> None:
        self.db.set(f"waiter {session}", token)


class Topic:
    """The kinds of thing that are said, or done, only once."""

    # Stops that pass at the second try.
    STOPPED_AT_EDIT = "stopped"
    STOPPED_AT_FRAGMENT = "queued"
    STOPPED_AT_LINES = "lines"
    LINE_MET = "line"
    STOPPED_AT_COMMIT = "commits"

    # Notes.
    EDIT_MET = "settled"
    OVERLAP_NOTICE = "met"
    CONFLICT = "collision"
    MERGE_CONFLICT = "merge conflict"
    ANSWER = "answer"
    FRAGMENT_SKIPPED = "skipped"
    FRAGMENT_DROPPED = "dropped"
    OLD_VIEW = "old view"
    BROKEN_CONFIG = "config"
    FAILURE = "failure"
    UNCOMMITTED_FILE = "reminded"
    UNMERGED_FRAGMENT = "remind to merge"

    # Deeds.
    TRANSCRIPT_READ = "seeded"
    WOKEN = "woken"
    DECLINED = "declined"

    # A content that a session gave a file, in which no line is unowned.
    NO_UNOWNED_LINES = "all owned"


class Told:
    """What has been said once. Each thing is a `Topic` and the words that say which one."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def has(self, topic: str, *which: object) -> bool:
        return bool(self._db.value("SELECT 1 FROM told WHERE topic = ?", _key(topic, which)))

    def first_time(self, topic: str, *which: object, now: float) -> bool:
        """Record the thing, and say whether it is new. Only one process gets True."""
        statement = "INSERT OR IGNORE INTO told VALUES (?, ?)"
        return not self.has(topic, *which) and bool(
            self._db.run(statement, _key(topic, which), now)
        )


def _key(topic: str, which: tuple[object, ...]) -> str:
    return " ".join([topic, *map(str, which)])
