"""Reading a text's blocks from its indentation and blank lines, in any language."""

from __future__ import annotations

# Looking further costs time and tells little.
_MOST_BLANKS = 20


def indent_of(line: str) -> int:
    spaced = line.expandtabs()
    return len(spaced) - len(spaced.lstrip())


def cut_cost(text: list[str], start: int, end: int) -> tuple[int, ...]:
    """Rate how badly the lines `[start, end)` cut across blocks. A whole block costs least."""
    return tuple(map(sum, zip(_edge_cost(text, start), _edge_cost(text, end), strict=True)))


def opener_of(text: list[str], index: int, indent: int, floor: int) -> int | None:
    """Find the line, from `floor` on, that opens the block of a line put at `index`."""
    above = range(index - 1, floor - 1, -1) if indent else ()
    return next((i for i in above if text[i].strip() and indent_of(text[i]) < indent), None)


def _edge_cost(text: list[str], index: int) -> tuple[int, int, int, int]:
    """Rate a cut above a line: shallow is best, then at a gap, then below the gap."""
    blanks_above, above = _next_indent(text[max(index - _MOST_BLANKS, 0) : index][::-1])
    blanks_below, below = _next_indent(text[index : index + _MOST_BLANKS])
    is_gap = bool(blanks_above or blanks_below) or index in (0, len(text))
    # Without a gap, a line that is indented less than the one above closes that one's block.
    depth = below if is_gap else max(above, below)
    return depth, below, not is_gap, blanks_below


def _next_indent(lines: list[str]) -> tuple[int, int]:
    """Count the leading blank lines, and measure the indent of the line after them."""
    filled = ((blanks, indent_of(line)) for blanks, line in enumerate(lines) if line.strip())
    return next(filled, (len(lines), 0))
