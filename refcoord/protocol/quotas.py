"""Bounds on the work and the room that a flood of records can take (spec R9, R10)."""

from collections import Counter
from collections.abc import Collection, Iterable

from refcoord.core import limits
from refcoord.protocol.records import KEY_PREFIX_CHARS, POSTPONED, BadRecordError, key_prefix
from refcoord.protocol.roster import Roster

_ENTRY_BYTES = 28  # what a tree spends on an entry besides its name


class Allowance:
    """What one sync may still read. The rest waits for the next, so nothing stays hidden."""

    def __init__(self) -> None:
        self._refs = limits.CLONES
        self._bytes = limits.SYNC_BYTES

    def spend_ref(self) -> None:
        if self._refs <= 0 or self._bytes <= 0:
            raise BadRecordError(POSTPONED)
        self._refs -= 1

    def note_listing(self, names: Iterable[str]) -> None:
        self._bytes -= sum(len(name) + _ENTRY_BYTES for name in names)

    def spend_bytes(self, size: int) -> None:
        if size > self._bytes:
            raise BadRecordError(POSTPONED)
        self._bytes -= size


class Seats:
    """Which clones the view has room for, and whose records are read first."""

    def __init__(
        self, own: str, held: set[str], unlisted: Collection[str], roster: Roster | None
    ) -> None:
        self._own = own
        self._seated = {own, *held}
        self._familiar = held.difference(unlisted)
        self._listed_keys = set(map(key_prefix, roster.grants if roster else ()))
        self._per_key = Counter(map(_key_of, held))

    def rank(self, clone: str) -> int:
        """The place in the order of reading: this clone, known ones, listed keys, the rest."""
        tests = [clone == self._own, clone in self._familiar, _key_of(clone) in self._listed_keys]
        return [*tests, True].index(True)

    def take(self, clone: str) -> None:
        """Seat a clone. Its record must have been verified, so that junk takes nobody's place."""
        if clone in self._seated:
            return
        key = _key_of(clone)
        is_full = self._per_key.total() >= limits.CLONES and key not in self._listed_keys
        if is_full or self._per_key[key] >= limits.CLONES_PER_KEY:
            raise BadRecordError("too-many")
        self._seated.add(clone)
        self._per_key[key] += 1


def _key_of(clone: str) -> str:
    return clone[:KEY_PREFIX_CHARS]
