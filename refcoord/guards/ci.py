"""The gate for CI and servers. It needs no key, no local state and no right to push."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

from refcoord.clone.clone import OWN_CONFIG
from refcoord.conflicts.forecast import Conflict
from refcoord.core.config import Settings, Sync, parse_settings
from refcoord.core.errors import RefcoordError, RemoteError
from refcoord.core.text import plain
from refcoord.git import history
from refcoord.git.branches import committed_file, fetch_default_branch, known_default_branch
from refcoord.git.config import GitConfig
from refcoord.git.history import fork_point
from refcoord.git.run import Git
from refcoord.git.shallow import Revisions
from refcoord.git.transport import NetworkOptions, Transport
from refcoord.git.worktree import ROSTER, TEAM_CONFIG, Worktree
from refcoord.guards.ci_conflicts import conflicts_of_commit
from refcoord.guards.exemptions import CheckContext, Finding
from refcoord.guards.findings import findings_in, judge, less_shared
from refcoord.guards.inbox import second_folds
from refcoord.guards.push import Update, carries_code
from refcoord.protocol.roster import Roster
from refcoord.sync.exchange import Exchange
from refcoord.sync.remote import GitRemote
from refcoord.sync.store import Store
from refcoord.sync.trust import roster_from
from refcoord.system.files import read_bytes
from refcoord.view.database import MEMORY, Database
from refcoord.view.records import Ledger
from refcoord.view.view import View

_ON_THE_SERVER = NetworkOptions(timeout=60, background=True)


@dataclass
class Report:
    findings: list[Finding]
    commits: int
    warnings: list[str]
    # They never fail a check.
    conflicts: list[Conflict] = field(default_factory=list)

    @property
    def violations(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.exemption]


@dataclass
class _Policy:
    """The settings and roster of one commit, which no refresh can change."""

    settings: Settings
    repository: str
    roster: Roster | None

    def refresh(self) -> None:
        pass


def check(
    tree: Worktree, base: str, head: str, branch: str | None, remote: str, network: NetworkOptions
) -> Report:
    """Judge the commits in `base..head` by the policy of `base`."""
    git = Git(tree.root)
    config = GitConfig(git)
    origin = config.code_remote()
    if not origin:
        raise RefcoordError("cannot check: there is no remote to fetch claims from. Add one.")
    transport = Transport(tree.root, config, network)
    revisions = Revisions(git, transport, origin, tree.common_dir)
    try:
        default = fetch_default_branch(git, transport, origin)
        head_id = revisions.resolve(head)
        base_id = revisions.resolve(default.tip if history.is_null(base) else base)
        revisions.connect(base_id, head_id)
        own_file = tree.state_path(OWN_CONFIG)
        policy = _policy_at(git, transport, base_id, read_bytes(own_file) or b"", own_file)
        source = remote or policy.settings.sync.remote or origin
        merged = bool(default.tip) and git.succeeds(
            "merge-base", "--is-ancestor", head_id, default.tip
        )
        check_context = CheckContext(
            branch=revisions.branch_named(head) if branch is None else branch,
            default_branch=default.name,
            merged=merged,
        )
        upstream = [base_id] if merged or not default.tip else [base_id, default.tip]
        with _fetched_view(config, transport, source, policy) as view:
            # A partial checkout may lack these commits' files.
            git = git.using(GIT_NO_LAZY_FETCH="0")
            report = _judge(git, view, policy, check_context, head_id, upstream, upstream)
    except RemoteError as error:
        raise RefcoordError(f"cannot check: {error}. Make sure the remote can be read.") from None
    if report.commits and not merged:
        try:
            report.conflicts = conflicts_of_commit(
                tree, policy.settings, head_id, check_context, network
            )
        except Exception as error:  # the verdict stands, whatever became of the forecast
            report.warnings.append(f"cannot forecast merge conflicts: {plain(str(error))}")
    return report


def check_received(git: Git, updates: list[Update]) -> Report:
    """Judge a push on the server, by the policy of its default branch."""
    report = Report([], 0, [])
    # HEAD may name a branch that nobody has pushed, as after a plain `git init --bare`.
    default = known_default_branch(git, "", git.text("branch", "--show-current"))
    updates = [update for update in updates if carries_code(update, Sync().prefix)]
    if not (updates and default.tip):
        return report
    config = GitConfig(git)
    default_ref = f"refs/heads/{default.name}"
    transport = Transport(git.folder, config, _ON_THE_SERVER)
    pushed = next((update.new for update in updates if update.ref == default_ref), default.tip)
    policy = _server_policy(git, transport, default.tip, pushed)
    sync = policy.settings.sync
    updates = [update for update in updates if carries_code(update, sync.prefix)]
    if not updates:
        return report
    with _fetched_view(config, transport, sync.remote or git.folder, policy) as view:
        for update in updates:
            branch = update.ref.removeprefix("refs/heads/")
            check_context = CheckContext(branch=branch, default_branch=default.name)
            known = [default.tip] if update.ref == default_ref else ["--branches"]
            shared = [default.tip] if history.is_null(update.old) else [default.tip, update.old]
            part = _judge(git, view, policy, check_context, update.new, known, shared)
            report = Report(
                report.findings + part.findings, report.commits + part.commits, part.warnings
            )
    return report


def _judge(
    git: Git,
    view: View,
    policy: _Policy,
    check_context: CheckContext,
    head: str,
    known: list[str],
    shared: list[str],
) -> Report:
    now = time.time()
    settings = policy.settings
    changes = history.committed_changes(git, [head, "--not", *known])
    findings = [
        f for change in changes for f in findings_in(git, view, settings, change, None, now)
    ]
    findings = judge(view, settings, findings, check_context)
    if findings:
        fork_points = [fork_point(git, commit, head) for commit in shared]
        findings = less_shared(git, findings, head, [*shared, *fork_points])
    findings += judge(view, settings, second_folds(git, head, changes, shared), check_context)
    return Report(findings, len(changes), view.problems() + Ledger(view.db).doubts(now))


def _policy_at(
    git: Git, transport: Transport, commit: str, own: bytes = b"", own_file: str = ""
) -> _Policy:
    config, roster = (committed_file(git, transport, commit, p) for p in (TEAM_CONFIG, ROSTER))
    settings = parse_settings(config or b"", f"{TEAM_CONFIG} in {commit[:10]}", own, own_file)
    return _Policy(settings, settings.repository, roster_from(roster))


def _server_policy(git: Git, transport: Transport, tip: str, pushed: str) -> _Policy:
    """The policy at `tip`, with the pushed settings if its own are broken.

    Broken settings must not lock out the push that repairs them.
    """
    with suppress(RefcoordError):
        return _policy_at(git, transport, tip)
    config = git.raw("cat-file", "blob", f"{pushed}:{TEAM_CONFIG}", ok=(0, 128))
    settings = parse_settings(config, f"{TEAM_CONFIG} on the default branch")
    roster = roster_from(committed_file(git, transport, tip, ROSTER))
    return _Policy(settings, settings.repository, roster)


@contextmanager
def _fetched_view(
    config: GitConfig, transport: Transport, source: str, policy: _Policy
) -> Iterator[View]:
    with (
        tempfile.TemporaryDirectory(prefix="refcoord-") as scratch,
        closing(Store(os.path.join(scratch, "store"), config.object_format())) as store,
        closing(Database(MEMORY)) as db,
    ):
        remote = GitRemote(store, transport, config, source, policy.settings.sync.prefix)
        Exchange(View(db), remote, policy).pull()
        yield View(db)
