"""Telling whether a text holds some change, without comparing it line by line."""

from __future__ import annotations

from zlib import crc32

from refcoord.lines.formatting import without_layout

# A line in any layout, how often the changed text has it, and whether that is more than before.
Trace = tuple[str, int, bool]
Counts = dict[str, int]

_MOST_TRACES = 32
_KEY_CHARS = 120
# Starts the key of a seam: a line, exactly, after the one before it. No line's key holds this.
_SEAM = "\n"


def key_of(line: str) -> str:
    key = without_layout(line)
    if len(key) <= _KEY_CHARS:
        return key
    return f"{key[:_KEY_CHARS]}{crc32(key.encode(errors='surrogateescape')):08x}"


def count_lines(text: list[str]) -> Counts:
    """Count a text's lines, and its seams, by which a change of layout or of order shows."""
    counts: Counts = {}
    sums = [crc32(line.encode(errors="surrogateescape")) for line in text]
    seams = (f"{_SEAM}{above}-{line}" for above, line in zip([0, *sums], sums, strict=False))
    for key in [*map(key_of, text), *seams]:
        counts[key] = counts.get(key, 0) + 1
    return counts


def traces_between(without: Counts, changed: Counts, keys: list[str]) -> list[Trace]:
    """Find by which of these keys the changed text differs. Only the most telling kind counts."""
    found = [
        (key, changed.get(key, 0), changed.get(key, 0) > without.get(key, 0))
        for key in dict.fromkeys(keys)
        if key and changed.get(key, 0) != without.get(key, 0)
    ]
    best = min(map(_vagueness, found), default=0)
    found = [trace for trace in found if _vagueness(trace) == best]
    return found[:: len(found) // _MOST_TRACES + 1]


def share_shown(traces: list[Trace], counts: Counts) -> float:
    """How much of a change a text shows, from 0 to 1."""
    shown = sum(
        counts.get(key, 0) >= count if is_added else counts.get(key, 0) <= count
        for key, count, is_added in traces
    )
    return shown / len(traces) if traces else 0


def _vagueness(trace: Trace) -> int:
    """Rank a trace: words tell most, then braces, new seams, and seams that are gone."""
    key, _, is_added = trace
    if key.startswith(_SEAM):
        return 2 if is_added else 3
    return 0 if any(map(str.isalnum, key)) else 1
