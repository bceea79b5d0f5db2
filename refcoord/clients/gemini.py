"""Gemini CLI."""

from __future__ import annotations

import os

from refcoord.agent import events
from refcoord.agent.events import Answer, Event
from refcoord.clients import base
from refcoord.clients.base import HookReply, PayloadError, text_of
from refcoord.clients.declaration import Client, Hook, Setup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_OWN_EVENTS = ("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent")
_SHELL = "run_shell_command"
_FACTS_AFTER_OUTPUT = 5


def recognises(payload: Any) -> bool:
    """Tell its payloads by the event, or by the transcript's place, `chats/session-*`.

    Qwen Code has a `chats` folder too, but names its files by the id alone.
    """
    *folders, file = base.transcript_parts(payload)
    is_its_transcript = folders[-1:] == ["chats"] and file.startswith("session-")
    is_its_event = payload.get("hook_event_name") in _OWN_EVENTS
    return "timestamp" in payload and (is_its_event or is_its_transcript)


def parse(payload: Any) -> Event | None:
    kind = {
        "SessionStart": events.START,
        "BeforeAgent": events.PROMPT,
        "BeforeTool": events.BEFORE_WRITE,
        "AfterTool": events.AFTER_WRITE,
        "AfterAgent": events.STOP,
        "SessionEnd": events.END,
    }.get(text_of(payload, "hook_event_name"))
    if kind is None:
        return None
    event = base.event_of(payload, kind, CLIENT)
    event.prompt = event.prompt.rpartition("</hook_context>")[2].strip()
    event.runs_git_hooks = False
    event.hears_notes = kind != events.BEFORE_WRITE
    if base.is_cleared(payload):
        event.relay = f"cleared gemini {event.folder[-80:]}"
    return _tool_event(event, payload) if kind in events.AS_COMMAND else event


def render(payload: Any, answer: Answer) -> HookReply:
    reply = base.warnings_of(answer)
    text = base.words_of(answer)
    name = payload["hook_event_name"]
    if answer.refusal or (text and name == "AfterAgent"):
        return reply | {"decision": "deny", "reason": text}
    said: HookReply = {"additionalContext": text} if text else {}
    if answer.session:
        said["tool_input"] = payload["tool_input"] | {"session": answer.session}
    elif name == "BeforeTool" and (command := _command_with_session(payload)):
        said["tool_input"] = payload["tool_input"] | {"command": command}
    return reply | {"hookSpecificOutput": {"hookEventName": name, **said}} if said else reply


def _tool_event(event: Event, payload: Any) -> Event | None:
    tool, arguments = text_of(payload, "tool_name"), payload.get("tool_input")
    if tool == _SHELL:
        event.kind = events.AS_COMMAND[event.kind]
        event.script = text_of(arguments, "command")
        [event.folder] = base.resolved(event.folder, str(arguments.get("dir_path") or "."))
        event.output = str(base.first_of(payload.get("tool_response"), "llmContent"))
        # Among the facts that follow the output, an exit code is given only when it is not 0.
        facts = event.output.rsplit("\n", _FACTS_AFTER_OUTPUT)[1:]
        event.failed = any(fact.startswith("Exit Code: ") for fact in facts)
    elif tool in ("write_file", "replace"):
        return _write_event(event, arguments, payload.get("tool_response") or {})
    elif event.kind == events.BEFORE_WRITE and tool == "activate_skill":
        event.kind = events.SKILL
        event.prompt = "/" + text_of(arguments, "name")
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
        intent = base.intent_of(
            arguments,
            done.get("originalContent") or None,
            everywhere=bool(arguments.get("allow_multiple")),
        )
        event.intents = dict.fromkeys(event.files, intent)
    return event


def _files_meant(folder: str, arguments: Any) -> tuple[str, ...]:
    """Mend the model's path as Gemini will once our hook has seen it."""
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


def _command_with_session(payload: Any) -> str | None:
    """Give the shell command to run instead, if it calls refcoord."""
    script = payload["tool_input"].get("command", "") if payload.get("tool_name") == _SHELL else ""
    if "refcoord" not in script:
        return None
    from refcoord.clients.gemini_shell import name_session

    changed = name_session(script, payload["cwd"], payload["session_id"], CLIENT)
    return None if changed == script else changed


def _trial_write(path: str) -> dict[str, Any]:
    return {
        "hook_event_name": "BeforeTool",
        "timestamp": "1970-01-01T00:00:00Z",
        "transcript_path": "",
        "tool_name": "write_file",
        "tool_input": {"file_path": path, "content": ""},
    }


def _advice(state_folder: str) -> list[str]:
    return ["Gemini CLI runs a repository's hooks only in a folder that you have it trust."]


CLIENT = Client(
    name="gemini",
    recognises=recognises,
    parse=parse,
    render=render,
    is_before_a_tool=lambda payload: payload.get("hook_event_name") == "BeforeTool",
    # Its shell has no id of its own, so our hook puts one into its commands, in one of two ways.
    session_variable="REFCOORD_GEMINI_SESSION",
    session_prefix="gemini:",
    precedence=40,
    setup=Setup(
        folder=".gemini",
        file="settings.json",
        hooks=[
            Hook(event="SessionStart", timeout=10_000, asks_to_install=True),
            Hook(event="BeforeAgent", timeout=10_000),
            Hook(
                event="BeforeTool",
                matcher="^(write_file|replace|run_shell_command|activate_skill|mcp_.*refcoord.*)$",
                timeout=30_000,
            ),
            Hook(
                event="AfterTool",
                matcher="^(write_file|replace|run_shell_command)$",
                timeout=30_000,
            ),
            Hook(event="AfterAgent", timeout=10_000),
            Hook(event="SessionEnd", timeout=5_000),
        ],
        trial_write=_trial_write,
        advice=_advice,
        cure_for_subdirectories="refcoord init --user --client gemini",
    ),
)
