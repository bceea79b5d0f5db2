"""A Markdown file's lines and their structure, kept current through edits without losing a byte."""

import re
from copy import copy
from functools import cache
from typing import Self
from unicodedata import normalize

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit

# Each line's role. A heading's is its level as a digit; any line that starts nothing has NONE.
TABLE, ROW, ITEM, BLOCK, NONE = b"TRIB."
HEADINGS = b"123456"

_STARTS = re.compile(rb"[^.]")
_HEADING = re.compile(rb"[1-6]")
# Normalizing takes time in the square of a run of accents. No real text has such a run.
_PILE_OF_MARKS = re.compile(r"[^\w\s\x00-\x7f]{200}")
_BOM = "\ufeff"


@cache
def _parser() -> MarkdownIt:
    # Only blocks matter, and inline parsing is most of the cost.
    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])


def comparable(line: str) -> str:
    """A line as anchors see it: without trailing space, in one Unicode form."""
    line = line.rstrip()
    return line if line.isascii() or _PILE_OF_MARKS.search(line) else normalize("NFC", line)


def cell_count(row: str) -> int:
    cells = escapedSplit(row.strip())
    return len(cells) - (cells[0] == "") - (len(cells) > 1 and cells[-1] == "")


def fenced_lines(lines: list[str]) -> set[int]:
    """The lines inside code fences that are closed."""
    fenced: set[int] = set()
    for token in _parser().parse("\n".join(lines) + "\n"):
        if token.type == "fence" and token.map:
            start, end = token.map
            if end - start == token.content.count("\n") + 2:
                fenced.update(range(start, end))
    return fenced


def structure(lines: list[str]) -> tuple[bytearray, list[str]]:
    """Each line's role, and its title if it starts a heading. Nested blocks do not count."""
    roles = bytearray([NONE]) * len(lines)
    titles = [""] * len(lines)
    tokens = _parser().parse("".join(line.replace("\r", " ") + "\n" for line in lines))
    for index, token in enumerate(tokens):
        if not token.map:
            continue
        line = token.map[0]
        if token.level == 0:
            roles[line] = TABLE if token.type == "table_open" else BLOCK
        if (token.type, token.level) == ("heading_open", 0):
            roles[line] = ord(token.tag[1])
            titles[line] = comparable(tokens[index + 1].content)
        elif (token.type, token.level) == ("list_item_open", 1):
            roles[line] = ITEM
        elif (token.type, token.level) == ("tr_open", 2) and roles[line] != TABLE:
            roles[line] = ROW
    return roles, titles


class Document:
    def __init__(self, text: str) -> None:
        self._bom = _BOM if text.startswith(_BOM) else ""
        text = text.removeprefix(_BOM)
        self._newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
        self._is_open_ended = bool(text) and not text.endswith("\n")
        if self._is_open_ended:
            text += self._newline
        self._raw = re.findall(r"[^\n]*\n", text)
        # Without their line breaks, and as anchors compare them.
        self.lines = list(map(comparable, self._raw))
        self.roles, self.titles = structure(self.lines)

    def text(self) -> str:
        text = "".join(self._raw)
        if self._is_open_ended:
            text = text.removesuffix(self._newline if text.endswith(self._newline) else "\n")
        return self._bom + text

    def copy(self) -> Self:
        twin = copy(self)
        twin._raw = list(self._raw)
        twin.lines = list(self.lines)
        twin.roles = bytearray(self.roles)
        twin.titles = list(self.titles)
        return twin

    def headings(self, start: int = 0) -> list[int]:
        return [found.start() for found in _HEADING.finditer(self.roles, start)]

    def section_end(self, heading: int) -> int:
        """Where the next heading of the same or a higher rank stands, or the file ends."""
        found = re.compile(b"[1-%c]" % self.roles[heading]).search(self.roles, heading + 1)
        return found.start() if found else len(self.lines)

    def start_of_block(self, line: int) -> int:
        while line > 0 and self.roles[line] == NONE:
            line -= 1
        return max(line, 0)

    def table_end(self, table: int) -> int:
        found = re.compile(rb"T\.R*").match(self.roles, table)
        return found.end() if found else table

    def splice(self, start: int, end: int, lines: list[str]) -> None:
        """Put `lines` in place of lines `[start, end)`."""
        first = self.start_of_block(self.start_of_block(start - 1) - 1)
        self._raw[start:end] = [line + self._newline for line in lines]
        self.lines[start:end] = map(comparable, lines)
        self.roles[start:end] = bytes([NONE]) * len(lines)
        self.titles[start:end] = [""] * len(lines)
        # Parse only around the change. If the block after it is what it was, so is all the rest.
        witness = self._next_start(start + len(lines))
        last = self._next_start(witness + 1)
        table = self.roles.rfind(TABLE, 0, first) if self.roles[first : first + 1] == b"R" else -1
        head = self.lines[table : table + 2] if table >= 0 else []
        roles, titles = (part[len(head) :] for part in structure(head + self.lines[first:last]))
        if roles[witness - first :] == self.roles[witness:last]:
            self.roles[first:last], self.titles[first:last] = roles, titles  # type: ignore[assignment]
        else:
            self.roles, self.titles = structure(self.lines)

    def _next_start(self, line: int) -> int:
        found = _STARTS.search(self.roles, line)
        return found.start() if found else len(self.lines)
