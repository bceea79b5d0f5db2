"""What a section of a document declares, and how its rows and entries turn into each other."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from refcoord.core import limits
from refcoord.core.model import HERE, Ending, Owned
from refcoord.core.text import plain
from refcoord.protocol.records import AnyDocument
from refcoord.view.view import View

EVERY_ROW = "1"


@dataclass
class Draft:
    """What one of this clone's documents is written from."""

    view: View
    own_id: str
    now: float
    # They enter the view only once the remote has accepted them.
    new_takeovers: Sequence[Ending] = ()


@dataclass
class Arrival:
    """A verified document on its way into the view."""

    view: View
    document: AnyDocument
    own_id: str
    now: float

    def name_in_view(self, clone: str) -> str:
        return HERE if clone == self.own_id else clone

    @cached_property
    def known_deadlines(self) -> dict[tuple[str, int, int], float]:
        """The deadline of each claim in the sender's last document, by its id and lifetime."""
        claims = self.view.claims.of_clone(self.document.clone)
        return {(claim.id, claim.renewed, claim.expires): claim.deadline for claim in claims}


@dataclass(frozen=True)
class Age:
    """How long this clone keeps its own rows: `seconds` after the time in `column`."""

    seconds: int = limits.HISTORY_KEPT
    column: str = "at"
    only: str = EVERY_ROW


@dataclass(frozen=True, kw_only=True)
class Section:
    """One list in a document, and the rows that stand for it. Conditions on rows are SQL."""

    document: str
    field: str
    entry: type[msgspec.Struct]
    row: type[Owned]
    table: str
    # The most entries that this clone publishes.
    cap: int
    # None if the rows never leave for their age alone.
    age: Age | None
    # The rows that may be pushed ahead of the clone's turn, if any (spec W5).
    pressing: str | None = None

    # A plain section needs none of the rest.

    # Which rows are this section's, where two share a table.
    share: str = EVERY_ROW
    # The rows to publish, most important first. By default all, newest first.
    select: Callable[[Draft], Iterable[Owned]] | None = None
    # Which of a peer's entries count.
    accepts: Callable[[Any], bool] = lambda _: True
    # The fields of a row that its entry lacks, or spells differently.
    derive: Callable[[Any, Arrival], dict[str, Any]] = lambda *_: {}
    # By default each field of the entry goes to the column of its name.
    store: Callable[[View, list[Any]], None] | None = None

    def own_entries(self, draft: Draft) -> list[msgspec.Struct]:
        """The entries that this clone publishes."""
        entries = []
        for row in self._own_rows(draft):
            fields = vars(row) | {"branch": plain(row.branch, limits.NAME_CHARS)}
            try:
                entry = msgspec.convert(fields, self.entry, strict=False, from_attributes=True)
            except msgspec.ValidationError:
                continue  # what peers would reject, such as an overlong path, stays local
            entries.append(entry)
        return entries[: self.cap]

    def rows_from(self, arrival: Arrival) -> list[Any]:
        """The rows for the entries of a document."""
        entries = filter(self.accepts, getattr(arrival.document, self.field))
        return [self.row_from(entry, arrival) for entry in entries]

    def row_from(self, entry: msgspec.Struct, arrival: Arrival) -> Any:
        fields: dict[str, Any] = msgspec.structs.asdict(entry) | {"clone": arrival.document.clone}
        return self.row(**fields | self.derive(entry, arrival))

    def put(self, view: View, rows: list[Any]) -> None:
        if self.store:
            self.store(view, rows)
        else:
            view.db.put(self.table, " ".join(["clone", *self.entry.__struct_fields__]), rows)

    def erase(self, view: View, clone: str) -> None:
        view.db.run(f"DELETE {self._rows_of_clone}", clone)

    def drop_aged(self, view: View, now: float) -> None:
        if age := self.age:
            statement = f"DELETE {self._rows_of_clone} AND ({age.only}) AND {age.column} < ?"
            view.db.run(statement, HERE, now - age.seconds)

    def has_pressing(self, view: View, since: float) -> bool:
        if self.pressing is None:
            return False
        query = f"SELECT 1 {self._rows_of_clone} AND ({self.pressing}) AND at >= ? LIMIT 1"
        return bool(view.db.value(query, HERE, since))

    @property
    def _rows_of_clone(self) -> str:
        return f"FROM {self.table} WHERE clone = ? AND ({self.share})"

    def _own_rows(self, draft: Draft) -> Iterable[Owned]:
        if self.select:
            return self.select(draft)
        query = f"SELECT * {self._rows_of_clone} ORDER BY at DESC"
        return draft.view.db.rows(self.row, query, HERE)
