"""The protocol's round: fetch, verify, settle, and publish by compare-and-swap (spec C1-C10).

The remote, the clock and chance are all passed in, so that a simulation can run this very code.
"""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from refcoord.claims import settle
from refcoord.core import limits
from refcoord.core.errors import PushDeniedError, RemoteError
from refcoord.core.model import Ending
from refcoord.core.policy import is_live, is_pending
from refcoord.inbox.reservations import yield_reservations
from refcoord.protocol.pacing import Backoff
from refcoord.protocol.records import CLAIMS, NEWER_VERSION, AnyDocument, Record
from refcoord.protocol.roster import Roster
from refcoord.sync import send
from refcoord.sync.identity import Identity
from refcoord.sync.receive import BODY, SIGNATURE, Receiver, deliver_overlap_notices, forget, ref_of
from refcoord.sync.remote import Changes, Remote
from refcoord.view.records import Held, Ledger
from refcoord.view.view import View

_CONTEND_SECONDS = 120
_TRIES_WITHOUT_A_RIVAL = 3

# Records by their kind and clone.
Records = dict[tuple[str, str], Record]

# How long a clone holds a record before it takes it for dead, unless it is asked to prune.
_HELD_BEFORE_DEAD = limits.DAY


class Trust(Protocol):
    """What the remote's default branch says about whose records count."""

    repository: str  # "" until the branch holds an id
    roster: Roster | None

    def refresh(self) -> None:
        """Ask the remote for the branch again. Raises `RemoteError`."""


@dataclass
class Exchange:
    view: View
    remote: Remote
    trust: Trust
    # None for a clone that only reads.
    identity: Identity | None = None
    # The id to sign with until the default branch holds one.
    own_repository: str = ""
    clock: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep
    chance: random.Random = field(default_factory=random.Random)

    def __post_init__(self) -> None:
        self._ledger = Ledger(self.view.db)
        self._receiver = Receiver(
            self.view, self.remote, self.identity.clone if self.identity else ""
        )
        self.has_fetched = False
        self.pushes = 0
        self.restored = 0
        self.problems: set[str] = set()

    @property
    def is_listed(self) -> bool:
        if self.identity is None or self.trust.roster is None:
            return True
        signer = self.identity.signer
        return self.trust.roster.lists(signer.email, signer.key, self.clock())

    def pull(self, *, fetch: bool = True) -> set[str]:
        """Fetch and merge. Returns who sent something new. Raises `RemoteError`.

        A caller who has just seen that the remote has not moved can spare the `fetch`.
        """
        started = self.clock()
        if fetch:
            self.remote.fetch()
        senders = self.merge()
        if senders & self._ledger.unlisted().keys():
            self._refresh_trust()  # most likely a newcomer whom the roster lists by now
        self.view.state.fetched_at = started
        self.view.state.failure = ""
        self.has_fetched = True
        with self.view.db:
            self._settle()
        return senders

    def publish(self, *, presence: bool = True, prune: bool = False) -> None:
        """Send all that waits, in one push if nobody interferes. Raises `RemoteError`.

        Needs no fetch first: if the remote has moved, the lease fails and we fetch then.
        """
        self.merge()
        give_up = self.clock() + _CONTEND_SECONDS
        backoff = Backoff()
        mishaps = 0
        while changes := self._outgoing(presence, prune):
            started = self.clock()
            tips = self.remote.tips()
            was_current = self.has_fetched
            try:
                return self._push(changes)
            except RemoteError as failure:
                # Only the remote can say whether the push landed, lost a race, or was refused.
                winners = self.pull()
                tips_now = self.remote.tips()
                if all(tips.get(ref) == tips_now.get(ref) for ref in changes):
                    mishaps += 1
                    if isinstance(failure, PushDeniedError) or mishaps == _TRIES_WITHOUT_A_RIVAL:
                        raise
                if self.clock() > give_up:
                    raise RemoteError("other clones kept winning the race to push") from None
            # A push from an old view lost no race, and goes again at once.
            if was_current and self.has_unsent(presence=presence):
                backoff.note_failure(self.clock() - started)
                backoff.note_rivals(winners)
                self.sleep(self.chance.uniform(0, backoff.longest_pause))
                backoff.note_rivals(self.pull())
        return None

    def merge(self) -> set[str]:
        """Verify what the store holds, without the network. Returns who sent something new."""
        now = self.clock()
        senders = self._receiver.receive(self.trust.repository, now, self.trust.roster)
        self.problems.update(self.view.problems())
        with self.view.db:
            self._ledger.review_signers(self.trust.roster, now)
            deliver_overlap_notices(self.view, now)
        return senders

    def has_unsent(self, *, presence: bool) -> bool:
        with self.view.db:
            waiting = self._news(presence, prune=False) or self._lost_records()
        return self.identity is not None and bool(waiting)

    def roots_due(self) -> dict[str, str]:
        """The ref of each kind of record whose history holds what is no longer published."""
        kinds = self.view.state.roots_due.split()
        return {kind: ref_of(kind, self.identity.clone) for kind in kinds} if self.identity else {}

    def _push(self, changes: Changes) -> None:
        self.pushes += 1
        self.remote.push(changes)
        if due := self.roots_due():
            left = (kind for kind, ref in due.items() if ref not in changes)
            self.view.state.roots_due = " ".join(left)
        self.merge()
        if any(ref != CLAIMS for ref in changes):
            self.view.state.presence_at = self.clock()

    def _refresh_trust(self) -> None:
        self.trust.refresh()
        self.merge()

    def _settle(self) -> list[Ending]:
        now = self.clock()
        if self.identity and self._ledger.sequence(CLAIMS, self.identity.clone) is None:
            # Confirmed while there was no remote, they must not outrank the remote's claims.
            self.view.claims.unconfirm_own()
        yield_reservations(self.view)
        clock_is_off = bool(self._ledger.own_clock_error(now))
        return settle.settle(self.view, now, clock_is_off=clock_is_off, listed=self.is_listed)

    def _outgoing(self, presence: bool, prune: bool) -> Changes:
        if self.identity is None:
            return {}
        if self._claims_over_unlisted():
            self._refresh_trust()
        with self.view.db:
            sending = self._lost_records()
            self.restored = max(self.restored, len(sending))
            for document in self._news(presence, prune):
                record = send.seal(self.view, self.identity, document)
                sending[document.kind, document.clone] = record
            return _changes(sending, self._dead_records(prune) if sending or prune else [])

    def _news(self, presence: bool, prune: bool) -> list[AnyDocument]:
        """This clone's documents that say more than the ones last published."""
        if self.identity is None:
            return []
        now = self.clock()
        repository = self.trust.repository or self.own_repository
        takeovers = self._settle()
        if self.is_listed and not self._ledger.own_clock_error(now):
            # A clone with a slower clock may restore a dead record, so its claims must be ended.
            dead = dead_records(self.view, now, prune=False)
            for held in self._ledger.held() if prune else dead:
                if held.kind == CLAIMS:
                    takeovers += settle.expire_all(self.view, held.clone, now)
        documents: list[AnyDocument] = [
            send.claims_document(self.view, self.identity, repository, takeovers, now)
        ]
        if presence:
            documents.append(send.presence_document(self.view, self.identity, repository, now))
        due = self.roots_due()
        return [
            d
            for d in documents
            if d.kind in due or send.is_news(d, self._ledger.record(d.kind, d.clone))
        ]

    def _claims_over_unlisted(self) -> bool:
        now = self.clock()
        return bool(self._ledger.unlisted()) and any(
            is_live(other, now)
            for own in self.view.claims.of_clone()
            if is_pending(own, now)
            for other in self.view.claims.overlapping(own.target, listed=False)
        )

    def _lost_records(self) -> Records:
        return lost_records(self.view, self.clock())

    def _dead_records(self, prune: bool) -> list[Held]:
        now = self.clock()
        if self._ledger.own_clock_error(now):
            return []
        return dead_records(self.view, now, prune=prune)


def lost_records(view: View, now: float) -> Records:
    """The verified records that the remote has lost, or holds an older version of."""
    ledger = Ledger(view.db)
    lost = Records()
    for held in ledger.held_but_not_there():
        if held.sequence_there is not None:
            is_lost = held.sequence_there < held.sequence
        else:
            is_lost = now < held.needed_until and held.problem_there != NEWER_VERSION
        if is_lost and (record := ledger.record(held.kind, held.clone)):
            lost[held.kind, held.clone] = record
        elif held.problem_there is None:
            forget(view, held)
    return lost


def dead_records(view: View, now: float, *, prune: bool) -> list[Held]:
    return Ledger(view.db).needless(now, received_before=now - (0 if prune else _HELD_BEFORE_DEAD))


def _changes(sending: Records, dead: list[Held]) -> Changes:
    """Write these records, and remove the dead ones that the remote holds just as we do."""
    files: dict[str, dict[str, bytes | None]] = defaultdict(dict)
    emptied = []
    for held in dead:
        if held.sequence_there != held.sequence:
            continue
        if held.kind == CLAIMS:
            files[CLAIMS] |= {held.clone + BODY: None, held.clone + SIGNATURE: None}
        else:
            emptied.append(ref_of(held.kind, held.clone))
    # Last, so that a clone's new record replaces its dead one.
    for (kind, clone), new in sending.items():
        files[ref_of(kind, clone)] |= {clone + BODY: new.body, clone + SIGNATURE: new.signature}
    return dict.fromkeys(emptied) | files
