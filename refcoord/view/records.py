"""The records that this clone has verified or signed, and what the remote last held."""

from dataclasses import dataclass

from refcoord.core import limits, messages
from refcoord.core.model import HERE, Struct
from refcoord.protocol import clocks
from refcoord.protocol.records import CLAIMS, POSTPONED, AnyDocument, Record, Signer
from refcoord.protocol.roster import Roster
from refcoord.view.database import Database
from refcoord.view.state import State

_HELD = f"""
    SELECT kind, clone, repository, records.sequence, received, needed_until,
        slots.sequence AS sequence_there, slots.problem AS problem_there
    FROM records LEFT JOIN slots
        ON name = clone AND ref = iif(kind = '{CLAIMS}', kind, kind || '/' || clone)"""


class TwinError(Exception):
    """The remote holds a record in this clone's name that it never signed."""


class Held(Struct):
    """The newest record of one kind that this clone has verified from one clone."""

    kind: str
    clone: str
    repository: str
    sequence: int
    received: float
    needed_until: int
    # What the remote last held in its place. Both are None if it held nothing.
    sequence_there: int | None = None
    problem_there: str | None = None


class Slot(Struct):
    """A place for a record on the remote, and what was found there."""

    ref: str
    name: str
    objects: str
    sequence: int | None = None
    problem: str = ""


@dataclass
class Ledger:
    db: Database

    def tips(self) -> dict[str, str]:
        return dict(self.db.tuples("SELECT ref, commit_id FROM tips"))

    def objects_read(self, ref: str) -> dict[str, str | None]:
        """What each slot of a ref held, or None where reading it was postponed."""
        query = "SELECT name, objects, problem FROM slots WHERE ref = ?"
        rows = self.db.tuples(query, ref)
        return {name: None if problem == POSTPONED else objects for name, objects, problem in rows}

    def postponed_refs(self) -> set[str]:
        return set(self.db.column("SELECT DISTINCT ref FROM slots WHERE problem = ?", POSTPONED))

    def set_ref(self, ref: str, commit: str | None, changed: list[Slot], gone: list[str]) -> None:
        if commit:
            self.db.run("REPLACE INTO tips VALUES (?, ?)", ref, commit)
        else:
            self.db.run("DELETE FROM tips WHERE ref = ?", ref)
        for name in gone:
            self.db.run("DELETE FROM slots WHERE ref = ? AND name = ?", ref, name)
        self.db.put("slots", "ref name objects sequence problem", changed)

    def forget_remote(self) -> None:
        """Have everything on the remote verified again."""
        self.db.run("DELETE FROM tips")
        self.db.run("DELETE FROM slots")

    def held(self) -> list[Held]:
        return self.db.rows(Held, _HELD)

    def held_clones(self) -> set[str]:
        return set(self.db.column("SELECT clone FROM records"))

    def held_but_not_there(self) -> list[Held]:
        return self.db.rows(Held, f"{_HELD} WHERE sequence_there IS NOT records.sequence")

    def needless(self, now: float, received_before: float) -> list[Held]:
        """The records in which nothing matters any more."""
        query = f"{_HELD} WHERE needed_until < ? AND received < ?"
        return self.db.rows(Held, query, now, received_before)

    def sequence(self, kind: str, clone: str) -> int | None:
        query = "SELECT sequence FROM records WHERE kind = ? AND clone = ?"
        sequence: int | None = self.db.value(query, kind, clone)
        return sequence

    def record(self, kind: str, clone: str) -> Record | None:
        query = "SELECT body, signature FROM records WHERE kind = ? AND clone = ?"
        return next((Record(*row) for row in self.db.tuples(query, kind, clone)), None)

    def hold(self, held: Held, record: Record) -> None:
        self.db.run(
            "REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(held.kind, held.clone, held.repository, held.sequence, held.received),
            *(held.needed_until, record.body, record.signature),
        )

    def drop(self, held: Held) -> None:
        self.db.run("DELETE FROM records WHERE kind = ? AND clone = ?", held.kind, held.clone)
        self.db.run("DELETE FROM clones WHERE id != '' AND id NOT IN (SELECT clone FROM records)")

    def note_signer(self, clone: str, signer: Signer, now: float) -> None:
        self.db.run(
            """INSERT INTO clones VALUES (?, ?, ?, ?, 0, 0, ?, NULL, 0) ON CONFLICT (id) DO UPDATE
            SET person = excluded.person, email = excluded.email, key = excluded.key,
                first_seen = iif(id = '' OR email = excluded.email, first_seen, excluded.first_seen)
            WHERE (person, email, key) != (excluded.person, excluded.email, excluded.key)""",
            *(clone, signer.name, signer.email, signer.key, now),
        )

    def mark_listed(self, clone: str) -> None:
        self.db.run("UPDATE clones SET listed = 1 WHERE id = ?", clone)

    def forget_clone(self, clone: str) -> None:
        """Remove a clone that has no record, with its claims."""
        self.db.run("DELETE FROM claims WHERE clone = ?", clone)
        self.db.run("DELETE FROM clones WHERE id = ?", clone)

    def note_skew(self, clone: str, skew: float, now: float) -> None:
        self.db.run("UPDATE clones SET skew = ?, skew_at = ? WHERE id = ?", skew, now, clone)

    def review_signers(self, roster: Roster | None, now: float) -> None:
        """Mark whose keys count, and which are new under a known email (spec T1, T3)."""
        signers = self.db.tuples(
            "SELECT id, lower(email), key, first_seen, listed, new_key FROM clones ORDER BY 4"
        )
        email_since: dict[str, float] = {}
        key_since: dict[tuple[str, str], float] = {}
        for clone, email, key, first_seen, *before in signers:
            since = key_since.setdefault((email, key), first_seen)
            new = email_since.setdefault(email, first_seen) < since > now - limits.KEY_IS_NEW
            listed = clone == HERE or roster is None or roster.lists(email, key, now)
            if before != [listed, new]:
                query = "UPDATE clones SET listed = ?, new_key = ? WHERE id = ?"
                self.db.run(query, listed, new, clone)

    def unlisted(self) -> dict[str, str]:
        """The email of each clone whose key the roster does not list."""
        return dict(self.db.tuples("SELECT id, email FROM clones WHERE NOT listed"))

    def doubts(self, now: float) -> list[str]:
        """Why verified records are not taken at their word."""
        query = "SELECT DISTINCT email FROM clones WHERE skew > ?"
        ahead = self.db.column(query, limits.FAR_FUTURE)
        doubts = [messages.unlisted(email) for email in sorted(set(self.unlisted().values()))]
        doubts += [messages.from_the_future(email) for email in ahead]
        if error := self.own_clock_error(now):
            doubts.append(messages.clock_is_off(error))
        return doubts

    def own_clock_error(self, now: float) -> float:
        query = """SELECT skew, max(skew_at) FROM clones
            WHERE listed AND skew IS NOT NULL AND skew_at BETWEEN ? AND ? GROUP BY key"""
        skews = self.db.column(query, now - limits.DAY, now)
        # One key's post-dated record is a bad record, and must not cast doubt on this clock.
        near = [skew for skew in skews if skew <= limits.FAR_FUTURE]
        return clocks.own_clock_error(near if len(skews) - len(near) == 1 else skews)

    def note_sealed(self, document: AnyDocument, record: Record) -> None:
        row = (document.kind, document.sequence, record.signature)
        self.db.run("REPLACE INTO sealed VALUES (?, ?, ?)", *row)

    def require_own(self, document: AnyDocument, record: Record, held: int | None) -> None:
        """Raise `TwinError` unless this clone signed a record that bears its name.

        `held` is the sequence last seen on the remote. A lower one is only an old record put back.
        """
        since = State(self.db).signs_since
        if since is None or document.issued < since or document.sequence < (held or 0):
            return
        place = (document.kind, document.sequence)
        query = "SELECT signature FROM sealed WHERE kind = ? AND sequence = ?"
        if self.db.value(query, *place) != record.signature:
            raise TwinError
        self.db.run("DELETE FROM sealed WHERE kind = ? AND sequence < ?", *place)
