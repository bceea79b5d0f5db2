"""What is shared by guests: clients that run Claude Code's settings with payloads of their own.

They have never been tried with refcoord. So only a write whose file is certain is guarded, and
everything else passes.
"""

from __future__ import annotations

import os

from refcoord.agent import events
from refcoord.agent.events import Answer, Event
from refcoord.clients import base
from refcoord.core.model import Caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WRITERS = ("write", "edit", "create", "delete")
_KINDS = {"pretooluse": events.BEFORE_WRITE, "posttooluse": events.AFTER_WRITE}


def write_event(
    payload: Any, caller: Caller, *, name: str, tool: str, arguments: Any
) -> Event | None:
    """Make the event for a tool's call, if that surely writes a file."""
    kind = _KINDS.get(name.lower())
    if not kind or tool.lower() not in _WRITERS or "error" in payload:
        return None
    if isinstance(arguments, str) and arguments.startswith("{"):
        arguments = base.object_in(arguments)
    file = base.first_of(arguments, "file_path", "path")
    folder = str(base.first_of(payload, "cwd"))
    is_located = file and isinstance(file, str) and os.path.isabs(os.path.join(folder, file))
    if not (caller.conversation and is_located):
        return None
    return Event(
        kind=kind,
        caller=caller,
        folder=base.location(folder),
        files=base.resolved(folder, file),
        hears_notes=kind == events.AFTER_WRITE,
    )


def words_of(answer: Answer) -> str:
    """Join all that the agent is to read. It gets the warnings, which cannot reach the person."""
    notes = answer.notes or answer.warnings
    return base.words_of(Answer(refusal=answer.refusal, notes=notes, warnings=[]))
