"""The detached process that hooks start: one sync, or a watch that ends by itself."""

import os
import random
import sys
import time

from refcoord.errors import RefcoordError
from refcoord.ops.freshness import LEASE, SEND, WATCH
from refcoord.ops.sync import NO_REMOTE, OBSERVING, READ_ONLY, Fetch, Outcome, Plan, sync
from refcoord.rules import limits
from refcoord.rules.contests import presence_interval
from refcoord.rules.model import HERE
from refcoord.storage.clone import VIEW, Clone, is_coordinated
from refcoord.storage.locks import FileLock
from refcoord.storage.transport import Attendance
from refcoord.storage.worktree import find_worktree

_UNATTENDED = Attendance(timeout=30, background=True)
_TICK = 0.25
_IDLE_AFTER, _IDLE_SLOWDOWN = 5 * limits.MINUTE, 4
_FIRST_BACK_OFF, _LONGEST_BACK_OFF = 2, 5 * limits.MINUTE


def main() -> None:
    job, root = sys.argv[1:]
    tree = find_worktree(root)
    if tree is None or not os.path.exists(tree.state_path(VIEW)):
        return
    clone = Clone(tree)
    if job == WATCH:
        with FileLock(tree.state_path("watch.lock"), patience=5):
            Watcher(clone).run()
    else:
        _sync(clone, Plan(push=job == SEND, presence=job == SEND))


def _sync(clone: Clone, plan: Plan) -> Outcome:
    try:
        return sync(clone, plan, _UNATTENDED)
    except RefcoordError as error:
        # Nobody sees this process's output. The next hook shows what is stored here.
        clone.db.set({"failure": str(error), "tried_at": time.time()})
        return Outcome("", failure=str(error))


class Watcher:
    """Sends what hooks record, and polls while an agent session is live."""

    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._view_file = os.stat(clone.tree.state_path(VIEW))
        self._changes_seen = -1
        self._unsent = False
        self._was_live = False
        self._failures = 0
        self._retry_at = self._leased_until = 0.0
        self._needed_at = time.time()

    def run(self) -> None:
        while self._is_wanted():
            now = time.time()
            if not LEASE * 0.75 < self._leased_until - now <= LEASE:
                self._leased_until = now + LEASE
                self._clone.db.set({"watched_until": self._leased_until})
            if now >= self._retry_at and not self._step(now):
                return
            time.sleep(_TICK)
        self._clone.db.set({"watched_until": 0})

    def _step(self, now: float) -> bool:
        """Sync if there is reason to. False when there will be no more."""
        db, settings = self._clone.db, self._clone.settings.sync
        live = self._clone.sessions.live(now)
        last_seen = max((s.seen for s in live if s.clone == HERE), default=0)
        changed = db.foreign_changes() != self._changes_seen or self._was_live != bool(last_seen)
        self._changes_seen, self._was_live = db.foreign_changes(), bool(last_seen)
        if last_seen or changed:
            self._needed_at = now
        poll = settings.poll_seconds * (_IDLE_SLOWDOWN if now - last_seen > _IDLE_AFTER else 1)
        poll_due = last_seen and not 0 <= now - db.get("fetched_at", 0) < poll
        interval = presence_interval(len({s.clone for s in live}), settings.pushes_per_minute)
        presence_due = not 0 <= now - db.get("presence_at", 0) < interval
        if poll_due or changed or (self._unsent and (presence_due or self._failures)):
            fetch = Fetch.ALWAYS if poll_due else Fetch.BEFORE_SENDING
            outcome = _sync(self._clone, Plan(fetch=fetch, presence=presence_due))
            if outcome.mode == NO_REMOTE:
                return False  # The lease stays, so that hooks do not start us again at once.
            self._note(outcome)
        return (
            bool(last_seen) or (self._unsent and now - self._needed_at < limits.DAY) or self._stay()
        )

    def _note(self, outcome: Outcome) -> None:
        self._unsent = outcome.unsent and outcome.mode not in (OBSERVING, READ_ONLY)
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
            self._clone.db.set({"watched_until": 0})
        return False

    def _is_wanted(self) -> bool:
        tree = self._clone.tree
        try:
            same_view = os.path.samestat(self._view_file, os.stat(tree.state_path(VIEW)))
        except OSError:
            return False
        if not (same_view and os.path.isdir(tree.root) and is_coordinated(tree)):
            return False
        self._clone.load_settings()
        return self._clone.settings.sync.background
