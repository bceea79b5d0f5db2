"""The README, the manual and the specification, parsed."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

PROJECT = Path(__file__).parents[2]


@dataclass
class Page:
    path: Path

    def __str__(self):
        return self.path.relative_to(PROJECT).as_posix()

    @cached_property
    def tokens(self):
        return MarkdownIt().enable("table").parse(self.path.read_text(encoding="utf-8"))

    def blocks(self, *languages):
        return [token for token in self.tokens if token.type == "fence" and token.info in languages]

    def inline(self, *types):
        return [child for t in self.tokens for child in t.children or [] if child.type in types]

    @property
    def code(self):
        """Every line of code that a reader might type, in a block or within a sentence."""
        blocks = self.blocks("sh", "console")
        lines = [line for block in blocks for line in block.content.splitlines()]
        return lines + [span.content for span in self.inline("code_inline")]

    @property
    def links(self):
        return [t.attrs.get("href") or t.attrs["src"] for t in self.inline("link_open", "image")]

    @property
    def anchors(self):
        """As GitHub derives them from the headings."""
        return {
            re.sub(r"[^\w -]", "", self.tokens[i + 1].content.lower()).replace(" ", "-")
            for i, token in enumerate(self.tokens)
            if token.type == "heading_open"
        }

    def table(self, *header):
        """The rows of the first table whose header starts so, as Markdown."""
        rows = []
        for token in self.tokens:
            if token.type == "table_open":
                rows = []
            elif token.type == "tr_open":
                rows.append([])
            elif token.type == "inline" and rows:
                rows[-1].append(token.content)
            elif token.type == "table_close" and tuple(rows[0][: len(header)]) == header:
                return rows[1:]
        raise LookupError(f"{self} has no table of {header}")


def page(name):
    return Page(PROJECT / name)


def pages(pattern):
    return [Page(path) for path in sorted(PROJECT.glob(pattern))]


def code_in(cell):
    return re.findall(r"`([^`]*)`", cell)


MANUAL = pages("README.md") + pages("docs/*.md")
