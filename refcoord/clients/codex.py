"""Codex's hook payloads and answers. It follows Claude Code's, apart from what is here."""

from __future__ import annotations

from refcoord.agent import events
from refcoord.agent.events import Answer, Event
from refcoord.clients import base, claude
from refcoord.clients.base import HookReply, text_of
from refcoord.core.model import CODEX
from refcoord.shell.patches import read_patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def parse(payload: Any) -> Event | None:
    kind = claude.EVENTS.get(text_of(payload, "hook_event_name"))
    if kind is None:
        return None
    event = base.event_of(payload, kind, CODEX)
    event.caller.name = ""  # its daemon hands the first terminal's variables to every session
    if kind not in events.AS_COMMAND:
        return event
    if payload.get("tool_target_is_remote"):
        return None  # its paths are another machine's
    tool, arguments = text_of(payload, "tool_name"), payload.get("tool_input")
    if tool == "Bash":
        event.kind, event.script = events.AS_COMMAND[kind], text_of(arguments, "command")
    elif tool == "apply_patch":
        _read_patch(event, text_of(arguments, "command"))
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


def _read_patch(event: Event, patch: str) -> None:
    paths, moves = read_patch(patch)
    event.files = tuple(dict.fromkeys(base.resolved(event.folder, *paths)))
    resolved_moves = (base.resolved(event.folder, *move) for move in moves)
    event.moves = tuple((old, new) for old, new in resolved_moves)
