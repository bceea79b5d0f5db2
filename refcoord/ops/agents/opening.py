"""What an agent is told when its session starts."""

from __future__ import annotations

import os

from refcoord.ops.agents.briefing import claims_briefing
from refcoord.rules import messages
from refcoord.rules.model import Actor
from refcoord.rules.text import plain, quoted
from refcoord.storage.clone import OBSERVER, Clone

_LOG_BYTES = 8 << 20
_LOG_LINES, _LOG_LINE_CHARS = 12, 160


def reminder_to_join(clone: Clone) -> list[str]:
    has_decided = clone.publishes or os.path.exists(clone.tree.state_path(OBSERVER))
    return [] if has_decided else [messages.RUN_INIT]


def opening_notes(clone: Clone, actor: Actor, folder: str, room: int, now: float) -> list[str]:
    """In at most `room` characters, of which the claims get at least half."""
    notes = messages.listing(clone.problems(), most=5)
    if clone.has_fragments():
        from refcoord.rules.inbox import inbox_messages

        notes += inbox_messages.briefing(clone.fragments.unfinished(), now)
    if clone.settings.claims.log:
        notes += _logged_claims(clone, clone.settings.claims.log)
    while _size(notes) > room // 2:
        notes[-2:] = ["There is more than fits here."]
    return claims_briefing(clone, actor, folder, room - _size(notes), now) + notes


def _logged_claims(clone: Clone, path: str) -> list[str]:
    from refcoord.rules.claim_log import read_log

    file, name = os.path.realpath(clone.tree.absolute(path)), quoted(path)
    if clone.tree.relative(file) is None or not os.path.isfile(file):
        return [f"The claim log {name} is not a file in this repository."]
    if os.path.getsize(file) > _LOG_BYTES:
        return [f"The claim log {name} is over {_LOG_BYTES >> 20} MiB, and was not read."]
    with open(file, encoding="utf-8-sig", errors="replace") as log:
        active, unreadable = read_log(log.read())
    notes = []
    for heading, lines in (
        (f"Active claims in {name}, newest first. They are not enforced, so heed them:", active),
        (f"Lines of {name} that cannot be read, and may be claims:", unreadable),
    ):
        shown = [
            f"- line {n}: {quoted(plain(text, _LOG_LINE_CHARS))}" for n, text in reversed(lines)
        ]
        notes += [heading, *messages.listing(shown, _LOG_LINES)] if shown else []
    return notes


def _size(notes: list[str]) -> int:
    return sum(len(note) + 1 for note in notes)
