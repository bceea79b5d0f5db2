"""Claude Code's hook payloads and answers."""

from __future__ import annotations

import os

from refcoord.ops import events
from refcoord.ops.events import Answer, Event
from refcoord.ops.sessions import CLAUDE
from refcoord.ops.tree.recording import Intent
from refcoord.rules.model import Caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EVENTS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.BEFORE_WRITE,
    "PostToolUse": events.AFTER_WRITE,
    "PostToolUseFailure": events.AFTER_WRITE,
    "Stop": events.STOP,
    "SubagentStop": events.SUBAGENT_END,
    "SessionEnd": events.END,
}
_FILE_ARGUMENT = {"Write": "file_path", "Edit": "file_path", "NotebookEdit": "notebook_path"}
_SHELLS = ("Bash", "PowerShell")


def parse(payload: Any) -> Event | None:
    """None for an event that is none of our business. Raises `ValueError`."""
    kind = _EVENTS.get(_text(payload, "hook_event_name"))
    # An agent that is already carrying on because of a Stop hook must be let go.
    if kind is None or (kind == events.STOP and payload.get("stop_hook_active")):
        return None
    folder, files, script, intent = _text(payload, "cwd"), [], "", None
    if kind in (events.BEFORE_WRITE, events.AFTER_WRITE):
        tool, arguments = _text(payload, "tool_name"), payload.get("tool_input")
        if tool in _SHELLS:
            kind = events.BEFORE_COMMAND if kind == events.BEFORE_WRITE else events.AFTER_COMMAND
            # We cannot read PowerShell, so it counts as a program that may do anything.
            script = _text(arguments, "command") if tool == "Bash" else "powershell"
        elif tool in _FILE_ARGUMENT and "error" not in payload:
            files = [os.path.join(folder, _text(arguments, _FILE_ARGUMENT[tool]))]
            intent = _intent(arguments, payload.get("tool_response", {}))
        else:
            return None
    caller = Caller(
        name=os.environ.get("REFCOORD_SESSION", ""),
        client=CLAUDE,
        conversation=_text(payload, "session_id"),
        subagent=str(payload.get("agent_id") or ""),
        transcript=str(payload.get("transcript_path") or ""),
    )
    process = os.environ.get("CLAUDE_PID")
    is_cleared = "clear" in (payload.get("source"), payload.get("reason"))
    return Event(
        kind=kind,
        caller=caller,
        folder=os.path.realpath(folder),
        files=tuple(map(os.path.realpath, files)),
        intent=intent,
        script=script,
        relay=f"cleared {process}" if process and is_cleared else "",
    )


def render(payload: Any, answer: Answer) -> dict[str, object]:
    """To pass is to say nothing: an explicit allow would skip the user's own permission prompt."""
    reply: dict[str, object] = {}
    if answer.refusal or answer.notes:
        text = "refcoord: " + "\n".join(filter(None, [answer.refusal, *answer.notes]))
        said = {"permissionDecision": "deny", "permissionDecisionReason": text}
        if payload["hook_event_name"] == "Stop":
            reply = {"decision": "block", "reason": text}
        else:
            reply["hookSpecificOutput"] = {
                "hookEventName": payload["hook_event_name"],
                **(said if answer.refusal else {"additionalContext": text}),
            }
    if answer.warnings:
        reply["systemMessage"] = "refcoord: " + " ".join(answer.warnings)
    return reply


def _intent(arguments: Any, response: Any) -> Intent | None:
    new = arguments.get("content", arguments.get("new_string"))
    if not (isinstance(new, str) and isinstance(response, dict)) or response.get("userModified"):
        return None
    return Intent(
        new=new,
        old=arguments.get("old_string"),
        everywhere=bool(arguments.get("replace_all")),
        original=response.get("originalFile"),
    )


def _text(fields: Any, name: str) -> str:
    value = fields.get(name) if isinstance(fields, dict) else None
    if not isinstance(value, str) or not value:
        raise ValueError(f"it has no {name}")
    return value
