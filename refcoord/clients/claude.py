"""Claude Code's hook payloads and answers."""

from __future__ import annotations

import os

from refcoord.clients import payloads
from refcoord.clients.payloads import Reply, text_of
from refcoord.ops.agents import events
from refcoord.ops.agents.events import Answer, Event
from refcoord.rules.model import CLAUDE
from refcoord.storage.state.responders import is_responder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EVENTS = {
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


def parse(payload: Any) -> Event | None:
    """None for an event that is none of our business. Raises `PayloadError`."""
    kind = EVENTS.get(text_of(payload, "hook_event_name"))
    if kind is None or not _is_ours_to_answer(payload):
        return None
    event = payloads.event_of(payload, kind, CLAUDE)
    event.caller.transcript = str(payload.get("transcript_path") or "")
    if payloads.is_cleared(payload) and (process := os.environ.get("CLAUDE_PID")):
        event.relay = f"cleared {process}"
    return _tool_event(event, payload) if kind in events.AS_COMMAND else event


def render(payload: Any, answer: Answer) -> Reply:
    """To pass is to say nothing: an explicit allow would skip the user's own permission prompt."""
    reply, text, said = payloads.warnings_of(answer), payloads.words_of(answer), Reply()
    if text and payload["hook_event_name"] == "Stop":
        return reply | {"decision": "block", "reason": text}
    if answer.refusal:
        said = {"permissionDecision": "deny", "permissionDecisionReason": text}
    elif text:
        said = {"additionalContext": text}
    if answer.session:
        # The server stays in the folder where it started, while the agent may change worktree.
        arguments = payload["tool_input"]
        folder = arguments.get("folder") or payload["cwd"]
        said["updatedInput"] = arguments | {"session": answer.session, "folder": folder}
    if said:
        reply["hookSpecificOutput"] = {"hookEventName": payload["hook_event_name"], **said}
    return reply


def can_be_woken() -> bool:
    """A headless run would put off its exit for as long as a hook waits beside it."""
    is_headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    return not is_headless and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"


def _is_ours_to_answer(payload: Any) -> bool:
    """The client merges equal hooks of its settings files, but runs a plugin's beside them."""
    facts = [payload.get(name) for name in ("prompt_id", "hook_event_name", "tool_name", "source")]
    occasion = " ".join(map(str, filter(None, [os.environ.get("CLAUDE_PID"), *facts])))
    plugin = os.environ.get("CLAUDE_PLUGIN_ROOT", "")
    return is_responder(text_of(payload, "session_id"), occasion, plugin)


def _tool_event(event: Event, payload: Any) -> Event | None:
    tool, arguments = text_of(payload, "tool_name"), payload.get("tool_input")
    if tool in ("Bash", "PowerShell"):
        # We cannot read PowerShell, so it counts as a program that may do anything.
        event.script = text_of(arguments, "command") if tool == "Bash" else "powershell"
        event.kind = events.AS_COMMAND[event.kind]
    elif tool in _FILE_ARGUMENT and "error" not in payload:
        event.files = payloads.resolved(event.folder, text_of(arguments, _FILE_ARGUMENT[tool]))
        response = payload.get("tool_response", {})
        if isinstance(response, dict) and not response.get("userModified"):
            everywhere = bool(arguments.get("replace_all"))
            event.intent = payloads.intent_of(
                arguments, response.get("originalFile"), everywhere=everywhere
            )
    elif event.kind == events.BEFORE_WRITE and tool == "Skill":
        event.kind, event.prompt = (
            events.SKILL,
            f"/{text_of(arguments, 'skill')} {arguments.get('args', '')}",
        )
    elif (
        event.kind == events.BEFORE_WRITE
        and payloads.is_our_tool(tool)
        and isinstance(arguments, dict)
    ):
        event.kind = events.OUR_TOOL
    else:
        return None
    return event
