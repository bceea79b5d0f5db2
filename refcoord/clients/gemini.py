"""Gemini CLI's hook payloads and answers."""

from __future__ import annotations

import os

from refcoord.agent import events
from refcoord.agent.events import Answer, Event
from refcoord.clients import base
from refcoord.clients.base import HookReply, PayloadError, text_of
from refcoord.core.model import GEMINI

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
    event = base.event_of(payload, kind, GEMINI)
    event.prompt = event.prompt.rpartition("</hook_context>")[2].strip()
    event.runs_git_hooks = False
    event.hears_notes = kind != events.BEFORE_WRITE
    if base.is_cleared(payload):
        event.relay = f"cleared gemini {event.folder[-80:]}"
    return _tool_event(event, payload) if kind in events.AS_COMMAND else event


def render(payload: Any, answer: Answer) -> HookReply:
    reply, text, name = (
        base.warnings_of(answer),
        base.words_of(answer),
        payload["hook_event_name"],
    )
    if answer.refusal or (text and name == "AfterAgent"):
        return reply | {"decision": "deny", "reason": text}
    said: HookReply = {"additionalContext": text} if text else {}
    if answer.session:
        said["tool_input"] = payload["tool_input"] | {"session": answer.session}
    elif name == "BeforeTool" and (command := _introduced(payload)):
        said["tool_input"] = payload["tool_input"] | {"command": command}
    return reply | {"hookSpecificOutput": {"hookEventName": name, **said}} if said else reply


def _tool_event(event: Event, payload: Any) -> Event | None:
    tool, arguments = text_of(payload, "tool_name"), payload.get("tool_input")
    if tool == _SHELL:
        event.kind, event.script = events.AS_COMMAND[event.kind], text_of(arguments, "command")
        [event.folder] = base.resolved(event.folder, str(arguments.get("dir_path") or "."))
    elif tool in ("write_file", "replace"):
        return _write_event(event, arguments, payload.get("tool_response") or {})
    elif event.kind == events.BEFORE_WRITE and tool == "activate_skill":
        event.kind, event.prompt = events.SKILL, "/" + text_of(arguments, "name")
    elif (
        event.kind == events.BEFORE_WRITE and base.is_our_tool(tool) and isinstance(arguments, dict)
    ):
        event.kind = events.OUR_TOOL
    else:
        return None
    return event


def _write_event(event: Event, arguments: Any, response: Any) -> Event | None:
    if not isinstance(response, dict):
        raise PayloadError("its tool_response is not an object")
    if not isinstance(arguments, dict):
        raise PayloadError("its tool_input is not an object")
    if response.get("error"):
        return None
    shown = response.get("returnDisplay")
    done = shown if isinstance(shown, dict) else {}
    if done.get("filePath"):
        event.files = base.resolved(event.folder, text_of(done, "filePath"))
    else:
        event.files = _files_meant(event.folder, arguments)
    if not arguments.get("modified_by_user"):
        event.intent = base.intent_of(
            arguments,
            done.get("originalContent") or None,
            everywhere=bool(arguments.get("allow_multiple")),
        )
    return event


def _files_meant(folder: str, arguments: Any) -> tuple[str, ...]:
    """Gemini mends the model's path after our hook has seen it, so the same is done here."""
    path = text_of(arguments, "file_path")
    if path.startswith("@") and not os.path.exists(os.path.join(folder, path.split("/")[0])):
        path = path[1:].lstrip("/")
    if "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    is_missing = not os.path.exists(os.path.join(folder, path))
    may_search = is_missing and arguments.get("old_string") and not os.path.isabs(path)
    return base.resolved(folder, *((may_search and _files_ending_in(folder, path)) or [path]))


def _files_ending_in(folder: str, path: str) -> list[str]:
    from contextlib import suppress

    from refcoord.core.errors import RefcoordError
    from refcoord.git.run import Git
    from refcoord.git.status import files_under

    with suppress(RefcoordError):  # outside a repository there is nothing to guard
        ending = "/" + path.replace("\\", "/")
        return [file for file in files_under(Git(folder), "") if file.endswith(ending)]
    return []


def _introduced(payload: Any) -> str | None:
    """The shell command to run instead, if it calls refcoord."""
    script = payload["tool_input"].get("command", "") if payload.get("tool_name") == _SHELL else ""
    if "refcoord" not in script:
        return None
    from refcoord.clients.gemini_shell import introduced

    changed = introduced(script, payload["cwd"], payload["session_id"])
    return None if changed == script else changed
