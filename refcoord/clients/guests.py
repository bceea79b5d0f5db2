"""Cursor and Copilot CLI, which run Claude Code's hook settings with payloads of their own.

This follows their documentation and has never met the real clients. So it guards only a write
whose file it is sure of, and passes everything else.
"""

from __future__ import annotations

import os

from refcoord.agent import events
from refcoord.agent.events import Answer, Event
from refcoord.clients import base
from refcoord.clients.base import HookReply
from refcoord.core.model import COPILOT, CURSOR, Caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WRITERS = ("write", "edit", "create", "delete")
_KINDS = {"pretooluse": events.BEFORE_WRITE, "posttooluse": events.AFTER_WRITE}


def parse(payload: Any) -> Event | None:
    # Copilot's own payloads do not name their event, and may hold the arguments as JSON text.
    name = _first(payload, "hook_event_name") or (
        "postToolUse" if "toolResult" in payload else "preToolUse"
    )
    kind = _KINDS.get(str(name).lower())
    tool = str(_first(payload, "tool_name", "toolName")).lower()
    if not kind or tool not in _WRITERS or "error" in payload:
        return None
    arguments = _first(payload, "tool_input", "toolArgs")
    if isinstance(arguments, str) and arguments.startswith("{"):
        arguments = base.object_in(arguments)
    file, folder = _first(arguments, "file_path", "path"), str(_first(payload, "cwd"))
    conversation = str(_first(payload, "conversation_id", "session_id", "sessionId"))
    is_located = file and isinstance(file, str) and os.path.isabs(os.path.join(folder, file))
    if not (conversation and is_located):
        return None
    client = CURSOR if _is_cursor(payload) else COPILOT
    return Event(
        kind=kind,
        caller=Caller(
            name=os.environ.get("REFCOORD_SESSION", ""), client=client, conversation=conversation
        ),
        folder=base.location(folder),
        files=base.resolved(folder, file),
        hears_notes=kind == events.AFTER_WRITE,
    )


def render(payload: Any, answer: Answer) -> HookReply:
    # Neither is known to have a channel to the person, so the agent gets the warnings.
    notes = answer.notes or answer.warnings
    text = base.words_of(Answer(refusal=answer.refusal, notes=notes, warnings=[]))
    if _is_cursor(payload):
        if answer.refusal:
            return {"permission": "deny", "agent_message": text}
        # Never nothing: Cursor blocks on output that is not JSON, and may count none as such.
        return {"additional_context": text} if text else {"continue": True}
    if answer.refusal:
        return {"permissionDecision": "deny", "permissionDecisionReason": text}
    return {"additionalContext": text} if text else {}


def _first(fields: Any, *names: str) -> Any:
    values = map(fields.get, names) if isinstance(fields, dict) else ()
    return next(filter(None, values), "")


def _is_cursor(payload: Any) -> bool:
    return "conversation_id" in payload
