"""Syncing a real clone: its remote, its mode, and one process at a time."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto

from refcoord.claims import edits, settle
from refcoord.clone.clone import STORE, Clone
from refcoord.clone.faults import describe, is_full
from refcoord.conflicts.news import news_fingerprint, tell_sessions
from refcoord.conflicts.presence import describe_unpushed
from refcoord.conflicts.scene import Scene
from refcoord.conflicts.tips import read_tips
from refcoord.core import limits, messages
from refcoord.core.errors import PushDeniedError, RemoteError
from refcoord.core.model import TERMINAL
from refcoord.core.text import plain
from refcoord.git.config import GitConfig
from refcoord.git.transport import NetworkOptions, Transport
from refcoord.git.worktree import ROSTER
from refcoord.inbox.tracking import track
from refcoord.peers.prefixes import learn_prefixes
from refcoord.peers.receipts import answer_and_relay
from refcoord.peers.warnings import warn_of_conflicts
from refcoord.sync import housekeeping
from refcoord.sync.branches import Listing, follow, left_out, list_branches
from refcoord.sync.disclosure import disclose
from refcoord.sync.exchange import Exchange
from refcoord.sync.identity import give_up_id, identify
from refcoord.sync.remote import GitRemote
from refcoord.sync.retraction import retract
from refcoord.sync.store import DamagedStoreError, Store
from refcoord.sync.trust import DefaultBranchTrust
from refcoord.system.locks import FileLock, LockTimeoutError
from refcoord.view.damage import discard_store
from refcoord.view.records import Ledger, TwinError

NO_REMOTE, OBSERVING, READ_ONLY, PUBLISHING = "no-remote", "observing", "read-only", "publishing"

MODES = {
    NO_REMOTE: "No remote",
    OBSERVING: "Fetched; this clone publishes nothing",
    READ_ONLY: "Fetched; the remote refuses this clone's pushes",
    PUBLISHING: "In sync",
}

_TURN_SECONDS = 60
_OFFLINE_TIMEOUT = 3


class Fetch(Enum):
    ALWAYS = auto()
    # Push straight away: if it is accepted, the view was current.
    IF_NEEDED = auto()
    # Make no traffic unless something waits.
    BEFORE_SENDING = auto()


@dataclass(frozen=True)
class SyncOptions:
    """What one sync should do."""

    fetch: Fetch = Fetch.ALWAYS
    push: bool = True
    presence: bool = True
    prune: bool = False
    # Ask for the roster, and try pushing again although the remote has refused before.
    thorough: bool = False
    # Download the branches that have moved, once the claims are in sync.
    branches: bool = False


@dataclass
class Outcome:
    mode: str
    # Why the remote could not be read or written, if it could not.
    failure: str = ""
    fetched: bool = False
    pushes: int = 0
    restored: int = 0
    listed: bool = True
    # Until a sync has had its turn, assume that something waits.
    unsent: bool = True
    warnings: list[str] = field(default_factory=list)


def sync(clone: Clone, options: SyncOptions, network: NetworkOptions) -> Outcome:
    """Sync once, warn of conflicts and tidy up.

    A failing remote or a full disk is an outcome: an error would deny what is recorded.
    """
    try:
        retract(clone, time.time())
        scene = None
        if options.presence:
            edits.review(clone)
            scene = _described_scene(clone)
        known = news_fingerprint(clone)
        outcome = _sync(clone, options, network, scene)
        warn_of_conflicts(clone, time.time())
        if options.fetch is not Fetch.IF_NEEDED:  # a claim does not wait for this
            is_current = news_fingerprint(clone) == known
            tell_sessions(scene if scene and is_current else _described_scene(clone))
        if options.branches:
            outcome.warnings += left_out(clone)
        housekeeping.tidy(clone, time.time())
    except Exception as error:
        if not is_full(error):
            raise
        return Outcome(_mode(clone), failure=describe(error).partition(".")[0])
    return outcome


def merge_stored(clone: Clone) -> None:
    """Verify what the store already holds, without the network."""
    config = GitConfig(clone.git)
    network = NetworkOptions(_OFFLINE_TIMEOUT, background=True)
    if remote_name(clone, config):
        with _turn(clone, network), connect(clone, config, network) as connection:
            connection.trust.follow_fetches()
            connection.exchange.merge()


@dataclass
class Connection:
    clone: Clone
    remote: GitRemote
    trust: DefaultBranchTrust
    exchange: Exchange
    transport: Transport
    code_remote: str

    def catch_up(self, *, thorough: bool, listing: Listing | None = None) -> None:
        """Pull, and ask for the default branch if that is due. Raises `RemoteError`.

        A `listing` is filled in, by the same request where one remote holds everything.
        """
        roster_age = time.time() - self.clone.state.trust_refreshed_at
        is_roster_due = thorough or not 0 <= roster_age < limits.ROSTER_FRESH
        if not (is_roster_due or listing):
            self.exchange.pull()
        elif self.clone.settings.sync.remote:
            if is_roster_due:
                with suppress(RemoteError):  # it may answer while the code's remote does not
                    self.trust.refresh(self._list_code_remote(listing))
            self.exchange.pull()
        else:
            listed = self.remote.list_refs()
            if is_roster_due:
                self.trust.refresh(listed)
            self.exchange.pull(fetch=self.remote.has_moved(listed))
            if listing:
                listing.answer = listed

    def _list_code_remote(self, listing: Listing | None) -> bytes | None:
        if listing is None:
            return None
        listing.answer = list_branches(self.transport, self.code_remote)
        return listing.answer


def remote_name(clone: Clone, config: GitConfig) -> str:
    """The remote that holds the coordination refs, or "" if there is none."""
    return clone.settings.sync.remote or config.code_remote()


@contextmanager
def connect(clone: Clone, config: GitConfig, network: NetworkOptions) -> Iterator[Connection]:
    """Open the store and set up an exchange, without any traffic. Needs the sync lock."""
    settings = clone.settings
    tree = clone.tree
    identity = identify(clone, config, time.time()) if clone.publishes else None
    transport = Transport(tree.root, config, network)
    with closing(Store(tree.state_path(STORE), config.object_format())) as store:
        name = remote_name(clone, config)
        remote = GitRemote(store, transport, config, name, settings.sync.prefix)
        trust = DefaultBranchTrust(clone, clone.git, transport, config.code_remote())
        exchange = Exchange(clone, remote, trust, identity, settings.repository)
        remote.roots_due = set(exchange.roots_due().values())
        try:
            yield Connection(clone, remote, trust, exchange, transport, config.code_remote())
        except RemoteError:
            store.verify()  # git reports a damaged store as it does a failed connection
            raise
        store.tidy()


def _described_scene(clone: Clone) -> Scene:
    scene = Scene(clone, time.time())
    describe_unpushed(scene)
    return scene


def _sync(
    clone: Clone, options: SyncOptions, network: NetworkOptions, scene: Scene | None
) -> Outcome:
    config = GitConfig(clone.git)
    learn_prefixes(clone, config)
    _take_stock(clone, config)
    if not remote_name(clone, config):
        return _sync_alone(clone)
    outcome = Outcome(_mode(clone))
    listing = None
    if options.branches and config.code_remote():
        listing = Listing(scene.tips if scene else read_tips(clone))
    try:
        with _turn(clone, network):
            try:
                _round(clone, config, network, options, outcome, listing)
            except DamagedStoreError:
                discard_store(clone.tree.state_path(STORE))  # the view holds all that was verified
                _round(clone, config, network, options, outcome, listing)
            except TwinError:
                give_up_id(clone)
                _round(clone, config, network, options, outcome, listing)
    except PushDeniedError as denial:
        _go_read_only(clone, str(denial))
    except (RemoteError, LockTimeoutError) as error:
        outcome.failure = plain(str(error), 300).rstrip(".")
        if not outcome.fetched:
            clone.state.failure = outcome.failure
            clone.state.tried_at = time.time()
    outcome.mode = _mode(clone)
    if listing and outcome.fetched:
        outcome.warnings += _follow(clone, config, network, listing, thorough=options.thorough)
    return outcome


def _follow(
    clone: Clone, config: GitConfig, network: NetworkOptions, listing: Listing, *, thorough: bool
) -> list[str]:
    """Download branches, and return any warning. No lock is held, so no claim waits for this."""
    transport = Transport(clone.tree.root, config, network)
    try:
        if listing.answer is None:
            listing.answer = list_branches(transport, config.code_remote())
        follow(clone, config, transport, listing, thorough=thorough)
    except RemoteError as error:
        cause = plain(str(error), 300).rstrip(".")
        return [f"cannot download branches, so conflicts with them may go unseen: {cause}"]
    return []


def _turn(clone: Clone, network: NetworkOptions) -> FileLock:
    timeout = network.timeout if network.background else _TURN_SECONDS
    return FileLock(clone.tree.state_path("sync.lock"), timeout)


def _round(
    clone: Clone,
    config: GitConfig,
    network: NetworkOptions,
    options: SyncOptions,
    outcome: Outcome,
    listing: Listing | None,
) -> None:
    with connect(clone, config, network) as connection:
        try:
            _run(clone, config, connection, options, listing)
        finally:
            _report(clone, connection.exchange, outcome)


def _take_stock(clone: Clone, config: GitConfig) -> None:
    """Bring this clone's fragments, disclosures and receipts up to date with the view."""
    now = time.time()
    track(clone, now)
    disclose(clone, config, now)
    answer_and_relay(clone, now)


def _run(
    clone: Clone,
    config: GitConfig,
    connection: Connection,
    options: SyncOptions,
    listing: Listing | None,
) -> None:
    exchange = connection.exchange
    connection.trust.follow_fetches()
    may_push = options.push and (options.thorough or _mode(clone) == PUBLISHING)
    # Presence that is not due yet still rides along with a push that happens anyway.
    presence = may_push and (options.presence or exchange.has_unsent(presence=False))
    if options.fetch is Fetch.BEFORE_SENDING and not (
        presence and exchange.has_unsent(presence=True)
    ):
        return
    if options.fetch is not Fetch.IF_NEEDED or not may_push:
        connection.catch_up(thorough=options.thorough, listing=listing)
        _take_stock(clone, config)
    if may_push:
        exchange.publish(presence=presence, prune=options.prune)
        if exchange.pushes:
            clone.state.read_only = ""
        elif not exchange.has_fetched:
            exchange.pull()  # nothing was sent, so nothing has shown that the view is current
            exchange.publish(presence=presence)


def _sync_alone(clone: Clone) -> Outcome:
    """Confirm every claim and fold, since with no remote there is nobody to ask."""
    now = time.time()
    with clone.db:
        settle.drop_expired(clone, limits.EXPIRED_CLAIM_KEPT, now)
        clone.claims.confirm_own()
        clone.fragments.confirm_own_folds()
        clone.state.failure = ""
        clone.state.tried_at = now
    return Outcome(NO_REMOTE, unsent=False)


def _destination(clone: Clone) -> str:
    return f"{clone.settings.sync.remote} {clone.settings.sync.prefix}"


def _mode(clone: Clone) -> str:
    if not clone.publishes:
        return OBSERVING
    return READ_ONLY if clone.state.read_only == _destination(clone) else PUBLISHING


def _go_read_only(clone: Clone, denial: str) -> None:
    text = messages.read_only(denial, clone.settings.sync.prefix)
    if _mode(clone) != READ_ONLY:
        now = time.time()
        live = [s.session for s in clone.sessions.own() if s.client and s.is_live(now)]
        for session in {TERMINAL, *live}:
            clone.sessions.notify(session, text, now, topic=READ_ONLY)
    clone.state.read_only = _destination(clone)
    clone.state.denial = text


def _report(clone: Clone, exchange: Exchange, outcome: Outcome) -> None:
    ledger = Ledger(clone.db)
    roster = exchange.trust.roster
    outcome.fetched = exchange.has_fetched
    outcome.pushes = exchange.pushes
    outcome.restored = exchange.restored if exchange.pushes else 0
    outcome.listed = exchange.is_listed
    outcome.unsent = exchange.has_unsent(presence=True)
    outcome.warnings = [*sorted(exchange.problems), *ledger.doubts(time.time())]
    if roster and roster.bad_lines:
        lines = ", ".join(map(str, roster.bad_lines[:10]))
        outcome.warnings.append(f"{ROSTER} has lines that cannot be read: {lines}")
    if not outcome.listed:
        outcome.warnings.append(messages.NOT_LISTED)
