"""Verifying what a fetch brought, and merging it into the view (spec S5, C9)."""

from dataclasses import dataclass

from refcoord.core import messages
from refcoord.core.model import HERE, OVERLAP, OverlapNotice
from refcoord.core.text import plain
from refcoord.protocol import clocks, records
from refcoord.protocol.quotas import Allowance, Seats
from refcoord.protocol.records import CLAIMS, POSTPONED, PRESENCE, BadRecordError, Record
from refcoord.protocol.roster import Roster
from refcoord.sync.remote import Remote
from refcoord.view import projection
from refcoord.view.records import Held, Ledger, Slot
from refcoord.view.state import Topic
from refcoord.view.view import View

BODY, SIGNATURE = ".json", ".json.sig"

_Arrival = tuple[records.AnyDocument, Record]


def ref_of(kind: str, clone: str) -> str:
    return CLAIMS if kind == CLAIMS else f"{PRESENCE}/{clone}"


@dataclass
class Receiver:
    view: View
    remote: Remote
    own_id: str

    def __post_init__(self) -> None:
        self._ledger = Ledger(self.view.db)
        self._allowance = Allowance()

    def receive(self, repository: str, now: float, roster: Roster | None = None) -> set[str]:
        """Verify only what changed, and return the clones that sent something new.

        Nothing is removed because it has gone from the remote: deletion is not release.
        """
        self._require_repository(repository)
        # `plain`, because a ref's name need not even be text.
        tips = {plain(ref): tip for ref, tip in self.remote.tips().items()}
        known = self._ledger.tips()
        due = {ref for ref in tips.keys() | known.keys() if tips.get(ref) != known.get(ref)}
        due |= self._ledger.postponed_refs()
        senders: set[str] = set()
        if not due:
            return senders
        seats = Seats(
            self.own_id, self._ledger.held_clones(), self._ledger.unlisted().keys(), roster
        )
        for ref in sorted(due, key=lambda r: (r != CLAIMS, seats.rank(r.partition("/")[2]), r)):
            senders |= self._receive_ref(ref, tips.get(ref), repository, seats, now)
        return senders

    def _require_repository(self, repository: str) -> None:
        if repository != self.view.state.repository:
            with self.view.db:
                self.view.state.repository = repository
                self._ledger.forget_remote()
                for held in self._ledger.held():
                    if repository and held.repository != repository and held.clone != self.own_id:
                        forget(self.view, held)

    def _receive_ref(
        self, ref: str, tip: str | None, repository: str, seats: Seats, now: float
    ) -> set[str]:
        before = self._ledger.objects_read(ref)
        arrivals = list[_Arrival]()
        try:
            found = self._objects_in(ref, tip) if tip else {}
        except BadRecordError as error:
            slot = Slot(ref=ref, name=ref.partition("/")[2], objects=tip or "")
            self._reject(slot, error)
            found = {slot.name: slot.objects}
            changed = [slot]
        else:
            changed = [
                Slot(ref=ref, name=name, objects=objects)
                for name, objects in found.items()
                if objects != before.get(name)
            ]
            arrivals = self._verify(changed, repository, seats, now)
        with self.view.db:
            senders = {d.clone for d, record in arrivals if self._admit(d, record, now)}
            self._ledger.set_ref(ref, tip, changed, gone=[*before.keys() - found.keys()])
        return senders

    def _verify(
        self, changed: list[Slot], repository: str, seats: Seats, now: float
    ) -> list[_Arrival]:
        sizes = {slot.name: [*map(self.remote.size, slot.objects.split())] for slot in changed}
        arrivals = []
        # Smallest first, so that a few large ones cannot use up the allowance of the many.
        for slot in sorted(changed, key=lambda s: (seats.rank(s.name), sum(sizes[s.name]), s.name)):
            try:
                record = self._read(slot, sizes[slot.name])
                document = records.verify(record, _kind_in(slot.ref), slot.name, repository)
                if document.sequence > records.highest_sequence(now):
                    raise BadRecordError("bad-sequence")
                seats.take(slot.name)
            except BadRecordError as error:
                self._reject(slot, error)
            else:
                slot.sequence = document.sequence
                arrivals.append((document, record))
        return arrivals

    def _objects_in(self, ref: str, tip: str) -> dict[str, str]:
        """The blobs of each clone's body and signature."""
        if _kind_in(ref) not in (CLAIMS, PRESENCE):
            return {}  # it may be a newer version's
        if ref == CLAIMS:
            files = self.remote.listing(tip)
            clones = [name.removesuffix(BODY) for name in files if name.endswith(BODY)]
        else:
            clone = ref.removeprefix(f"{PRESENCE}/")
            if not records.is_clone_id(clone):
                raise BadRecordError("not-a-record")
            if clone != self.own_id:
                self._allowance.spend_ref()
            files = self.remote.listing(tip)
            clones = [clone]
            self._allowance.note_listing(files)
        return {c: f"{files.get(c + BODY, '')} {files.get(c + SIGNATURE, '')}" for c in clones}

    def _read(self, slot: Slot, sizes: list[int]) -> Record:
        if len(sizes) != 2 or not records.is_clone_id(slot.name):
            raise BadRecordError("not-a-record")
        records.require_sizes(*sizes)
        if slot.name != self.own_id:
            self._allowance.spend_bytes(sum(sizes))
        return Record(*map(self.remote.read, slot.objects.split()))

    def _reject(self, slot: Slot, error: BadRecordError) -> None:
        slot.problem = str(error)
        held = self._ledger.sequence(_kind_in(slot.ref), slot.name)
        if error.code == POSTPONED and held is not None:
            slot.sequence = held + 1  # presumably newer, so it is neither restored over nor removed

    def _admit(self, document: records.AnyDocument, record: Record, now: float) -> bool:
        held_sequence = self._ledger.sequence(document.kind, document.clone)
        if document.clone == self.own_id:
            self._ledger.require_own(document, record, held_sequence)
        if held_sequence is not None and document.sequence <= held_sequence:
            return False
        held = Held(
            kind=document.kind,
            clone=document.clone,
            repository=document.repository,
            sequence=document.sequence,
            received=now,
            needed_until=records.needed_until(document, now),
        )
        self._ledger.hold(held, record)
        projection.project(self.view, document, self.own_id, now)
        if document.clone != self.own_id:
            self._ledger.note_signer(document.clone, document.signer, now)
            # A newcomer's record may be an old one that somebody has just restored.
            absent_at = None if held_sequence is None else self.view.state.fetched_at or None
            if (skew := clocks.observed_skew(document.issued, absent_at, now)) is not None:
                self._ledger.note_skew(document.clone, skew, now)
        return True


def forget(view: View, held: Held) -> None:
    projection.erase(view, held.kind, held.clone)
    Ledger(view.db).drop(held)


def deliver_overlap_notices(view: View, now: float) -> None:
    for notice in view.edits.overlap_notices_received():
        which = (notice.clone, notice.session, notice.to_session, notice.cause, notice.path)
        if view.told.first_time(Topic.OVERLAP_NOTICE, *which, now=now) and _still_stands(
            view, notice
        ):
            view.sessions.notify(notice.to_session, messages.overlap_notice(notice), now)


def _kind_in(ref: str) -> str:
    return ref.partition("/")[0]


def _still_stands(view: View, notice: OverlapNotice) -> bool:
    """Whether the overlap is still there. The writer may not have seen the recipient's commit."""
    return notice.cause != OVERLAP or any(
        (edit.clone, edit.session) == (HERE, notice.to_session)
        for edit in view.edits.of_file(notice.path)
    )
