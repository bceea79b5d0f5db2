"""Reading payloads and wording answers, as far as the coding clients agree.

Every command loads this with the clients' modules, so its heavy imports are late too.
"""

from __future__ import annotations

import os

from refcoord.agent.events import Answer, Event
from refcoord.system import fast
from refcoord.system.paths import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from refcoord.clients.declaration import Client
    from refcoord.lines.intent import Intent

HookReply = dict[str, object]


class PayloadError(Exception):
    """The client sent something malformed. Any other exception is a fault of ours."""


def object_in(text: str) -> dict[str, Any]:
    """Decode a JSON object. Raises `PayloadError` for anything else."""
    try:
        value = fast.loads(text)
    except ValueError as error:
        raise PayloadError(str(error)) from None
    if not isinstance(value, dict):
        raise PayloadError("not a JSON object")
    return value


def text_of(fields: Any, name: str) -> str:
    """Read a field that must hold text. Raises `PayloadError` if it does not."""
    value = fields.get(name) if isinstance(fields, dict) else None
    if not isinstance(value, str) or not value:
        raise PayloadError(f"it has no {name}")
    return value


def first_of(fields: Any, *names: str) -> Any:
    """Read the first of these fields that has a value, or give ""."""
    values = map(fields.get, names) if isinstance(fields, dict) else ()
    return next(filter(None, values), "")


def transcript_parts(payload: Any) -> list[str]:
    """Split the transcript's path into its folders and its file's name."""
    return str(payload.get("transcript_path") or "").replace("\\", "/").split("/")


def event_of(payload: Any, kind: str, client: Client) -> Event:
    """Make an event from the fields that the clients name alike."""
    caller = client.caller(text_of(payload, "session_id"), str(payload.get("agent_id") or ""))
    return Event(
        kind=kind,
        caller=caller,
        folder=location(text_of(payload, "cwd")),
        call_id=str(payload.get("tool_use_id") or ""),
        prompt=str(payload.get("prompt") or ""),
        is_repeat=bool(payload.get("stop_hook_active")),
    )


def location(*parts: str) -> str:
    """Join the parts into a real path. Raises `PayloadError` if no file can have that name."""
    try:
        names = [*map(os.fsencode, parts)]
    except UnicodeEncodeError:
        raise PayloadError("a path is not valid text") from None
    if any(b"\0" in name for name in names):
        raise PayloadError("a path holds a null character")
    return real_path(*parts)


def resolved(folder: str, *paths: str) -> tuple[str, ...]:
    return tuple(location(folder, path) for path in paths)


def is_cleared(payload: Any) -> bool:
    return "clear" in (payload.get("source"), payload.get("reason"))


def is_our_tool(name: str) -> bool:
    """Whether this is one of our MCP tools. Each client puts its own prefix before them."""
    return name.startswith("mcp_") and "refcoord" in name


def intent_of(arguments: Any, original: object, *, everywhere: bool) -> Intent | None:
    """Read a tool's whole content, or its old and new text, under any client's names for them."""
    from refcoord.lines.intent import Intent, Replacement

    content = arguments.get("content", arguments.get("file_text"))
    old = arguments.get("old_string", arguments.get("old_str"))
    new = arguments.get("new_string", arguments.get("new_str"))
    found = original if isinstance(original, str) else None
    if isinstance(content, str):
        return Intent(content=content, original=found)
    if isinstance(old, str) and isinstance(new, str):
        replacement = Replacement(old=old, new=new, everywhere=everywhere)
        return Intent(replacements=(replacement,), original=found)
    return None


def words_of(answer: Answer) -> str:
    """Join all that the agent is to read, which may be nothing."""
    text = "\n".join(filter(None, [answer.refusal, *answer.notes]))
    return text and f"refcoord: {text}"


def warnings_of(answer: Answer) -> HookReply:
    return {"systemMessage": "refcoord: " + " ".join(answer.warnings)} if answer.warnings else {}
