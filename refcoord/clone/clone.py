"""A coordinated clone, as seen from one of its worktrees: its view, settings and standing."""

from __future__ import annotations

import os

from refcoord import __version__
from refcoord.core.errors import DamagedViewError, RefcoordError
from refcoord.core.model import Struct
from refcoord.git.worktree import TEAM_CONFIG, Worktree, find_worktree
from refcoord.system import fast
from refcoord.system.files import read_bytes, stamp
from refcoord.system.paths import real_path
from refcoord.view.database import Database, is_missing
from refcoord.view.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.core.config import Settings
    from refcoord.git.branches import DefaultBranch
    from refcoord.git.config import GitConfig
    from refcoord.git.run import Git

# Files in the state folder.
VIEW = "view.db"
STORE = "store"
JOURNAL = "journal"
OWN_CONFIG = "config.toml"
ID = "id"  # `init` has run: this clone publishes
OBSERVER = "observer"  # enforces others' claims by choice, and publishes nothing
OFF = "off"  # `uninstall` has run: the committed hooks do nothing here

# An upgrade may add a setting and keep the version number.
_SETTINGS_SOURCE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "core", "config.py")


def is_coordinated(tree: Worktree) -> bool:
    adopted = os.path.exists(tree.absolute(TEAM_CONFIG)) or os.path.exists(tree.state_path(ID))
    return adopted and not os.path.exists(tree.state_path(OFF))


class Clone(View):
    settings: Settings

    def __init__(self, tree: Worktree, db: Database | None = None) -> None:
        super().__init__(db or _open_view(tree))
        self.tree = tree
        self._branch: str | None = None
        # Set if the settings on disk are broken. The last good ones then stay in force.
        self.config_error: RefcoordError | None = None
        self.load_settings()

    @property
    def git(self) -> Git:
        from refcoord.git.run import Git

        return Git(self.tree.root)

    @property
    def publishes(self) -> bool:
        return os.path.exists(self.tree.state_path(ID))

    @property
    def is_writable(self) -> bool:
        """Whether the state folder can be written.

        A client's sandbox may make the git directory read-only.
        """
        return os.access(self.tree.state_dir, os.W_OK)

    @property
    def branch(self) -> str:
        """The branch that is checked out or being rebased; "" if HEAD is detached."""
        if self._branch is None:
            self._branch = self.tree.branch()
        if self._branch is None:
            self._branch = self.git.text("branch", "--show-current")
        return self._branch

    def is_changed_elsewhere(self, path: str) -> bool:
        """Whether work elsewhere may change a file. Every write asks, so it loads nothing."""
        return self.has_changes_to(path, self.tree.name, self.branch)

    def require_init(self) -> None:
        if not self.publishes:
            raise RefcoordError(
                "this clone only observes others' claims. To take part: refcoord init"
            )

    def default_branch(self, config: GitConfig | None = None) -> DefaultBranch:
        from refcoord.git.branches import default_branch

        state = self.state
        return default_branch(self.git, config, state.default_branch, state.trusted_commit)

    def worktree_named(self, name: str) -> Worktree | None:
        """One of this clone's worktrees, unless it has been removed."""
        if name == self.tree.name:
            return self.tree
        root = self.trees.root(name)
        tree = find_worktree(root) if root else None
        return tree if tree and (tree.name, tree.state_dir) == (name, self.tree.state_dir) else None

    def in_worktree(self, name: str) -> Clone | None:
        """The same clone, seen from one of its worktrees."""
        tree = self.worktree_named(name)
        return None if tree is None else self if tree is self.tree else Clone(tree, self.db)

    def load_settings(self) -> None:
        """Load the settings that apply in this worktree.

        Parsing TOML takes longer than a whole hook, so the result is kept in the view.
        """
        files = (self.tree.absolute(TEAM_CONFIG), self.tree.state_path(OWN_CONFIG))
        release = (__version__, os.path.getsize(_SETTINGS_SOURCE))
        current = ascii((release, self.tree.root, *map(stamp, files)))
        cached = self.trees.settings(self.tree.name, current) or self._parse_settings(current)
        self.settings = fast.loads(cached, lambda fields: Struct(**fields))

    def _parse_settings(self, current: str) -> str:
        import msgspec

        from refcoord.core.config import Settings

        try:
            # A branch from before the adoption has no config, and is coordinated all the same.
            settings = read_settings(self.tree, fallback=self.state.team_config)
        except RefcoordError as error:
            self.config_error = error
            current = ""
            last_good = self.trees.settings(self.tree.name)
            settings = msgspec.json.decode(last_good or "{}", type=Settings)
        else:
            self.config_error = None
            if team := read_bytes(self.tree.absolute(TEAM_CONFIG)):
                self.state.team_config = team
        encoded = msgspec.json.encode(settings).decode()
        self.trees.put(self.tree.name, self.tree.root, current, encoded)
        return encoded


def _open_view(tree: Worktree) -> Database:
    path = tree.state_path(VIEW)
    if is_missing(path):
        # An empty view in place of a lost one would let every claimed file be written.
        if any(os.path.exists(tree.state_path(name)) for name in (ID, STORE, JOURNAL)):
            raise DamagedViewError
        os.makedirs(tree.state_dir, exist_ok=True)
    return Database(path) if os.access(tree.state_dir, os.W_OK) else read_only_view(tree)


def read_only_view(tree: Worktree) -> Database:
    return Database(tree.state_path(VIEW), read_only=True)


def open_around(path: str) -> Clone | None:
    """The coordinated clone that holds a file or folder, if any does."""
    tree = find_worktree(real_path(path))
    return Clone(tree) if tree and is_coordinated(tree) else None


def read_settings(tree: Worktree, fallback: bytes = b"") -> Settings:
    from refcoord.core.config import parse_settings

    team = read_bytes(tree.absolute(TEAM_CONFIG))
    own_file = tree.state_path(OWN_CONFIG)
    return parse_settings(
        fallback if team is None else team, TEAM_CONFIG, read_bytes(own_file) or b"", own_file
    )
