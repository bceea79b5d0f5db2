"""Cursor and Copilot CLI, which run Claude Code's hook settings with payloads of their own.

This follows their documentation and has never met the real clients. So it guards only a write
whose file it is sure of, and passes everything else.
"""

from __future__ import annotations

import os

from refcoord.clients import payloads
from refcoord.clients.payloads import Reply
from refcoord.ops import events
from refcoord.ops.events import Answer, Event
from refcoord.rules.model import COPILOT, CURSOR, Caller
from refcoord.storage import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WRITERS = ("write", "edit", "create", "delete")
_KINDS = {"pretooluse": events.BEFORE_WRITE, "posttooluse": events.AFTER_WRITE}


def parse(payload: Any) -> Event | None:
    def first(fields: Any, *names: str) -> Any:
        return (
            next(filter(None, (fields.get(name) for name in names)), "")
            if isinstance(fields, dict)
            else ""
        )

    # Copilot's own payloads do not name their event, and may hold the arguments as JSON text.
    name = first(payload, "hook_event_name") or (
        "postToolUse" if "toolResult" in payload else "preToolUse"
    )
    arguments = first(payload, "tool_input", "toolArgs")
    if isinstance(arguments, str) and arguments.startswith("{"):
        arguments = fastjson.loads(arguments)
    kind, tool = _KINDS.get(str(name).lower()), str(first(payload, "tool_name", "toolName")).lower()
    file, folder = first(arguments, "file_path", "path"), str(first(payload, "cwd"))
    conversation = str(first(payload, "conversation_id", "session_id", "sessionId"))
    if not (kind and tool in _WRITERS and conversation and isinstance(file, str)):
        return None
    if not (file and os.path.isabs(os.path.join(folder, file))):
        return None
    client = CURSOR if _is_cursor(payload) else COPILOT
    return Event(
        kind=kind,
        caller=Caller(
            name=os.environ.get("REFCOORD_SESSION", ""), client=client, conversation=conversation
        ),
        folder=os.path.realpath(folder),
        files=payloads.resolved(folder, file),
        hears_notes=kind == events.AFTER_WRITE,
    )


def render(payload: Any, answer: Answer) -> Reply:
    text = payloads.words_of(answer)
    if _is_cursor(payload):
        if answer.refusal:
            return {"permission": "deny", "agent_message": text}
        # Never nothing: Cursor blocks a tool whose hook does not print JSON.
        return {"additional_context": text} if text else {"continue": True}
    if answer.refusal:
        return {"permissionDecision": "deny", "permissionDecisionReason": text}
    return {"additionalContext": text} if text else {}


def _is_cursor(payload: Any) -> bool:
    return "conversation_id" in payload
