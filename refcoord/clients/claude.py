"""Claude Code."""

from __future__ import annotations

import os

from refcoord.agent import events
from refcoord.agent.events import Answer, Event
from refcoord.clients import base
from refcoord.clients.base import HookReply, text_of
from refcoord.clients.declaration import Client, Hook, Setup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from refcoord.lines.record import PastEdit

_FILE_ARGUMENT = {"Write": "file_path", "Edit": "file_path", "NotebookEdit": "notebook_path"}


def recognises(payload: Any) -> bool:
    """Tell its payloads by the transcript's place, `projects/PROJECT/FILE`, or by the prompt's id.

    Qwen Code copies its fields, but adds a time stamp and keeps transcripts a folder deeper.
    """
    is_in_projects = base.transcript_parts(payload)[-3:-2] == ["projects"]
    return is_in_projects or ("prompt_id" in payload and "timestamp" not in payload)


def kind_of(payload: Any) -> str | None:
    return {
        "SessionStart": events.START,
        "UserPromptSubmit": events.PROMPT,
        "PreToolUse": events.BEFORE_WRITE,
        "PostToolUse": events.AFTER_WRITE,
        "PostToolUseFailure": events.AFTER_WRITE,
        "Stop": events.STOP,
        "SubagentStop": events.SUBAGENT_END,
        "SessionEnd": events.END,
    }.get(text_of(payload, "hook_event_name"))


def is_before_a_tool(payload: Any) -> bool:
    return bool(payload.get("hook_event_name") == "PreToolUse")


def parse(payload: Any) -> Event | None:
    kind = kind_of(payload)
    if kind is None or not _is_ours_to_answer(payload):
        return None
    event = base.event_of(payload, kind, CLIENT)
    if transcript := str(payload.get("transcript_path") or ""):
        event.past_edits = lambda: _past_edits(transcript)
    if base.is_cleared(payload) and (process := os.environ.get("CLAUDE_PID")):
        event.relay = f"cleared {process}"
    return _tool_event(event, payload) if kind in events.AS_COMMAND else event


def render(payload: Any, answer: Answer) -> HookReply:
    """Word the answer. A pass is silent: an allow would skip the user's own permission prompt."""
    reply = base.warnings_of(answer)
    text = base.words_of(answer)
    said: HookReply = {}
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
    """Whether a person attends. A headless run would put off its exit while a hook waits."""
    is_headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    return not is_headless and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"


def is_responder(conversation: str, occasion: str, candidate: str) -> bool:
    """Whether this copy of the hooks came first on this occasion.

    Each occasion is decided afresh, so a copy that goes away leaves no gap.
    """
    from refcoord.clone.conversations import conversation_path

    path = conversation_path(conversation) + ".responders"
    key = f"\n{occasion!a} ".encode()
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
    """Whether this copy answers. The client runs a plugin's hooks beside those of the settings."""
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
        event.failed = "error" in payload and not payload.get("is_interrupt")
        event.output = str(payload.get("error") or "")
    elif tool in _FILE_ARGUMENT and "error" not in payload:
        event.files = base.resolved(event.folder, text_of(arguments, _FILE_ARGUMENT[tool]))
        response = payload.get("tool_response", {})
        if isinstance(response, dict) and not response.get("userModified"):
            everywhere = bool(arguments.get("replace_all"))
            intent = base.intent_of(arguments, response.get("originalFile"), everywhere=everywhere)
            event.intents = dict.fromkeys(event.files, intent)
    elif event.kind == events.BEFORE_WRITE and tool == "Skill":
        event.kind = events.SKILL
        event.prompt = f"/{text_of(arguments, 'skill')} {arguments.get('args', '')}"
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


def _trial_write(path: str) -> dict[str, Any]:
    return {
        "hook_event_name": "PreToolUse",
        "prompt_id": "1",
        "tool_name": "Write",
        "tool_input": {"file_path": path, "content": ""},
    }


CLIENT = Client(
    name="claude",
    recognises=recognises,
    parse=parse,
    render=render,
    is_before_a_tool=is_before_a_tool,
    session_variable="CLAUDE_CODE_SESSION_ID",
    precedence=10,
    can_be_woken=can_be_woken,
    setup=Setup(
        folder=".claude",
        file="settings.json",
        user_folder_variable="CLAUDE_CONFIG_DIR",
        clone_file=".claude/settings.local.json",
        hooks=[
            Hook(event="SessionStart", timeout=10, asks_to_install=True),
            Hook(event="UserPromptSubmit", timeout=10),
            Hook(
                event="PreToolUse",
                matcher="^(Write|Edit|NotebookEdit|Bash|PowerShell|Skill|mcp__.*refcoord.*)$",
                timeout=30,
            ),
            Hook(
                event="PostToolUse", matcher="Write|Edit|NotebookEdit|Bash|PowerShell", timeout=30
            ),
            Hook(event="PostToolUseFailure", matcher="Bash|PowerShell", timeout=30),
            Hook(event="Stop", timeout=10, wake_timeout=3700),
            Hook(event="SubagentStop", timeout=10),
            Hook(event="SessionEnd", timeout=5),
        ],
        off_switch="disableAllHooks",
        runs_on_windows=True,
        trial_write=_trial_write,
        cure_for_subdirectories="refcoord init",
        general_notes=("Cursor and Copilot CLI also run Claude Code's hooks. Both are untested.",),
    ),
)
