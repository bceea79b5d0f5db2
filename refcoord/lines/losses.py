"""Telling that a session's changes have vanished from a file, and putting them back (spec L7)."""

from __future__ import annotations

from refcoord.core.model import Struct, Version
from refcoord.core.text import is_opaque
from refcoord.lines import diff
from refcoord.lines.formatting import without_layout
from refcoord.lines.owners import UNOWNED, Owners, joint, sessions_in
from refcoord.lines.rebase import rebase
from refcoord.lines.traces import Trace, count_lines, key_of, share_shown, traces_between
from refcoord.lines.weave import (
    ADDED,
    REMOVED,
    Line,
    Weave,
    committed_text,
    only,
    owners_in,
    reassign_lines,
    unchanged,
    working_text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


# Stands for the person's own lines while a weave is rebased, which makes other lines unowned.
_PERSON = "\0"
# Searching a text for each of more lines than this would take too long.
_REWRAPPED_LINES = 2000


class Loss(Struct):
    """Some of a session's changes, or of the person's, that have vanished from a file."""

    session: str
    # The file just before. The weave is loaded only when needed, and is empty if it was dropped.
    load_weave: Callable[[], Weave]
    weave_id: str = ""
    version: Version | None = None
    # What the changes are known by, and how many lines they are.
    traces: list[Trace]
    lines: int = 0
    # The mode that the session had given the file, if that is gone too.
    mode: str = ""
    at: float
    # Who removed them, and with what.
    by: Owners = ()
    cause: str = ""
    # Whether the session is yet to hear of it.
    is_news: bool
    # Whether the session needs no telling: it did this itself, or the lines were never surely its.
    by_itself: bool


def lost_changes(before: Weave, after: Weave, session: str) -> tuple[list[Trace], int]:
    """Find a session's changes that `after` lacks in any layout: their traces and their number."""
    left: dict[tuple[str, str], int] = {}
    for mark, text, _ in changes_of(after, session):
        left[mark, text] = left.get((mark, text), 0) + 1
    gone = []
    for mark, text, _ in changes_of(before, session):
        left[mark, text] = left.get((mark, text), 0) - 1
        if left[mark, text] < 0:
            gone.append((mark, text))
    kept = changes_of(after, session)
    if kept and 0 < len(gone) <= _REWRAPPED_LINES:
        # A formatter may have spread the same text over other lines.
        spelled = {
            mark: without_layout("".join(line[1] for line in kept if line[0] == mark))
            for mark in (ADDED, REMOVED)
        }
        gone = [(mark, text) for mark, text in gone if without_layout(text) not in spelled[mark]]
    if not gone:
        return [], 0
    then, now = (count_lines(working_text(weave)) for weave in (before, after))
    keys = [
        key
        for mark, text in gone
        if (key := key_of(text)) and (then.get(key, 0) > now.get(key, 0)) == (mark == ADDED)
    ]
    if kept and all(0 < then.get(key, 0) < now.get(key, 0) for key in keys):
        return [], 0  # new lines only read like removed ones, as the ends of two functions do
    traces = traces_between(now, then, keys)
    if not (traces or kept):  # all that it did was to lay out or move lines
        own = {owners for _, _, owners in changes_of(before, session)}
        undone = count_lines([t for m, t, o in before if m != (ADDED if o in own else REMOVED)])
        return traces_between(undone, then, [*then, *undone]), len(gone)
    return traces, len(keys) if traces else 0


def is_held_by(loss: Loss, text: list[str]) -> bool:
    """Whether a commit's text holds all of a loss.

    An older text lacks removed lines too, so it must also have the lines that stayed.
    """
    counts = count_lines(text)
    if share_shown(loss.traces, counts) < 1:
        return False
    if any(is_added for _, _, is_added in loss.traces):
        return True
    lost = loss.load_weave()
    return text in (working_text(lost), only(lost, frozenset([loss.session])))


def changes_of(weave: Weave, session: str) -> Weave:
    """The changed lines in which a session may have had a hand."""
    involved = {owners for owners in {line[2] for line in weave} if session in sessions_in(owners)}
    return [line for line in weave if line[2] in involved]


def put_back(weave: Weave, lost: Weave, session: str, *, is_back: bool = False) -> Weave | None:
    """Add a session's lost changes to today's weave. None if newer work is on the same lines.

    With `is_back` the file shows them again, so the session's newer lines have not replaced them.
    """
    base = committed_text(weave)
    lost = rebase(_rename_owner(lost, UNOWNED, _PERSON), base)
    if weave and not working_text(weave):  # the file is gone, so all of it comes back
        weave = unchanged(base)
    texts = (base, working_text(weave), working_text(lost))
    if owners_in(weave) and any(map(is_opaque, texts)):
        return None
    merged = _merge(weave, lost, session, is_back=is_back)
    return None if merged is None else _rename_owner(merged, _PERSON, UNOWNED)


def _merge(weave: Weave, lost: Weave, session: str, *, is_back: bool) -> Weave | None:
    """Merge a session's changes in `lost` into a weave of the same committed text."""

    def is_own(line: Line) -> bool:
        return (session or _PERSON) in sessions_in(line[2])

    result: Weave = []
    # Whether both sides' next additions stand for the same thing: a new file, or a removed line.
    are_rivals = not committed_text(weave)
    for (added, line), (was_added, was) in zip(_cells(weave), _cells(lost), strict=True):
        own = list(filter(is_own, was_added))
        merged = _merge_additions(added, was_added, own)
        if merged is None:
            # Something new stands there. It has replaced the lost lines if it shares their owner.
            if not is_back and any(session in sessions_in(owners) for _, _, owners in added):
                return None
            merged = own + added
        if are_rivals and merged != added and not _holds(was_added, added):
            return None
        result += merged
        if line and was:
            is_removed_today = line[0] == REMOVED
            result.append(was if is_own(was) and not is_removed_today else line)
            are_rivals = is_own(was) and is_removed_today
    return result


def _rename_owner(weave: Weave, old: str, new: str) -> Weave:
    return reassign_lines(weave, lambda owners: joint(new if o == old else o for o in owners))


def _cells(weave: Weave) -> list[tuple[Weave, Line | None]]:
    """Pair each committed line with the lines added before it. The end of the text is None."""
    cells: list[tuple[Weave, Line | None]] = []
    added: Weave = []
    for line in weave:
        if line[0] == ADDED:
            added.append(line)
        else:
            cells.append((added, line))
            added = []
    return [*cells, (added, None)]


def _merge_additions(added: Weave, was_added: Weave, own: Weave) -> Weave | None:
    """Put the `own` lines of those added at one place among today's. None if any there is new."""
    if not own:
        return added
    # By owners too, or another session's blank line would pass for one of the lost ones.
    pairs = diff.matches(list(map(repr, was_added)), list(map(repr, added)))
    if len(pairs) < len(added):
        if _holds(added, own):
            return added
        pairs = diff.matches([line[1] for line in was_added], [line[1] for line in added])
    if len(pairs) < len(added):
        return None
    present = {i: added[j] for i, j in pairs}
    lost = set(own)
    return [
        present.get(i, line) for i, line in enumerate(was_added) if i in present or line in lost
    ]


def _holds(lines: Weave, others: Weave) -> bool:
    pairs = diff.matches([line[1] for line in lines], [line[1] for line in others])
    return len(pairs) == len(others)
