"""Cutting a command's result down to what an agent's context can take."""

import json
from typing import Any

# Characters for each list of a result, and for its message.
_ROOM = 15_000
# A list within an entry, such as a session's claims, gets this share of that.
_INNER_SHARE = 20


def abridged(data: dict[str, Any], room: int = _ROOM) -> dict[str, Any]:
    """A list `x` that is cut gets `x_omitted` beside it, with the number of entries left out."""
    short = dict(data)
    for name, value in data.items():
        if isinstance(value, list):
            short[name] = _first_entries(value, room)
            if omitted := len(value) - len(short[name]):
                short[f"{name}_omitted"] = omitted
    if len(message := data.get("message", "")) > room:
        shown = message[:room].rpartition("\n")[0]
        short["message"] = f"{shown}\nThere is more. The command of the same name shows all."
    return short


def _first_entries(entries: list[Any], room: int) -> list[Any]:
    kept: list[Any] = []
    for entry in entries:
        short = abridged(entry, _ROOM // _INNER_SHARE) if isinstance(entry, dict) else entry
        room -= len(json.dumps(short, ensure_ascii=False))
        if room < 0 and kept:
            break
        kept.append(short)
    return kept
