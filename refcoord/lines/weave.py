"""A file's uncommitted changes, line by line, each with its owners (spec L2).

A weave interleaves the committed text and the working text, as a diff with endless context does.
Taking any owners' changes and leaving the others' is then a filter, however close they lie.
"""

from __future__ import annotations

from refcoord.lines.owners import Owners, belongs_to, is_clash, joint, session_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

KEPT, ADDED, REMOVED = " ", "+", "-"

# Its mark, its text, and for a change its owners.
Line = tuple[str, str, Owners]
Weave = list[Line]


def unchanged(lines: list[str]) -> Weave:
    return [(KEPT, text, ()) for text in lines]


def committed_text(weave: Weave) -> list[str]:
    return [text for mark, text, _ in weave if mark != ADDED]


def working_text(weave: Weave) -> list[str]:
    return [text for mark, text, _ in weave if mark != REMOVED]


def owners_in(weave: Weave) -> Owners:
    return joint(*{owners for _, _, owners in weave})


def only(weave: Weave, names: frozenset[str]) -> list[str]:
    """The committed text with just these sessions' changes."""
    return _text_with(weave, lambda owners: belongs_to(owners, names))


def without(weave: Weave, names: frozenset[str]) -> list[str]:
    """The working text with these sessions' changes undone."""
    return _text_with(weave, lambda owners: not belongs_to(owners, names))


def mark_committed(weave: Weave, names: frozenset[str]) -> Weave:
    """The weave once these sessions' changes are committed."""
    return [
        (KEPT, text, ()) if belongs_to(owners, names) else (mark, text, owners)
        for mark, text, owners in weave
        if not (mark == REMOVED and belongs_to(owners, names))
    ]


def reassign_lines(weave: Weave, new_owners: Callable[[Owners], Owners]) -> Weave:
    return [(mark, text, owners and new_owners(owners)) for mark, text, owners in weave]


def clashes(weave: Weave, names: frozenset[str]) -> list[tuple[int, Line]]:
    """The lines that these sessions and someone else have both changed, with their numbers."""
    return [
        (number, line)
        for number, line in numbered(weave)
        if is_clash(line[2])
        and not belongs_to(line[2], names)
        and not names.isdisjoint(map(session_of, line[2]))
    ]


def numbered(weave: Weave) -> Iterator[tuple[int, Line]]:
    """Each line with its place in the working text."""
    number = 1
    for line in weave:
        yield number, line
        number += line[0] != REMOVED


def runs(weave: Weave) -> Iterator[tuple[int, int]]:
    """Where each stretch of changed lines starts and ends."""
    start = None
    for index, (mark, _, _) in enumerate([*weave, (KEPT, "", ())]):
        if mark != KEPT and start is None:
            start = index
        elif mark == KEPT and start is not None:
            yield start, index
            start = None


def _text_with(weave: Weave, is_applied: Callable[[Owners], bool]) -> list[str]:
    text = [t for mark, t, owners in weave if mark == KEPT or (mark == ADDED) == is_applied(owners)]
    # Text is split at line breaks, so a final one is a last, empty line. In a new file that line
    # has an owner, but everyone's share of the file needs it.
    if text and text[-1] and all(mark == ADDED for mark, _, _ in weave) and not weave[-1][1]:
        text.append("")
    return text
