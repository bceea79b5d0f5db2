"""Who owns someone's changed lines once another has moved them (spec L4).

A line that was carried along inside a moved block makes sense neither at its old place nor, without
the block, at its new one. So it becomes a clash, and never the mover's.
"""

from __future__ import annotations

from refcoord.lines.blocks import indent_of, opener_of
from refcoord.lines.diff import Hunk
from refcoord.lines.formatting import without_layout
from refcoord.lines.owners import Owners, joint, sessions_in
from refcoord.lines.weave import ADDED, REMOVED, Weave


class Moves:
    """The lines that one change takes away, for those that turn up elsewhere."""

    def __init__(
        self, found: list[Hunk], old: list[str], new: list[str], held: list[Owners], authors: Owners
    ) -> None:
        self._old = old
        self._new = new
        self._held = held
        self._authors = authors
        self._found = found
        self._taken = {
            without_layout(old[i]): i
            for start, end, _, _ in found
            for i in range(start, end)
            if held[i] and _has_words(old[i])
        }

    def owners_at(self, index: int, *, deliberate: bool) -> Owners:
        """The owners of a new line that was changed before it came here. Empty for any other."""
        source = self._taken.get(without_layout(self._new[index])) if self._taken else None
        if source is None:
            return ()
        owners = self._held[source]
        if not self._is_foreign(owners):
            return () if deliberate else owners
        is_carried = deliberate or self._came_with_block(index, owners)
        return joint(owners, self._authors) if is_carried else owners

    def mark_copies(self, weave: Weave) -> Weave:
        """Treat the authors' earlier copy of a line that they now take away as its move."""
        sources = {self._old[i]: i for i in self._taken.values() if self._is_foreign(self._held[i])}
        if not sources:
            return weave
        result = list(weave)
        slots = (slot for slot, line in enumerate(weave) if line[0] != REMOVED)
        for index, slot in enumerate(slots):
            mark, text, owners = weave[slot]
            source = sources.get(text)
            if source is not None and mark == ADDED and not self._is_foreign(owners):
                around = slice(max(index - 1, 0), index + 2), slice(max(source - 1, 0), source + 2)
                if self._new[around[0]] == self._old[around[1]]:
                    result[slot] = (mark, text, joint(owners, self._held[source]))
        return result

    def mark_stranded(self, taken: Weave) -> Weave:
        """Make a clash of another's removal whose block goes with these lines."""
        texts = [text for _, text, _ in taken]
        result = list(taken)
        for index, (mark, text, owners) in enumerate(taken):
            if mark == REMOVED and self._is_foreign(owners):
                opener = opener_of(texts, index, indent_of(text), 0)
                if opener is not None and taken[opener][0] != REMOVED:
                    result[index] = (mark, text, joint(owners, self._authors))
        return result

    def _came_with_block(self, index: int, owners: Owners) -> bool:
        """Whether the line that opens its block has moved too, as it has not for sorted imports."""
        floor = next(start for _, _, start, end in self._found if index < end)
        opener = opener_of(self._new, index, indent_of(self._new[index]), floor)
        if opener is None:
            return False
        key = without_layout(self._new[opener])
        if key in self._taken:
            return self._held[self._taken[key]] != owners
        old = (line for start, end, _, _ in self._found for line in self._old[start:end])
        return self._new[opener] in old

    def _is_foreign(self, owners: Owners) -> bool:
        return sessions_in(owners).isdisjoint(sessions_in(self._authors))


def _has_words(line: str) -> bool:
    return any(map(str.isalnum, line))
