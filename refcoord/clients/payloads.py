"""What the adapters for all coding clients share."""

from __future__ import annotations

import os

from refcoord.ops.agents.events import Answer, Event
from refcoord.ops.tree.recording import Intent
from refcoord.rules.model import Caller
from refcoord.storage.system.locations import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Reply = dict[str, object]


def text_of(fields: Any, name: str) -> str:
    """Raises `ValueError` if the field is not there."""
    value = fields.get(name) if isinstance(fields, dict) else None
    if not isinstance(value, str) or not value:
        raise ValueError(f"it has no {name}")
    return value


def event_of(payload: Any, kind: str, client: str) -> Event:
    """From the fields that the clients name alike."""
    caller = Caller(
        name=os.environ.get("REFCOORD_SESSION", ""),
        client=client,
        conversation=text_of(payload, "session_id"),
        subagent=str(payload.get("agent_id") or ""),
    )
    return Event(
        kind=kind,
        caller=caller,
        folder=real_path(text_of(payload, "cwd")),
        prompt=str(payload.get("prompt") or ""),
        is_repeat=bool(payload.get("stop_hook_active")),
    )


def resolved(folder: str, *paths: str) -> tuple[str, ...]:
    return tuple(real_path(folder, path) for path in paths)


def is_cleared(payload: Any) -> bool:
    return "clear" in (payload.get("source"), payload.get("reason"))


def is_our_tool(name: str) -> bool:
    """Each client puts its own prefix before an MCP server's tools."""
    return name.startswith("mcp_") and "refcoord" in name


def intent_of(arguments: Any, original: str | None, *, everywhere: bool) -> Intent | None:
    new = arguments.get("content", arguments.get("new_string"))
    old = arguments.get("old_string")
    if not (isinstance(new, str) and all(isinstance(t, str | None) for t in (old, original))):
        return None
    return Intent(new=new, old=old, everywhere=everywhere, original=original)


def words_of(answer: Answer) -> str:
    """All that the agent is to read, or ""."""
    text = "\n".join(filter(None, [answer.refusal, *answer.notes]))
    return text and f"refcoord: {text}"


def warnings_of(answer: Answer) -> Reply:
    return {"systemMessage": "refcoord: " + " ".join(answer.warnings)} if answer.warnings else {}
