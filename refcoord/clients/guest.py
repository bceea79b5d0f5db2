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

    from refcoord.lines.intent import Intent

_WRITERS = ("write", "edit", "create", "delete", "apply_patch")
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
    is_patch = isinstance(arguments, str) and arguments.lstrip().startswith("*** Begin Patch")
    file = "." if is_patch else base.first_of(arguments, "file_path", "path")
    folder = str(base.first_of(payload, "cwd"))
    is_located = file and isinstance(file, str) and os.path.isabs(os.path.join(folder, file))
    if not (caller.conversation and is_located):
        return None
    event = Event(
        kind=kind,
        caller=caller,
        folder=base.location(folder),
        hears_notes=kind == events.AFTER_WRITE,
    )
    if is_patch:
        from refcoord.clients.patch import read_patch

        read_patch(event, arguments)
    else:
        event.files = base.resolved(folder, file)
        event.intents = dict.fromkeys(event.files, _intent(tool, arguments))
    return event


def _intent(tool: str, arguments: Any) -> Intent | None:
    from refcoord.lines.intent import Intent

    if tool.lower() == "delete":
        return Intent(deletes=True)
    return base.intent_of(arguments, None, everywhere=bool(arguments.get("replace_all")))


def words_of(answer: Answer) -> str:
    """Join all that the agent is to read. It gets the warnings, which cannot reach the person."""
    notes = answer.notes or answer.warnings
    return base.words_of(Answer(refusal=answer.refusal, notes=notes, warnings=[]))
