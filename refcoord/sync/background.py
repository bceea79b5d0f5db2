"""The detached process that hooks start: one sync, or a watch that ends by itself."""

import os
import random
import sys
import time
from contextlib import suppress

from refcoord.claims import edits
from refcoord.clone.clone import VIEW, Clone, is_coordinated
from refcoord.conflicts.presence import describe_unpushed
from refcoord.conflicts.scene import Scene
from refcoord.conflicts.tips import read_tips
from refcoord.core import limits
from refcoord.core.errors import RefcoordError
from refcoord.core.model import HERE
from refcoord.git.transport import NetworkOptions
from refcoord.git.worktree import find_worktree
from refcoord.protocol import pacing, records
from refcoord.protocol.pacing import Team, Told
from refcoord.protocol.records import CLAIMS, PRESENCE, AnyDocument, PresenceDocument
from refcoord.sync.rebuild import recover
from refcoord.sync.run import NO_REMOTE, OBSERVING, READ_ONLY, Fetch, Outcome, SyncOptions, sync
from refcoord.sync.trigger import LEASE, SEND, WATCH
from refcoord.system.installation import is_replaced
from refcoord.system.locks import FileLock
from refcoord.view.records import Ledger
from refcoord.view.sections import SECTIONS
from refcoord.view.view import View

_UNATTENDED = NetworkOptions(timeout=30, background=True)
_TICK = 0.25
# Git runs no hook of ours for a reset, a rebase or a commit made by some tools.
_LOOK_AT_BRANCHES = 5
_FIRST_BACK_OFF, _LONGEST_BACK_OFF = 2, 5 * limits.MINUTE


def main() -> None:
    job, root = sys.argv[1:]
    tree = find_worktree(root)
    if tree is None or not os.path.exists(tree.state_path(VIEW)):
        return
    try:
        _work(job, Clone(tree))
    except Exception as error:
        if not recover(error, [tree]):  # the next hook starts a new watcher
            raise


class Watcher:
    """Sends what hooks record, and polls while an agent session is live."""

    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._view_file = os.stat(clone.tree.state_path(VIEW))
        self._changes_seen = -1
        self._pace = pacing.Pace(clone.settings.sync)
        self._was_live = False
        self._failures = 0
        self._retry_at = self._leased_until = 0.0
        self._needed_at = time.time()
        self._followed_at = self._branches_seen_at = 0.0
        self._branches_seen = ""

    def run(self) -> None:
        while self._is_wanted():
            now = time.time()
            if not LEASE * 0.75 < self._leased_until - now <= LEASE:
                self._leased_until = now + LEASE
                self._clone.state.watched_until = self._leased_until
            if now >= self._retry_at and not self._step(now):
                return
            time.sleep(_TICK)
        self._clone.state.watched_until = 0

    def _step(self, now: float) -> bool:
        """Sync if there is reason to, and say whether to go on watching."""
        db = self._clone.db
        sessions = self._clone.sessions.own()
        live = {s.session: s.seen for s in sessions if s.client and s.is_live(now)}
        last_seen = max(live.values(), default=0)
        changed = db.foreign_changes() != self._changes_seen or self._was_live != bool(live)
        self._changes_seen = db.foreign_changes()
        self._was_live = bool(live)
        has_moved = self._have_branches_moved(now, is_urgent=changed and not live)
        changed = changed or has_moved
        if live or changed:
            self._needed_at = now
        if changed:
            self._look(now)
        interval = self._pace.poll_interval(last_seen, now)
        is_fresh = 0 <= now - self._clone.state.fetched_at < interval
        if live and not 0 <= now - self._followed_at < interval:
            is_fresh = False  # the fetches of hooks and commands download no branches
        poll_due = (live or self._unsent) and not is_fresh
        pressing = has_pressing_news(self._clone, self._pace.told)
        presence_due = self._pace.due_at(live, now, pressing=pressing) <= now
        if (has_moved or (changed and not live)) and not presence_due:
            with suppress(RefcoordError):  # or a person's commit would leave nothing to wait for
                edits.review(self._clone)
                describe_unpushed(Scene(self._clone, now))
        if poll_due or changed or (self._unsent and (presence_due or self._failures)):
            fetch = Fetch.ALWAYS if poll_due else Fetch.BEFORE_SENDING
            follows = bool(poll_due and live)
            if follows:
                self._followed_at = now
            options = SyncOptions(fetch=fetch, presence=presence_due, branches=follows)
            outcome = _sync(self._clone, options)
            if outcome.mode == NO_REMOTE:
                return False  # The lease stays, so that hooks do not start us again at once.
            self._look(max(now, time.time()))
            self._note(outcome, now)
        return bool(live) or (self._unsent and now - self._needed_at < limits.DAY) or self._stay()

    def _have_branches_moved(self, now: float, *, is_urgent: bool) -> bool:
        if not is_urgent and 0 <= now - self._branches_seen_at < _LOOK_AT_BRANCHES:
            return False
        self._branches_seen_at = now
        before = self._branches_seen
        with suppress(RefcoordError):
            self._branches_seen = read_tips(self._clone).fingerprint
        return self._branches_seen != before

    @property
    def _unsent(self) -> bool:
        return self._pace.waiting_since is not None

    def _look(self, now: float) -> None:
        """Read what only a sync changes, be it ours or a command's."""
        clone = self._clone
        pace = self._pace
        pace.settings = clone.settings.sync
        fetched_at, pushed_at = clone.state.fetched_at, clone.state.presence_at
        if (fetched_at, pushed_at) == (pace.team.fetched_at, pace.pushed_at):
            return
        pace.told = last_told(clone)
        pace.observe(team(clone, pace.window, now))
        if pushed_at != pace.pushed_at:
            pace.spend(pushed_at)
        if pace.grace != clone.state.grace:
            clone.state.grace = pace.grace

    def _note(self, outcome: Outcome, now: float) -> None:
        unsent = outcome.unsent and outcome.mode not in (OBSERVING, READ_ONLY)
        self._pace.waiting_since = (self._pace.waiting_since or now) if unsent else None
        self._failures = self._failures + 1 if outcome.failure else 0
        if self._failures:
            longest = limits.MINUTE if outcome.fetched else _LONGEST_BACK_OFF
            pause = min(_FIRST_BACK_OFF * 2 ** min(self._failures, 10), longest)
            self._retry_at = time.time() + pause * random.uniform(0.5, 1)

    def _stay(self) -> bool:
        """Give up the lease, unless a hook has just written and counts on us."""
        with self._clone.db:
            if self._clone.db.foreign_changes() != self._changes_seen:
                return True
            self._clone.state.watched_until = 0
        return False

    def _is_wanted(self) -> bool:
        tree = self._clone.tree
        try:
            same_view = os.path.samestat(self._view_file, os.stat(tree.state_path(VIEW)))
        except OSError:
            return False
        if is_replaced() or not (same_view and os.path.isdir(tree.root) and is_coordinated(tree)):
            return False
        self._clone.load_settings()
        return self._clone.settings.sync.background


def team(view: View, window: float, now: float) -> Team:
    fetched_at = view.state.fetched_at
    ledger = Ledger(view.db)
    own_id = view.state.clone_id
    # What a fetch brings after a night away is not recent, so ask when it was signed.
    issued = {
        (held.kind, held.clone): min(held.received, records.decode(record.body).issued)
        for held in ledger.held()
        if held.clone != own_id and fetched_at - window < held.received <= now
        if (record := ledger.record(held.kind, held.clone))
    }
    return Team(
        fetched_at=fetched_at,
        active=len({HERE, *(session.clone for session in view.sessions.live(now))}),
        pushes=frozenset(
            (clone, at)
            for (kind, clone), at in issued.items()
            if kind == PRESENCE and at != issued.get((CLAIMS, clone))
        ),
    )


def has_pressing_news(view: View, told: Told) -> bool:
    """Whether there is more to tell than how the sessions are doing."""
    return any(section.has_pressing(view, since=told.at) for section in SECTIONS)


def last_told(view: View) -> Told:
    record = Ledger(view.db).record(PRESENCE, view.state.clone_id)
    return told_by(records.decode(record.body)) if record else Told()


def told_by(document: AnyDocument) -> Told:
    if not isinstance(document, PresenceDocument):
        return Told()
    running = {s.session: s.seen for s in document.sessions if not s.ended}
    return Told(running, at=document.issued, grace=document.grace)


def _work(job: str, clone: Clone) -> None:
    if job == WATCH:
        with FileLock(clone.tree.state_path("watch.lock"), timeout=5):
            Watcher(clone).run()
    else:
        _sync(clone, SyncOptions(push=job == SEND, presence=job == SEND))


def _sync(clone: Clone, options: SyncOptions) -> Outcome:
    try:
        return sync(clone, options, _UNATTENDED)
    except RefcoordError as error:
        # Nobody sees this process's output. The next hook shows what is stored here.
        clone.state.failure = str(error)
        clone.state.tried_at = time.time()
        return Outcome("", failure=str(error))
