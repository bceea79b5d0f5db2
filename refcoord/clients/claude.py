"""Claude Code's hook payloads and answers."""

from __future__ import annotations

import os

from refcoord.agent import events
from refcoord.agent.events import Answer, Event
from refcoord.clients import base
from refcoord.clients.base import HookReply, text_of
from refcoord.clone.conversations import conversation_path
from refcoord.core.model import CLAUDE
from refcoord.lines.record import PastEdit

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
    event = base.event_of(payload, kind, CLAUDE)
    if transcript := str(payload.get("transcript_path") or ""):
        event.past_edits = lambda: _past_edits(transcript)
    if base.is_cleared(payload) and (process := os.environ.get("CLAUDE_PID")):
        event.relay = f"cleared {process}"
    return _tool_event(event, payload) if kind in events.AS_COMMAND else event


def render(payload: Any, answer: Answer) -> HookReply:
    """To pass is to say nothing: an explicit allow would skip the user's own permission prompt."""
    reply, text, said = base.warnings_of(answer), base.words_of(answer), HookReply()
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


def is_responder(conversation: str, occasion: str, candidate: str) -> bool:
    """The first to come on each occasion responds, so a copy that goes away leaves no gap."""
    path, key = conversation_path(conversation) + ".responders", f"\n{occasion!a} ".encode()
    name = ascii(candidate).encode()
    try:
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
        # Appends are atomic, so all candidates find the same first line.
        with open(path, "a+b", buffering=0) as file:
            file.seek(0)
            if key not in (lines := file.read()):
                file.write(key + name)
                file.seek(0)
                lines = file.read()
    except OSError:
        return True  # Twice is better than never.
    return lines.partition(key)[2].partition(b"\n")[0] == name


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
        event.files = base.resolved(event.folder, text_of(arguments, _FILE_ARGUMENT[tool]))
        response = payload.get("tool_response", {})
        if isinstance(response, dict) and not response.get("userModified"):
            everywhere = bool(arguments.get("replace_all"))
            event.intent = base.intent_of(
                arguments, response.get("originalFile"), everywhere=everywhere
            )
    elif event.kind == events.BEFORE_WRITE and tool == "Skill":
        event.kind, event.prompt = (
            events.SKILL,
            f"/{text_of(arguments, 'skill')} {arguments.get('args', '')}",
        )
    elif (
        event.kind == events.BEFORE_WRITE and base.is_our_tool(tool) and isinstance(arguments, dict)
    ):
        event.kind = events.OUR_TOOL
    else:
        return None
    return event


def _past_edits(transcript: str) -> list[PastEdit]:
    if not os.path.isfile(transcript):
        return []
    from refcoord.clients.claude_transcript import past_edits

    return list(past_edits(transcript))
