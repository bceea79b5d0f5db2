"""Claude Code's hook payloads and answers."""

from __future__ import annotations

import os

from refcoord.ops import events
from refcoord.ops.events import Answer, Event
from refcoord.ops.sessions import CLAUDE
from refcoord.rules.model import Caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EVENTS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.BEFORE_WRITE,
    "PostToolUse": events.AFTER_WRITE,
    "SubagentStop": events.SUBAGENT_END,
    "SessionEnd": events.END,
}
_FILE_ARGUMENT = {"Write": "file_path", "Edit": "file_path", "NotebookEdit": "notebook_path"}


def parse(payload: Any) -> Event | None:
    """None for an event that is none of our business. Raises `ValueError`."""
    kind = _EVENTS.get(_text(payload, "hook_event_name"))
    if kind is None:
        return None
    folder, files = _text(payload, "cwd"), []
    if kind in (events.BEFORE_WRITE, events.AFTER_WRITE):
        argument = _FILE_ARGUMENT.get(_text(payload, "tool_name"))
        if argument is None:
            return None
        files = [os.path.join(folder, _text(payload.get("tool_input"), argument))]
    caller = Caller(
        name=os.environ.get("REFCOORD_SESSION", ""),
        client=CLAUDE,
        conversation=_text(payload, "session_id"),
        subagent=str(payload.get("agent_id") or ""),
    )
    process = os.environ.get("CLAUDE_PID")
    is_cleared = "clear" in (payload.get("source"), payload.get("reason"))
    return Event(
        kind=kind,
        caller=caller,
        folder=os.path.realpath(folder),
        files=tuple(map(os.path.realpath, files)),
        relay=f"cleared {process}" if process and is_cleared else "",
    )


def render(payload: Any, answer: Answer) -> dict[str, object]:
    """To pass is to say nothing: an explicit allow would skip the user's own permission prompt."""
    reply: dict[str, object] = {}
    if answer.refusal or answer.notes:
        text = "refcoord: " + "\n".join(filter(None, [answer.refusal, *answer.notes]))
        said = {"permissionDecision": "deny", "permissionDecisionReason": text}
        reply["hookSpecificOutput"] = {
            "hookEventName": payload["hook_event_name"],
            **(said if answer.refusal else {"additionalContext": text}),
        }
    if answer.warnings:
        reply["systemMessage"] = "refcoord: " + " ".join(answer.warnings)
    return reply


def _text(fields: Any, name: str) -> str:
    value = fields.get(name) if isinstance(fields, dict) else None
    if not isinstance(value, str) or not value:
        raise ValueError(f"it has no {name}")
    return value
