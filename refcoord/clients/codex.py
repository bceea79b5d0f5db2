"""Codex. Its payloads and answers follow Claude Code's, apart from what is here."""

from __future__ import annotations

from refcoord.agent import events
from refcoord.agent.events import Answer, Event
from refcoord.clients import base, claude
from refcoord.clients.base import HookReply, text_of
from refcoord.clients.declaration import Client, Hook, Setup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def recognises(payload: Any) -> bool:
    """Tell its payloads by the turn's id or by the transcript, which is null if ephemeral."""
    if "timestamp" in payload or "conversation_id" in payload:
        return False
    is_rollout = base.transcript_parts(payload)[-1].startswith("rollout-")
    return is_rollout or "turn_id" in payload or payload.get("transcript_path", "") is None


def parse(payload: Any) -> Event | None:
    kind = claude.kind_of(payload)
    if kind is None:
        return None
    event = base.event_of(payload, kind, CLIENT)
    if kind not in events.AS_COMMAND:
        return event
    if payload.get("tool_target_is_remote"):
        return None  # its paths are another machine's
    tool, arguments = text_of(payload, "tool_name"), payload.get("tool_input")
    if tool == "Bash":
        event.kind = events.AS_COMMAND[kind]
        event.script = text_of(arguments, "command")
        event.output = str(payload.get("tool_response") or "")
        if event.output and event.call_id:
            from refcoord.clients.codex_transcript import has_failed

            event.failed = has_failed(str(payload.get("transcript_path") or ""), event.call_id)
    elif tool == "apply_patch":
        from refcoord.clients.patch import read_patch

        read_patch(event, text_of(arguments, "command"))
        return event if event.files else None
    elif kind == events.BEFORE_WRITE and base.is_our_tool(tool) and isinstance(arguments, dict):
        event.kind = events.OUR_TOOL
    else:
        return None
    return event


def render(payload: Any, answer: Answer) -> HookReply:
    reply = claude.render(payload, answer)
    said = reply.get("hookSpecificOutput")
    if answer.refusal:
        reply.pop("systemMessage", None)  # any key that it does not expect voids a refusal
    elif answer.session and isinstance(said, dict):
        said["permissionDecision"] = "allow"  # needed for a rewrite; here it skips no prompt
    return reply


def _trial_write(path: str) -> dict[str, Any]:
    return {
        "hook_event_name": "PreToolUse",
        "turn_id": "1",
        "tool_name": "apply_patch",
        "tool_input": {"command": f"*** Begin Patch\n*** Add File: {path}\n*** End Patch\n"},
    }


def _advice(state_folder: str) -> list[str]:
    return [
        "Codex skips hooks that are new or changed until you approve them there with /hooks.",
        "Codex's sandbox makes .git read-only. To let its agent claim and send, start it "
        f"with: codex --add-dir {state_folder}",
    ]


CLIENT = Client(
    name="codex",
    recognises=recognises,
    parse=parse,
    render=render,
    is_before_a_tool=claude.is_before_a_tool,
    session_variable="CODEX_SESSION_ID",
    precedence=30,
    # Its daemon hands the first terminal's variables to every session.
    inherits_foreign_variables=True,
    # It does not say which conversation a cleared one was.
    loses_session_on_clear=True,
    setup=Setup(
        folder=".codex",
        file="hooks.json",
        user_folder_variable="CODEX_HOME",
        hooks=[
            Hook(event="SessionStart", timeout=10, asks_to_install=True),
            Hook(event="UserPromptSubmit", timeout=10),
            Hook(event="PreToolUse", matcher="^(apply_patch|Bash|mcp__.*refcoord.*)$", timeout=30),
            Hook(event="PostToolUse", matcher="^(apply_patch|Bash)$", timeout=30),
            Hook(event="Stop", timeout=10),
            Hook(event="SubagentStop", timeout=10),
            Hook(event="SessionEnd", timeout=3),
        ],
        trial_write=_trial_write,
        advice=_advice,
    ),
)
