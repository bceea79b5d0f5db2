"""Verifying what a fetch brought, and merging it into the view (spec S5, C9)."""

from dataclasses import dataclass

from refcoord.rules import clocks, limits, messages, records
from refcoord.rules.records import CLAIMS, PRESENCE, BadRecordError, Record
from refcoord.storage import projection
from refcoord.storage.ledger import Held, Ledger, Slot
from refcoord.storage.remote import Remote
from refcoord.storage.view import View

BODY, SIGNATURE = ".json", ".json.sig"


def ref_of(kind: str, clone: str) -> str:
    return CLAIMS if kind == CLAIMS else f"{PRESENCE}/{clone}"


@dataclass
class Receiver:
    view: View
    remote: Remote
    own_id: str

    def __post_init__(self) -> None:
        self._ledger = Ledger(self.view.db)

    def receive(self, repository: str, now: float) -> set[str]:
        """Verify only what changed, and return the clones that sent something new.

        Nothing is removed because it has gone from the remote: deletion is not release.
        """
        self._require_repository(repository)
        tips, known = self.remote.tips(), self._ledger.tips()
        senders: set[str] = set()
        for ref in sorted(tips.keys() | known.keys()):
            if tips.get(ref) != known.get(ref):
                slots, arrivals = self._verify_ref(ref, tips.get(ref), repository)
                with self.view.db:
                    senders.update(d.clone for d, record in arrivals if self._admit(d, record, now))
                    self._ledger.set_ref(ref, tips.get(ref), slots)
        return senders

    def _require_repository(self, repository: str) -> None:
        if repository != self.view.db.get("repository", ""):
            with self.view.db:
                self.view.db.set({"repository": repository})
                self._ledger.forget_remote()
                for held in self._ledger.held():
                    if repository and held.repository != repository and held.clone != self.own_id:
                        forget(self.view, held)

    def _verify_ref(
        self, ref: str, tip: str | None, repository: str
    ) -> tuple[list[Slot], list[tuple[records.AnyDocument, Record]]]:
        kind, _, owner = ref.partition("/")
        # Other refs under the prefix may be a newer version's.
        if tip is None or ref != ref_of(kind, owner):
            return [], []
        try:
            files = self.remote.listing(tip)
        except BadRecordError as error:
            return [Slot(ref=ref, name="", objects=tip, problem=str(error))], []
        clones = [owner] if owner else [f.removesuffix(BODY) for f in files if f.endswith(BODY)]
        before = {slot.name: slot for slot in self._ledger.slots(ref)}
        slots, arrivals = [], []
        for clone in clones[: limits.CLONES]:
            blobs = [files.get(clone + BODY, ""), files.get(clone + SIGNATURE, "")]
            slot = Slot(ref=ref, name=clone, objects=" ".join(blobs))
            if clone in before and before[clone].objects == slot.objects:
                slots.append(before[clone])
                continue
            try:
                if not all(blobs):
                    raise BadRecordError("not-a-record")
                record = Record(*map(self.remote.read, blobs))
                document = records.verify(record, kind, clone, repository)
            except BadRecordError as error:
                slot.problem = str(error)
            else:
                slot.sequence = document.sequence
                arrivals.append((document, record))
            slots.append(slot)
        return slots, arrivals

    def _admit(self, document: records.AnyDocument, record: Record, now: float) -> bool:
        held_sequence = self._ledger.sequence(document.kind, document.clone)
        if held_sequence is not None and document.sequence <= held_sequence:
            return False
        held = Held(
            kind=document.kind,
            clone=document.clone,
            repository=document.repository,
            sequence=document.sequence,
            received=now,
            needed_until=records.needed_until(document),
        )
        self._ledger.hold(held, record)
        projection.project(self.view, document, self.own_id, now)
        if document.clone != self.own_id:
            self._ledger.note_signer(document.clone, document.signer, now)
            # A stranger's record may be an old one that somebody has just restored.
            absent_at = None if held_sequence is None else self.view.db.get("fetched_at")
            if (skew := clocks.observed_skew(document.issued, absent_at, now)) is not None:
                self._ledger.note_skew(document.clone, skew, now)
        return True


def forget(view: View, held: Held) -> None:
    projection.erase(view, held.kind, held.clone)
    Ledger(view.db).drop(held)


def deliver_encounters(view: View, now: float) -> None:
    for met in view.edits.encounters("to_clone = '' AND clone != ''"):
        topic = f"met {met.clone} {met.session} {met.to_session} {met.cause} {met.path}"
        if view.sessions.first_time(topic, now):
            view.sessions.notify(met.to_session, messages.encountered(met), now)
