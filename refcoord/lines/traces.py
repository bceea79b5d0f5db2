"""Telling whether a text holds some change, without comparing it line by line."""

from __future__ import annotations

from zlib import crc32

from refcoord.lines.formatting import without_layout

# A line in any layout, how often the changed text has it, and whether that is more than before.
Trace = tuple[str, int, bool]
Counts = dict[str, int]

_MOST_TRACES = 32
_KEY_CHARS = 120


def key_of(line: str) -> str:
    key = without_layout(line)
    if len(key) <= _KEY_CHARS:
        return key
    return f"{key[:_KEY_CHARS]}{crc32(key.encode(errors='surrogateescape')):08x}"


def count_lines(text: list[str]) -> Counts:
    counts: Counts = {}
    for key in map(key_of, text):
        counts[key] = counts.get(key, 0) + 1
    return counts


def traces_between(without: Counts, changed: Counts, keys: list[str]) -> list[Trace]:
    """Find by which of these lines the changed text differs. Braces count only if nothing else."""
    found = [
        (key, changed.get(key, 0), changed.get(key, 0) > without.get(key, 0))
        for key in dict.fromkeys(keys)
        if key and changed.get(key, 0) != without.get(key, 0)
    ]
    found = [trace for trace in found if any(map(str.isalnum, trace[0]))] or found
    return found[:: len(found) // _MOST_TRACES + 1]


def share_shown(traces: list[Trace], counts: Counts) -> float:
    """How much of a change a text shows, from 0 to 1."""
    shown = sum(
        counts.get(key, 0) >= count if is_added else counts.get(key, 0) <= count
        for key, count, is_added in traces
    )
    return shown / len(traces) if traces else 0
