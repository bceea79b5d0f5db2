"""Cursor, which runs Claude Code's hook settings. This follows its documentation."""

from __future__ import annotations

from refcoord.agent.events import Answer, Event
from refcoord.clients.base import HookReply, first_of
from refcoord.clients.declaration import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def recognises(payload: Any) -> bool:
    return "conversation_id" in payload


def parse(payload: Any) -> Event | None:
    from refcoord.clients.guest import write_event

    return write_event(
        payload,
        CLIENT.caller(str(first_of(payload, "conversation_id", "session_id"))),
        name=_event_name(payload),
        tool=str(first_of(payload, "tool_name")),
        arguments=payload.get("tool_input"),
    )


def render(payload: Any, answer: Answer) -> HookReply:
    from refcoord.clients.guest import words_of

    text = words_of(answer)
    if answer.refusal:
        return {"permission": "deny", "agent_message": text}
    # Never nothing: Cursor blocks on output that is not JSON, and may count none as such.
    return {"additional_context": text} if text else {"continue": True}


def _event_name(payload: Any) -> str:
    return str(first_of(payload, "hook_event_name")).lower()


CLIENT = Client(
    name="cursor",
    recognises=recognises,
    parse=parse,
    render=render,
    is_before_a_tool=lambda payload: _event_name(payload) == "pretooluse",
)
