"""Gemini CLI's hook payloads and answers."""

from __future__ import annotations

from refcoord.clients import payloads
from refcoord.clients.payloads import Reply, text_of
from refcoord.ops import events
from refcoord.ops.events import Answer, Event
from refcoord.ops.sessions import GEMINI_SESSION
from refcoord.rules.model import GEMINI

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EVENTS = {
    "SessionStart": events.START,
    "BeforeAgent": events.PROMPT,
    "BeforeTool": events.BEFORE_WRITE,
    "AfterTool": events.AFTER_WRITE,
    "AfterAgent": events.STOP,
    "SessionEnd": events.END,
}
_SHELL = "run_shell_command"


def parse(payload: Any) -> Event | None:
    kind = _EVENTS.get(text_of(payload, "hook_event_name"))
    if kind is None:
        return None
    event = payloads.event_of(payload, kind, GEMINI)
    event.prompt = event.prompt.rpartition("</hook_context>")[2].strip()
    event.runs_git_hooks = False
    event.hears_notes = kind != events.BEFORE_WRITE
    if payloads.is_cleared(payload):
        event.relay = f"cleared gemini {event.folder[-80:]}"
    return _tool_event(event, payload) if kind in events.AS_COMMAND else event


def render(payload: Any, answer: Answer) -> Reply:
    reply, text, name = (
        payloads.warnings_of(answer),
        payloads.words_of(answer),
        payload["hook_event_name"],
    )
    if answer.refusal or (text and name == "AfterAgent"):
        return reply | {"decision": "deny", "reason": text}
    said: Reply = {"additionalContext": text} if text else {}
    if answer.session:
        said["tool_input"] = payload["tool_input"] | {"session": answer.session}
    elif name == "BeforeTool" and (command := _introduced(payload)):
        said["tool_input"] = payload["tool_input"] | {"command": command}
    return reply | {"hookSpecificOutput": {"hookEventName": name, **said}} if said else reply


def _tool_event(event: Event, payload: Any) -> Event | None:
    tool, arguments = text_of(payload, "tool_name"), payload.get("tool_input")
    if tool == _SHELL:
        event.kind, event.script = events.AS_COMMAND[event.kind], text_of(arguments, "command")
        [event.folder] = payloads.resolved(event.folder, str(arguments.get("dir_path") or "."))
    elif tool in ("write_file", "replace"):
        event.files = payloads.resolved(event.folder, text_of(arguments, "file_path"))
        event.intent = payloads.intent_of(
            arguments, None, everywhere=bool(arguments.get("allow_multiple"))
        )
    elif event.kind == events.BEFORE_WRITE and tool == "activate_skill":
        event.kind, event.prompt = events.SKILL, "/" + text_of(arguments, "name")
    elif (
        event.kind == events.BEFORE_WRITE
        and payloads.is_our_tool(tool)
        and isinstance(arguments, dict)
    ):
        event.kind = events.OUR_TOOL
    else:
        return None
    return event


def _introduced(payload: Any) -> str | None:
    """Its shell knows no session id, so a command that runs refcoord is given one."""
    command = payload["tool_input"].get("command", "") if payload.get("tool_name") == _SHELL else ""
    if "refcoord" not in command or GEMINI_SESSION in command:
        return None
    from refcoord.rules.text import shell_word

    return f"export {GEMINI_SESSION}={shell_word(payload['session_id'])}; {command}"
