"""Telling that a session's changes have vanished from a file, and putting them back (spec L7)."""

from __future__ import annotations

from itertools import islice

from refcoord.core import limits
from refcoord.core.model import Struct
from refcoord.core.text import is_opaque
from refcoord.lines.apply import apply_edit
from refcoord.lines.diff import merge
from refcoord.lines.formatting import without_layout
from refcoord.lines.owners import UNOWNED, session_of, uncertain
from refcoord.lines.weave import (
    ADDED,
    Weave,
    committed_text,
    only,
    reassign_lines,
    without,
    working_text,
)

# Marks what has changed since a loss. No real change has this owner.
_SINCE = uncertain(UNOWNED)


class Loss(Struct):
    """The file as it was just before some of a session's changes vanished from it."""

    session: str
    weave: Weave
    at: float
    # Whether the session is yet to hear of it. It never hears of what it did itself.
    is_news: bool
    by_itself: bool


def has_lost(before: Weave, after: Weave, session: str) -> bool:
    """Whether some of a session's changes are gone.

    That takes both fewer lines and less text: a formatter or a touch-up takes only one away.
    """
    (lines, size), (lines_left, size_left) = _weight(before, session), _weight(after, session)
    if not (lines_left < lines and (size_left < size or not lines_left)):
        return False
    # The same change may only have come to be spelled in fewer lines.
    names = frozenset([session])
    return only(_credit_to(before, session), names) != only(_credit_to(after, session), names)


def overwrites(text: list[str], weave: Weave, session: str) -> bool:
    """Whether this text replaces more of a session's work than a touch-up does."""
    own = {t for mark, t, owners in weave if mark == ADDED and session in map(session_of, owners)}
    changed = own.difference(text)
    if len(changed) <= limits.TOUCH_UP_LINES:
        return is_opaque(list(changed))
    spelled = without_layout("".join(text))
    gone = (line for line in changed if without_layout(line) not in spelled)
    return len(list(islice(gone, limits.TOUCH_UP_LINES + 1))) > limits.TOUCH_UP_LINES


def is_missing(loss: Loss, work: list[str]) -> bool:
    """Whether the lost changes are still absent. Newer work in their place is no substitute."""
    left = [line for line in apply_edit(loss.weave, work, _SINCE) if _SINCE not in line[2]]
    return has_lost(loss.weave, left, loss.session)


def restore_loss(loss: Loss, work: list[str]) -> list[str] | None:
    """Today's text with the lost changes back in it, or None if newer work is on the same lines."""
    names = frozenset([loss.session])
    weave = _credit_to(loss.weave, loss.session)
    if not work:
        return working_text(weave)
    # The others' changes of that time may be here, or may have vanished too.
    merged = merge(without(weave, names), work, working_text(weave))
    return merged if merged is not None else merge(committed_text(weave), work, only(weave, names))


def _credit_to(weave: Weave, session: str) -> Weave:
    """Every change that the session may have had a hand in, as its alone."""
    return reassign_lines(weave, lambda o: (session,) if session in map(session_of, o) else o)


def _weight(weave: Weave, session: str) -> tuple[int, int]:
    texts = [text for _, text, owners in weave if owners and session in map(session_of, owners)]
    return len(texts), sum(len(without_layout(text)) for text in texts)
