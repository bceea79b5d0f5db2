"""The month's clones: the real pacing, documents and store, without git's transport."""

import math
import os
import random
from collections import deque

from refcoord.claims import settle
from refcoord.core import limits
from refcoord.core.model import HERE
from refcoord.git.run import Git
from refcoord.protocol import clocks, pacing, records
from refcoord.protocol.records import CLAIMS, PRESENCE
from refcoord.sync import background, housekeeping, send
from refcoord.sync.exchange import Exchange
from refcoord.sync.receive import BODY, SIGNATURE, ref_of
from refcoord.sync.store import Store
from refcoord.view import projection
from refcoord.view.database import MEMORY, Database
from refcoord.view.records import Ledger
from refcoord.view.view import View
from tests.support.simulation import identity_of
from tests.tools.month.conflicts import Change

REPOSITORY = "shop"
# From the decision to push until a fetch can see it. Clones that decide within it do not know
# of each other.
PUSH_SECONDS = 1


class Host:
    """One real store. It is the remote, and also what a clone that fetches each push holds."""

    repository, roster = REPOSITORY, None

    def __init__(self, folder, agenda):
        self.agenda, self.store = agenda, Store(os.path.join(folder, "store"), "sha1")
        self.listing, self.read, self.size = self.store.listing, self.store.read, self.store.size
        self._tips, self._pushes = {}, 0
        self.live_until, self._lone_pushes = {}, deque(maxlen=1000)
        self._active = (0, 0)
        # While set, the store is tidied after each push, as a clone would, and measured.
        self.store_sizes = None
        # While not, pushes are only counted.
        self.keeps_documents = True

    def fetch(self):
        """The store holds every push already."""

    def tips(self):
        return dict(self._tips)

    def push(self, changes):
        for ref, files in changes.items():
            tip = self._tips.pop(ref, None)
            if files is not None:
                chain = not self.store.is_long(tip)
                self._tips[ref] = self.store.commit(tip, files, self.agenda.now, chain=chain)
            self.store.set_tip(ref, self._tips.get(ref))
        if self.store_sizes is not None:
            self.store.tidy()
            self._pushes += 1
            if not self.store_sizes or self._pushes % 10 == 0:
                self.store_sizes.append(_bytes_in(self.store.path))

    def note_lone_push(self, clone):
        self._lone_pushes.appendleft((self.agenda.now, clone))

    def team(self, clone, polling_since, fetched_at, window):
        """What `background.team` would have found in the view of a clone that polled meanwhile."""
        pushes, pushers = set(), set()
        for at, pusher in self._lone_pushes:
            if at <= fetched_at - window:
                break
            is_visible = pusher != clone and at + PUSH_SECONDS <= fetched_at
            if is_visible and (at > polling_since or pusher not in pushers):
                pushes.add((pusher, at))
                pushers.add(pusher)
        now = self.agenda.now
        if self._active[0] != now // 5:
            self._active = now // 5, sum(now < until for until in self.live_until.values())
        unlisted = self.live_until.get(clone, 0) <= now
        return pacing.Team(fetched_at, self._active[1] + unlisted, frozenset(pushes))

    def reachable(self):
        """How many objects the refs reach, and their size as one pack."""
        git = Git(self.store.path)
        count = int(git.text("--git-dir=.", "rev-list", "--all", "--objects", "--count"))
        return count, len(git.raw("--git-dir=.", "pack-objects", "--all", "--stdout", "-q"))


class Member:
    """A clone that only publishes. It stands in for `Watcher`, and jumps to its next decision."""

    def __init__(self, name, host, settings, figures, seed, view_file=MEMORY):
        self.host, self.agenda, self.figures = host, host.agenda, figures
        self.chance = random.Random(f"{seed} {name}")
        self.identity, self.view = identity_of(name), View(Database(view_file))
        Ledger(self.view.db).note_signer(HERE, self.identity.signer, self.agenda.now)
        self._pace = pacing.Pace(settings, random.Random(f"{seed} {name} pace"))
        self._live, self._last_records, self._unseen_edits = {}, {}, []
        self._unseen_changes = []
        self._polling_since = self._fetched_at = 0
        self._wake_at = math.inf

    def tidy(self):
        settle.drop_expired(self.view, limits.EXPIRED_CLAIM_KEPT, self.agenda.now)
        housekeeping.tidy_view(self.view, self.agenda.now)

    def note_edit(self, session, resumed):
        """A session has begun on a file."""
        now = self.agenda.now
        self._unseen_edits.append(now)
        # One that had really lapsed, after an hour's pause, is rightly taken for gone.
        told = self._pace.told
        lapses = told.seen.get(session, now) + limits.SESSION_LAPSES + told.grace
        self.figures.lapsed_edits += now > lapses > resumed

    def note_change(self, branch, path, hunk):
        change = Change(self.identity.clone, branch, hunk, self.agenda.now)
        self._unseen_changes.append(change)
        self.figures.conflicts.note(path, change)

    def note(self, session, *, claims):
        """A hook has written to the view."""
        self._live[session.session] = session
        self._pace.waiting_since = self._pace.waiting_since or self.agenda.now
        if claims:
            self._send(CLAIMS, PRESENCE)
        else:
            self._step()

    def _step(self):
        now, pace = self.agenda.now, self._pace
        self._live = {name: s for name, s in self._live.items() if now < s.live_until}
        live = {name: session.seen for name, session in self._live.items()}
        poll = pace.poll_interval(max(live.values(), default=0), now)
        if now - self._fetched_at > limits.SESSION_LAPSES:
            self._polling_since = self._fetched_at = now
        self._fetched_at += (now - self._fetched_at + 1e-3) // poll * poll
        self._look()
        pressing = background.has_pressing_news(self.view, pace.told)
        due = pace.due_at(live, now, pressing=pressing)
        if due <= now:
            self._send(PRESENCE)
            return
        # Skip the polls during a hold, and most of those that are far from its turn.
        quiet = pace.held_until - now if pace.turn_at(pressing=pressing) <= now else (due - now) / 2
        polls = 1 + max(quiet, 0) // poll
        if (wake_at := min(due, self._fetched_at + polls * poll)) < self._wake_at:
            self._wake_at = wake_at
            self.agenda.at(wake_at, self._wake)

    def _wake(self):
        if self._wake_at == self.agenda.now:
            self._wake_at = math.inf
            self._step()

    def _look(self):
        polled = (self._polling_since, self._fetched_at)
        if self._fetched_at != self._pace.team.fetched_at:
            self._pace.observe(self.host.team(self.identity.clone, *polled, self._pace.window))

    def _send(self, *kinds):
        now = self.agenda.now
        self._pace.waiting_since, self._wake_at = None, math.inf
        self.view.state.grace = self._pace.grace
        if self.host.keeps_documents:
            documents = self._publish(kinds)
            kinds = documents.keys()
            told = background.told_by(documents.get(PRESENCE))
        else:
            self.view.db.run("UPDATE claims SET confirmed_until = expires WHERE clone = ''")
            running = {name: s.seen for name, s in self._live.items() if not s.ended}
            told = pacing.Told(running, self._pace.grace, int(now))
        if kinds:
            self._fetched_at = now
            self.figures.note_push(CLAIMS if CLAIMS in kinds else PRESENCE, now)
        if PRESENCE in kinds:
            self._note_presence(told, alone=CLAIMS not in kinds)

    def _note_presence(self, told, *, alone):
        now, self._pace.told = self.agenda.now, told
        lapses = max(told.seen.values(), default=0) + limits.SESSION_LAPSES + told.grace
        self.host.live_until[self.identity.clone] = clocks.deadline(now, lapses, now)
        if alone:
            self.host.note_lone_push(self.identity.clone)
        self._look()
        self._pace.spend(now)
        seen_at = now + PUSH_SECONDS + self.chance.uniform(0, self._pace.settings.poll_seconds)
        self.figures.delays += [seen_at - at for at in self._unseen_edits]
        self._unseen_edits = []
        for change in self._unseen_changes:
            change.seen_at = seen_at
        self._unseen_changes = []

    def _publish(self, kinds):
        """Push the documents that are news, and return them by their kind."""
        view, identity, now = self.view, self.identity, self.agenda.now
        documents = [send.presence_document(view, identity, REPOSITORY, now)]
        if CLAIMS in kinds:
            documents.append(send.claims_document(view, identity, REPOSITORY, [], now))
        news = {d.kind: d for d in documents if send.is_news(d, self._last_records.get(d.kind))}
        changes = {}
        for kind, document in news.items():
            document.sequence = 1 + (view.state.sequence or document.issued)
            view.state.sequence = document.sequence
            record = self._last_records[kind] = records.seal(document, identity.key)
            projection.project(view, document, identity.clone, now)
            files = {BODY: record.body, SIGNATURE: record.signature}
            changes[ref_of(kind, identity.clone)] = {identity.clone + n: files[n] for n in files}
        self.host.push(changes)
        return news


class Observer(Member):
    """A member that also fetches, verifies and compacts, by the real exchange, every few hours."""

    _verified_at = 0

    def __init__(self, name, host, settings, figures, seed, view_file):
        super().__init__(name, host, settings, figures, seed, view_file)
        self._view_file = view_file

    def database_bytes(self):
        self._exchange().pull()
        self.view.db.value("PRAGMA wal_checkpoint(TRUNCATE)")
        return os.path.getsize(self._view_file)

    def _exchange(self):
        parts = (self.view, self.host, self.host, self.identity, REPOSITORY)
        return Exchange(*parts, clock=lambda: self.agenda.now)

    def _publish(self, kinds):
        if self.agenda.now - self._verified_at < 5 * limits.HOUR:
            return super()._publish(kinds)
        self._verified_at = self.agenda.now
        exchange, ledger = self._exchange(), Ledger(self.view.db)
        exchange.pull()
        exchange.publish()
        assert not exchange.problems, exchange.problems
        held = {kind: ledger.record(kind, self.identity.clone) for kind in (CLAIMS, PRESENCE)}
        news = {kind: new for kind, new in held.items() if new != self._last_records.get(kind)}
        self._last_records |= news
        return {kind: records.decode(record.body) for kind, record in news.items() if record}


def _bytes_in(folder):
    return sum(
        os.path.getsize(os.path.join(root, name))
        for root, _, names in os.walk(folder)
        for name in names
    )
