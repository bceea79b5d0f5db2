"""One clone and what its two sessions do. All is the product's code, but for git's part."""

import os
from contextlib import suppress
from functools import cache, partial

from refcoord.actions.claim import secure
from refcoord.claims import settle
from refcoord.claims.local import ClaimConflictError, Request, claim_locally, conflicts_of
from refcoord.core.errors import RemoteError
from refcoord.core.fragment_states import LANDED, WAITING
from refcoord.core.limits import HOUR
from refcoord.core.model import HERE, NAMED, Actor
from refcoord.core.paths import guess_target
from refcoord.inbox import queue
from refcoord.inbox import reservations as reserving
from refcoord.inbox.folds import FoldCommit, repeated
from refcoord.peers import deliver as delivery
from refcoord.peers import send as sending
from refcoord.sync import housekeeping
from refcoord.sync.exchange import Exchange
from refcoord.sync.run import PUBLISHING, Outcome
from refcoord.view.database import MEMORY, Database
from tests.simulation.network import FaultyLink
from tests.support.simulation import Peer

SESSIONS = [Actor(session=name, kind=NAMED) for name in ("one", "two")]


@cache
def _database(_name):
    return Database(MEMORY)


def _empty_database(name):
    """Reused, to save creating the tables and preparing the statements for each history."""
    db = _database(name)
    for table in db.column("SELECT name FROM sqlite_master WHERE type = 'table'"):
        db.run(f"DELETE FROM {table}" + " WHERE id != ''" * (table == "clones"))
    return db


def _named(commits):
    return {fragment for commit in commits for fragment in commit.fragments}


class Member(Peer):
    def __init__(self, history, name, skew):
        super().__init__(history.host, name, skew, _empty_database(name))
        self.history, self.model, self.name = history, history.model, name
        self.link = FaultyLink(history, name)
        # What outlives the view: the fragments' files, and the commits that fold.
        self.saved, self.unpushed, self.pulled = {}, [], []
        self.is_merging = False

    def exchange(self):
        parts = (self.view, self.link, self.trust, self.identity, self.own_repository)
        return Exchange(*parts, clock=self.now, sleep=self._sleep, chance=self.history.chance)

    def run_sync(self, *, fetch=True, push=True, prune=False):
        """The steps of `sync.run.sync`."""
        self.model.claimed_locally(self.name, self.view.claims.of_clone())
        self._track()
        exchange, outcome = self.exchange(), Outcome(PUBLISHING)
        try:
            if fetch:
                exchange.pull()
                self._track()
            if push:
                exchange.publish(prune=prune)
                if not (exchange.pushes or exchange.has_fetched):
                    exchange.pull()
                    exchange.publish()
        except RemoteError as error:
            outcome.failure = str(error)
        outcome.pushes = exchange.pushes
        self.model.claimed_locally(self.name, self.view.claims.of_clone())
        if abs(self.now() - self.view.state.tidied_at) >= HOUR:
            housekeeping.tidy_view(self.view, self.now())
        return outcome

    def ask_for(self, actor, paths, lifetime, *, force=False):
        request = self._request(paths, lifetime, force)
        conflicts = conflicts_of(self.view, actor, request.targets, self.now())
        if force or any(other.clone != HERE for _, other in conflicts):
            self.run_sync(push=False)
        if force:
            self.model.forced(self.name, paths)
        try:
            with self.model.asking(self.name, actor.session, paths):
                grant = secure(
                    self.view, actor, request, partial(self.run_sync, fetch=False), self.now
                )
        except ClaimConflictError:
            return "refused"
        self.model.promised(self.name, actor.session, grant.claims)
        if grant.confirmed:
            self.model.granted(self.name, [claim.id for claim in grant.claims])
        return "confirmed" if grant.confirmed else "pending"

    def claim_as_a_hook(self, actor, paths, lifetime):
        """As a hook does, which leaves the push to a later sync."""
        with suppress(ClaimConflictError):
            made = claim_locally(
                self.view, actor, self._request(paths, lifetime, False), self.now()
            )
            self.model.claimed_locally(self.name, made)

    def let_go(self, claims):
        for claim in claims:
            self.view.claims.end(claim, "released", self.now())
            self.model.released(claim.id)

    def prune(self):
        self.run_sync(push=False)
        with self.view.db:
            settle.drop_expired(self.view, 0, self.now())
        self.run_sync(fetch=False, prune=True)

    def add_fragment(self, actor):
        text = "@@ section: Items\n- one more"
        fragment = queue.enqueue(self.view, actor, "items.md", text, "main", self.now())
        self.saved[fragment.id] = fragment
        self.model.queued(fragment.id)
        return fragment.id

    def merge(self, actor):
        """The steps of `actions.inbox_merge`. Returns the fragments that it committed."""
        self._conclude()
        self.is_merging = True
        try:
            folded = self._fold(actor)
        finally:
            self.is_merging = False
        self._conclude()
        self.run_sync(fetch=False)
        return folded

    def push_branch(self):
        """`git pull --rebase`, then `git push`, whose hook refuses a second fold."""
        if self.link.is_cut:
            return
        self._pull()
        for commit in self.unpushed:
            if repeated(commit, self.history.default_branch):
                self.history.counts["run", "second folds refused at the push"] += 1
                self.model.abandoned.update(commit.fragments)
            else:
                self.history.default_branch.append(commit)
                self.model.landed(self.name, sorted(commit.fragments))
        self.unpushed = []
        self._pull()

    def requeue(self, only=None):
        """What seems stuck, though its commit may yet land."""
        stuck = [f for f in self.view.fragments.unfinished() if f.state not in WAITING]
        stuck = [fragment for fragment in stuck if only is None or fragment.id in only]
        queue.requeue(self.view, SESSIONS[0], stuck, self.now())
        self.model.requeued(fragment.id for fragment in stuck)
        return [fragment.id for fragment in stuck]

    def tell(self, actor, recipient, session):
        to = sending.Address(to_clone=recipient.identity.clone, to_session=session)
        directive = sending.send(self.view, actor, to, "info", "hello", [], None, self.now())
        self.model.sent(directive.id, self.name, recipient.name, session)

    def listen(self):
        """What the sessions' next hooks would show them."""
        for actor in SESSIONS:
            for notice in self.view.sessions.take_notices(actor.session, 1 << 20):
                self.history.note(f"{self.name}/{actor.session} is told: {notice}")
                self.model.told(self.name, actor.session, notice)
            while self.view.has_directives(self.now()) and (due := self._deliver(actor)):
                self.model.delivered(self.name, actor.session, due)

    def lose_view(self, *, and_store):
        if and_store:
            self.link.seen = {}
        self.open_view(_empty_database(self.name))
        self.model.lost_view(self.name)

    def _request(self, paths, lifetime, force):
        targets = [guess_target(path) for path in paths]
        return Request(targets=targets, lifetime=lifetime, force=force, reason="urgent" * force)

    def _deliver(self, actor):
        waiting = {m.id for m in delivery.undelivered(self.view, actor.session, self.now())}
        if waiting and delivery.deliver(self.view, actor, self.now()):
            waiting -= {m.id for m in delivery.undelivered(self.view, actor.session, self.now())}
        return sorted(waiting)

    def _fold(self, actor):
        if not self.link.is_cut:
            self._pull()
        if self.run_sync(push=False).failure:
            return []
        waiting = {f.id for f in self.view.fragments.unfinished() if f.state in WAITING}
        waiting -= _named(self.pulled + self.unpushed)
        reserving.reserve(self.view, actor, waiting, self.now())
        self.run_sync(fetch=False)
        folds = [fold for fold in reserving.reservations(self.view) if fold.fragment in waiting]
        if not folds or not all(fold.confirmed for fold in folds):
            return []
        self.history.maybe_pause(self.name, "pause before a fold's commit")
        self.link.maybe_die("kill before a fold's commit")
        folded = [fold.fragment for fold in folds]
        commit = FoldCommit(
            id=os.urandom(20).hex(), fragments={*folded}, reservations={folds[0].id}
        )
        self.unpushed.append(commit)
        self.model.folded(self.name, folded)
        self.link.maybe_die("kill after a fold's commit")
        return folded

    def _conclude(self):
        reserving.conclude(self.view, self.pulled + self.unpushed, self.now())

    def _pull(self):
        self.pulled = list(self.history.default_branch)

    def _track(self):
        """The steps of `inbox.tracking.track`."""
        if not self.model.fragments:
            return
        listed = {fragment.id for fragment in self.view.fragments.own()}
        self.view.fragments.put([f for name, f in self.saved.items() if name not in listed])
        if not self.is_merging:
            self._conclude()
        for fragment in self.view.fragments.unfinished() if self.pulled else ():
            if fragment.id in _named(self.pulled):
                reserving.mark(self.view, SESSIONS[0], fragment, LANDED, self.now())
        for finished in reserving.retire(self.view, self.now()):
            del self.saved[finished]

    def _sleep(self, seconds):
        self.host.now += round(seconds)
