"""Which uncommitted lines a write would alter or remove."""

from __future__ import annotations

from collections import Counter

from refcoord.core.model import Struct
from refcoord.core.text import is_opaque
from refcoord.lines.owners import UNOWNED, Owners
from refcoord.lines.weave import ADDED, KEPT, Weave, numbered, working_text


class ChangedLine(Struct):
    """An added or removed line, once for each of its owners."""

    owner: str
    owners: Owners
    mark: str
    text: str
    # Its place in the working text.
    number: int
    # How many committed lines come before it, which others' edits do not change.
    place: int

    @property
    def change(self) -> tuple[str, str, str]:
        return self.owner, self.mark, self.text


def changed_lines(weave: Weave) -> list[ChangedLine]:
    """The changes of a weave, apart from blank lines."""
    found = []
    place = 0
    for number, (mark, text, owners) in numbered(weave):
        if mark != KEPT and text.strip():
            found += [
                ChangedLine(
                    owner=o, owners=owners, mark=mark, text=text, number=number, place=place
                )
                for o in owners
            ]
        if mark != ADDED:
            place += 1
    return found


def overwritten(before: Weave, after: Weave) -> list[ChangedLine]:
    """The changes of one weave that their owners no longer have in the next."""
    had = changed_lines(before)
    left = changed_lines(after)
    missing = Counter(line.change for line in had) - Counter(line.change for line in left)
    in_place = {(line.change, line.place) for line in left}
    # The person commits by file, and loses nothing when a line of theirs only moves.
    dropped = Counter(working_text(before)) - Counter(working_text(after))
    found = []
    for line in sorted(had, key=lambda line: (line.change, line.place) in in_place):
        has_moved = line.owner == UNOWNED and line.mark == ADDED and not dropped[line.text]
        if missing[line.change] and not has_moved:
            missing[line.change] -= 1
            found.append(line)
    return sorted(found, key=lambda line: (line.number, line.mark == ADDED))


def counts_whole(line: ChangedLine) -> bool:
    """Whether the line stands for a whole file, which is binary or large."""
    return is_opaque([line.text])
