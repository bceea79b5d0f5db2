"""One call from a coding client: a payload in, an answer out."""

from __future__ import annotations

import os
import sys

from refcoord.agent.events import Answer, Event
from refcoord.agent.handlers import handle
from refcoord.clients import base
from refcoord.core.errors import DONE
from refcoord.core.model import CLAUDE, CODEX, GEMINI
from refcoord.system import fast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    class Adapter(Protocol):
        def parse(self, payload: Any) -> Event | None: ...
        def render(self, payload: Any, answer: Answer) -> base.HookReply: ...


_GEMINI_EVENTS = ("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent")
_GUARDED_EVENTS = ("pretooluse", "beforetool")
_WAKE = 2  # the exit code that makes Claude Code start a turn


def answer_client(stdin: bytes) -> str:
    """Never raises: a fault of ours must not look like the agent's."""
    try:
        payload = base.object_in(_text(stdin))
        adapter = _adapter_for(payload)
        event = adapter.parse(payload)
        reply = adapter.render(payload, _answer(event) if event else Answer(notes=[], warnings=[]))
    except base.PayloadError as error:
        warning = (
            f"could not read the hook's payload ({error}), and let it pass. Run: refcoord doctor"
        )
        reply = base.warnings_of(Answer(notes=[], warnings=[warning]))
    except Exception as error:
        reply = _reply_despite(error, stdin)
    return fast.dumps(reply) + "\n" if reply else ""


def wake_client(stdin: bytes) -> int:
    """Runs beside an idle session, and ends when there is a reason to wake it, or none left."""
    from contextlib import suppress

    from refcoord.agent.wake import await_directive
    from refcoord.clients.claude import can_be_woken

    if not can_be_woken():
        return DONE
    with suppress(Exception):  # the directive then waits for the session's next hook
        payload = base.object_in(_text(stdin))
        event = _adapter_for(payload).parse(payload)
        if event and event.caller.client == CLAUDE and await_directive(event.caller, event.folder):
            sys.stderr.write(
                "refcoord: a directive has come for this session. Its next hook brings it.\n"
            )
            return _WAKE
    return DONE


def _text(stdin: bytes) -> str:
    return stdin.decode(errors="replace").removeprefix("\ufeff")


def _adapter_for(payload: Any) -> Adapter:
    """The payload tells the client, because several run the same settings."""
    transcript = str(payload.get("transcript_path") or "").replace("\\", "/")
    if "conversation_id" in payload or "sessionId" in payload:
        name = "guests"
    elif "timestamp" in payload:
        event = payload.get("hook_event_name")
        name = GEMINI if event in _GEMINI_EVENTS or "/chats/" in transcript else "guests"
    else:
        # An ephemeral Codex session has null for its transcript.
        is_rollout = transcript.rpartition("/")[2].startswith("rollout-")
        is_codex = is_rollout or "turn_id" in payload or payload.get("transcript_path", "") is None
        name = CODEX if is_codex else CLAUDE
    adapter: Adapter = __import__(f"refcoord.clients.{name}", fromlist=["parse"])
    return adapter


def _answer(event: Event) -> Answer:
    try:
        return handle(event)
    except Exception as error:
        from refcoord.agent.on_error import answer_despite

        return answer_despite(error, event)


def _reply_despite(error: Exception, stdin: bytes) -> base.HookReply:
    """Answer as `guard.on_error` asks, after a fault of ours in reading or answering a payload."""
    import json  # our own decoder may be what failed
    from contextlib import suppress

    from refcoord.clone.faults import could_not_check

    with suppress(Exception):
        payload = json.loads(_text(stdin))
        folder = str(payload.get("cwd") or os.curdir)
        verdict = could_not_check(error, folder, may_refuse=_is_before_a_tool(payload))
        answer = Answer(refusal=verdict.refusal, notes=[], warnings=verdict.notes)
        return _adapter_for(payload).render(payload, answer)
    # Without the adapter, a warning is all that every client understands.
    verdict = could_not_check(error, os.curdir, may_refuse=False)
    return base.warnings_of(Answer(notes=[], warnings=verdict.notes))


def _is_before_a_tool(payload: Any) -> bool:
    if name := payload.get("hook_event_name"):
        return str(name).lower() in _GUARDED_EVENTS
    return "toolName" in payload and "toolResult" not in payload  # Copilot names no event
