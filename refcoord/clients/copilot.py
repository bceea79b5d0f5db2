"""Copilot CLI, which runs Claude Code's hook settings.

Its payloads come in two spellings: Claude Code's, and its own in camel case.
"""

from __future__ import annotations

from refcoord.agent.events import Answer, Event
from refcoord.clients.base import HookReply, first_of
from refcoord.clients.declaration import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def recognises(payload: Any) -> bool:
    """Tell its payloads by a time stamp without a transcript, which only its stops name."""
    is_named = "hook_event_name" in payload or "sessionId" in payload
    has_no_transcript = "transcript_path" not in payload or "stop_reason" in payload
    return is_named and "timestamp" in payload and has_no_transcript


def parse(payload: Any) -> Event | None:
    from refcoord.clients.guest import write_event

    return write_event(
        payload,
        CLIENT.caller(str(first_of(payload, "session_id", "sessionId"))),
        name=_event_name(payload),
        tool=str(first_of(payload, "tool_name", "toolName")),
        arguments=first_of(payload, "tool_input", "toolArgs"),
    )


def render(payload: Any, answer: Answer) -> HookReply:
    from refcoord.clients.guest import words_of

    text = words_of(answer)
    if answer.refusal:
        return {"permissionDecision": "deny", "permissionDecisionReason": text}
    return {"additionalContext": text} if text else {}


def _event_name(payload: Any) -> str:
    """Give the event's name in lower case. Copilot's own spelling leaves it to be inferred."""
    if name := payload.get("hook_event_name"):
        return str(name).lower()
    if "toolName" not in payload:
        return ""
    return "posttooluse" if "toolResult" in payload else "pretooluse"


CLIENT = Client(
    name="copilot",
    recognises=recognises,
    parse=parse,
    render=render,
    is_before_a_tool=lambda payload: _event_name(payload) == "pretooluse",
    session_variable="COPILOT_AGENT_SESSION_ID",
    precedence=20,
)
