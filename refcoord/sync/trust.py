"""Reading the repository id and the roster from the remote's default branch (spec T1, S8)."""

import time
from contextlib import suppress

from refcoord.core.errors import RefcoordError
from refcoord.git.branches import (
    DefaultBranch,
    committed_file,
    fetch_default_branch,
    known_default_branch,
)
from refcoord.git.run import Git
from refcoord.git.transport import Transport
from refcoord.git.worktree import ROSTER, TEAM_CONFIG
from refcoord.protocol.roster import Roster, parse_roster
from refcoord.view.view import View


def roster_from(content: bytes | None) -> Roster | None:
    return None if content is None else parse_roster(content.decode("utf-8-sig", "replace"))


class DefaultBranchTrust:
    """The default branch as the user fetched it or as we last asked for it, whichever is newer."""

    def __init__(self, view: View, git: Git, transport: Transport, remote: str) -> None:
        self._view = view
        self._git = git
        self._transport = transport
        self._remote = remote
        self.repository: str = view.state.trusted_repository
        self.roster = roster_from(view.state.roster)

    def follow_fetches(self) -> None:
        branch = known_default_branch(self._git, self._remote, self._view.state.default_branch)
        if branch.on_remote and branch.tip != self._view.state.tracked_commit:
            trusted = self._view.state.trusted_commit or branch.tip + "^"
            if not self._git.succeeds("merge-base", "--is-ancestor", branch.tip, trusted):
                self._load(branch)
            self._view.state.tracked_commit = branch.tip

    def refresh(self, listed: bytes | None = None) -> None:
        if self._remote:
            last = self._view.state.trusted_commit
            self._load(fetch_default_branch(self._git, self._transport, self._remote, listed, last))
        self._view.state.trust_refreshed_at = time.time()

    def _load(self, branch: DefaultBranch) -> None:
        if not branch.tip or branch.tip == self._view.state.trusted_commit:
            return
        from refcoord.core.config import parse_settings

        config, roster = (
            committed_file(self._git, self._transport, branch.tip, path)
            for path in (TEAM_CONFIG, ROSTER)
        )
        self.roster = roster_from(roster)
        # A broken commit on the default branch does not change who we are.
        with suppress(RefcoordError):
            self.repository = parse_settings(config or b"", TEAM_CONFIG).repository
            if config and config != self._view.state.team_config:
                # For a worktree that lacks the file: an old branch, or a sparse checkout.
                self._view.state.team_config = config
                self._view.trees.outdate_settings()
        self._view.state.trusted_commit = branch.tip
        self._view.state.trusted_repository = self.repository
        self._view.state.roster = roster
        self._view.state.default_branch = branch.name
