"""The edits that a Claude Code transcript records."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from refcoord.lines.record import PastEdit

_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_TEXTS = ("content", "new_string", "old_string", "new_source")


def past_edits(transcript: str) -> Iterator[PastEdit]:
    """Yield every edit that did not fail, from the first line to the last, subagents' too."""
    main = Path(transcript)
    for file in (main, *sorted(main.with_suffix("").glob("subagents/*.jsonl"))):
        edits: dict[str, PastEdit] = {}
        with suppress(OSError), file.open("rb") as lines:
            for number, line in enumerate(lines):
                # One line that is cut short, or of another shape, costs only itself.
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    if b"tool_use" in line:
                        _read_entry(json.loads(line), number, edits)
        yield from edits.values()


def _read_entry(entry: Any, number: int, edits: dict[str, PastEdit]) -> None:
    at = datetime.fromisoformat(entry["timestamp"]).timestamp() if "timestamp" in entry else None
    for place, block in enumerate(entry["message"]["content"]):
        if block.get("type") == "tool_use" and block["name"] in _TOOLS:
            arguments = block["input"]
            file = arguments.get("file_path") or arguments["notebook_path"]
            text = "\n".join(arguments.get(name, "") for name in _TEXTS)
            edits[block.get("id", f"{number} {place}")] = PastEdit(
                file=str(Path(entry.get("cwd", ""), file)), text=text, at=at
            )
        elif block.get("is_error"):
            edits.pop(block["tool_use_id"], None)
