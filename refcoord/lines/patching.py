"""Replacing whole lines of a file, as Codex's `apply_patch` does."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.lines.diff import Hunk
    from refcoord.lines.intent import Replacement

# The first line that goes, the line after the last, and the lines that come instead.
_Splice = tuple[int, int, list[bytes]]


def patch_lines(chunks: tuple[Replacement, ...], before: bytes) -> tuple[bytes, list[Hunk]] | None:
    """The new content and its hunks. None where releases of Codex differ, or it would guess."""
    breaks = before.count(b"\r\n")
    if breaks and breaks != before.count(b"\n"):
        return None
    ending = b"\r\n" if breaks else b"\n"
    lines = before.removesuffix(ending).split(ending) if before else []
    splices = _place_all(chunks, lines)
    if splices is None:
        return None
    quotes_last_line = any(start < end == len(lines) for start, end, _ in splices)
    if before and not (before.endswith(ending) or quotes_last_line):
        splices.append((len(lines) - 1, len(lines), lines[-1:]))  # it gains a line break
    result: list[bytes] = []
    hunks: list[Hunk] = []
    done = 0
    for start, end, new in sorted(splices, key=lambda splice: splice[0]):
        result += lines[done:start]
        hunks.append((start, end, len(result), len(result) + len(new)))
        result += new
        done = end
    return b"".join(line + ending for line in result + lines[done:]), hunks


def _place_all(chunks: tuple[Replacement, ...], lines: list[bytes]) -> list[_Splice] | None:
    splices: list[_Splice] = []
    start = 0
    for chunk in chunks:
        if chunk.anchor:
            anchor = _find_anchor(lines, chunk.anchor.encode(errors="replace"), start)
            if anchor is None:
                return None
            start = anchor + 1
        old, new = (
            text.encode(errors="replace").split(b"\n")[:-1] for text in (chunk.old, chunk.new)
        )
        if not old:  # whatever its anchor
            splices.append((len(lines), len(lines), new))
            continue
        at = _find(lines, old, start, at_end=chunk.at_end)
        if at is None and old[1:] and old[-1] == b"":  # a blank line may only end the chunk
            old.pop()
            new = new[:-1] if new[-1:] == [b""] else new
            at = _find(lines, old, start, at_end=chunk.at_end)
        if at is None:
            return None
        start = at + len(old)
        splices.append((at, start, new))
    return splices


def _find_anchor(lines: list[bytes], anchor: bytes, start: int) -> int | None:
    """Find the line, as it is or else without the space around it, which models leave out."""
    for trim in (bytes, bytes.rstrip, bytes.strip):
        for number in range(start, len(lines)):
            if trim(lines[number]) == trim(anchor):
                return number
    return None


def _find(lines: list[bytes], wanted: list[bytes], start: int, *, at_end: bool) -> int | None:
    last = len(lines) - len(wanted)
    for at in range(max(start, last) if at_end else start, last + 1):
        if lines[at] == wanted[0] and lines[at : at + len(wanted)] == wanted:
            return at
    return None
