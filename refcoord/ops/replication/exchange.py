"""The protocol's round: fetch, verify, settle, and publish by compare-and-swap (spec C1-C10).

The remote, the clock and chance are all passed in, so that a simulation can run this very code.
"""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from refcoord.errors import PushDeniedError, RefcoordError, RemoteError
from refcoord.ops.claims import settle
from refcoord.ops.replication import compose
from refcoord.ops.replication.receive import (
    BODY,
    SIGNATURE,
    Receiver,
    deliver_encounters,
    forget,
    ref_of,
)
from refcoord.rules import limits
from refcoord.rules.decisions import is_live, is_pending
from refcoord.rules.model import Ending
from refcoord.rules.protocol import records
from refcoord.rules.protocol.records import CLAIMS, NEWER_VERSION, AnyDocument, Record
from refcoord.rules.protocol.roster import Roster
from refcoord.storage.refs.remote import Remote
from refcoord.storage.state.identity import Identity
from refcoord.storage.tables import twins
from refcoord.storage.tables.ledger import Held, Ledger, Slot
from refcoord.storage.tables.view import View

_Changes = dict[str, dict[str, bytes | None] | None]

_CONTEND_SECONDS = 120
_TRIES_WITHOUT_A_RIVAL = 3
_LONGEST_PAUSE = 8
# How long a clone holds a record before it removes it as dead.
_PATIENCE = limits.DAY


class Trust(Protocol):
    """What the remote's default branch says about whose records count."""

    repository: str  # "" until the branch holds an id
    roster: Roster | None

    def refresh(self) -> None:
        """Raises `RemoteError`."""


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

    def pull(self) -> None:
        """Fetch and merge. Raises `RemoteError`."""
        started = self.clock()
        self.remote.fetch()
        if self.merge() & self._ledger.unlisted().keys():
            self._refresh_trust()  # most likely a newcomer whom the roster lists by now
        self.view.db.set({"fetched_at": started, "failure": None})
        self.has_fetched = True
        with self.view.db:
            self._settle()

    def publish(self, *, presence: bool = True, prune: bool = False) -> None:
        """Send all that waits, in one push if nobody interferes. Raises `RemoteError`.

        Needs no fetch first: if the remote has moved, the lease fails and we fetch then.
        """
        self.merge()
        give_up, lost_races, mishaps = self.clock() + _CONTEND_SECONDS, 0, 0
        while changes := self._outgoing(presence, prune):
            started, tips, was_current = self.clock(), self.remote.tips(), self.has_fetched
            try:
                return self._push(changes)
            except RemoteError as failure:
                # Only the remote can say whether the push landed, lost a race, or was refused.
                self.pull()
                if all(tips.get(ref) == self.remote.tips().get(ref) for ref in changes):
                    mishaps += 1
                    if isinstance(failure, PushDeniedError) or mishaps == _TRIES_WITHOUT_A_RIVAL:
                        raise
                if self.clock() > give_up:
                    raise RemoteError("other clones kept winning the race to push") from None
            if was_current and self.has_unsent(presence=presence):
                lost_races += 1
                round_time = max(self.clock() - started, 0.05)
                self.sleep(self.chance.uniform(0, min(round_time * 2**lost_races, _LONGEST_PAUSE)))
                self.pull()
        return None

    def merge(self) -> set[str]:
        """Verify what the store holds, without the network. Returns who sent something new."""
        now = self.clock()
        senders = self._receiver.receive(self.trust.repository, now, self.trust.roster)
        self.problems.update(self.view.problems())
        with self.view.db:
            self._ledger.review_signers(self.trust.roster, now)
            deliver_encounters(self.view, now)
        return senders

    def has_unsent(self, *, presence: bool) -> bool:
        with self.view.db:
            waiting = self._news(presence, prune=False) or self._lost_records()
        return self.identity is not None and bool(waiting)

    def _push(self, changes: _Changes) -> None:
        self.pushes += 1
        self.remote.push(changes)
        self.merge()
        if any(ref != CLAIMS for ref in changes):
            self.view.db.set({"presence_at": self.clock()})

    def _refresh_trust(self) -> None:
        self.trust.refresh()
        self.merge()

    def _settle(self) -> list[Ending]:
        now = self.clock()
        if self.identity and self._ledger.sequence(CLAIMS, self.identity.clone) is None:
            # Confirmed while there was no remote, they must not outrank the remote's claims.
            self.view.db.run(
                "UPDATE claims SET confirmed_until = 0 WHERE clone = '' AND confirmed_until"
            )
        clock_is_off = bool(self._ledger.own_clock_error(now))
        return settle.settle(self.view, now, clock_is_off=clock_is_off, listed=self.is_listed)

    def _outgoing(self, presence: bool, prune: bool) -> _Changes:
        if self.identity is None:
            return {}
        if self._claims_over_unlisted():
            self._refresh_trust()
        now, changes = self.clock(), _Changes()
        with self.view.db:
            sending = self._lost_records()
            self.restored = max(self.restored, len(sending))
            for document in self._news(presence, prune):
                sending[document.kind, document.clone] = self._seal(document, self.identity)
            if (sending or prune) and not self._ledger.own_clock_error(now):
                changes = self._removals(sending, now, patience=0 if prune else _PATIENCE)
        for (kind, clone), record in sending.items():
            ref = ref_of(kind, clone)
            files = {clone + BODY: record.body, clone + SIGNATURE: record.signature}
            changes[ref] = {**(changes.get(ref) or {}), **files}
        return changes

    def _news(self, presence: bool, prune: bool) -> list[AnyDocument]:
        """This clone's documents that say more than the ones last published."""
        if self.identity is None:
            return []
        now, repository = self.clock(), self.trust.repository or self.own_repository
        takeovers = self._settle()
        if self.is_listed and not self._ledger.own_clock_error(now):
            # A clone with a slower clock may restore a dead record, so its claims must be ended.
            for held in self._ledger.held():
                if held.kind == CLAIMS and (prune or _is_dead(held, now, _PATIENCE)):
                    takeovers += settle.sweep(self.view, held.clone, now)
        documents: list[AnyDocument] = [
            compose.claims_document(self.view, self.identity, repository, takeovers, now)
        ]
        if presence:
            documents.append(compose.presence_document(self.view, self.identity, repository, now))
        return [d for d in documents if compose.is_news(d, self._ledger.record(d.kind, d.clone))]

    def _claims_over_unlisted(self) -> bool:
        now = self.clock()
        return bool(self._ledger.unlisted()) and any(
            is_live(other, now)
            for own in self.view.claims.of_clone()
            if is_pending(own, now)
            for other in self.view.claims.overlapping(own.target, listed=False)
        )

    def _seal(self, document: AnyDocument, identity: Identity) -> Record:
        # Counting from the time keeps a clone that lost its view ahead of its old records.
        document.sequence = 1 + max(
            self.view.db.get("sequence", document.issued),
            self._ledger.sequence(document.kind, document.clone) or 0,
        )
        self.view.db.set({"sequence": document.sequence})
        record = records.seal(document, identity.key)
        if len(record.body) > limits.RECORD_BYTES:
            raise RefcoordError("this clone has too much to publish. Claim folders, not files.")
        twins.note_sealed(self.view.db, document, record)
        return record

    def _lost_records(self) -> dict[tuple[str, str], Record]:
        """The verified records that the remote has lost, or holds an older version of."""
        now, missing = self.clock(), {}
        for held, slot in self._held_with_slots():
            if slot and slot.sequence is not None:
                is_lost = slot.sequence < held.sequence
            else:
                is_lost = now < held.needed_until and not (slot and slot.problem == NEWER_VERSION)
            if is_lost and (record := self._ledger.record(held.kind, held.clone)):
                missing[held.kind, held.clone] = record
            elif slot is None:
                forget(self.view, held)
        return missing

    def _removals(
        self, sending: dict[tuple[str, str], Record], now: float, patience: float
    ) -> _Changes:
        """Take the records that no longer matter off the remote."""
        removals: _Changes = {}
        dead_files: dict[str, bytes | None] = {}
        for held, slot in self._held_with_slots():
            is_there = slot is not None and slot.sequence == held.sequence
            if (
                _is_dead(held, now, patience)
                and is_there
                and (held.kind, held.clone) not in sending
            ):
                if held.kind == CLAIMS:
                    dead_files |= {held.clone + BODY: None, held.clone + SIGNATURE: None}
                    removals[CLAIMS] = dead_files
                else:
                    removals[ref_of(held.kind, held.clone)] = None
        return removals

    def _held_with_slots(self) -> list[tuple[Held, Slot | None]]:
        slots = {(slot.ref, slot.name): slot for slot in self._ledger.slots()}
        return [(h, slots.get((ref_of(h.kind, h.clone), h.clone))) for h in self._ledger.held()]


def _is_dead(held: Held, now: float, patience: float) -> bool:
    return now > max(held.needed_until, held.received + patience)
