"""Fragments: reading their directives, and applying them whole or not at all (spec F1-F3)."""

import re
import textwrap
from dataclasses import dataclass, field

from refcoord.errors import RefcoordError
from refcoord.rules import limits
from refcoord.rules.inbox.markdown import (
    HEADINGS,
    ITEM,
    ROW,
    TABLE,
    Document,
    cell_count,
    comparable,
    fenced_lines,
    structure,
)
from refcoord.rules.text import count, plain, quoted

NOTE, SECTION, ROWS, REPLACE = "note", "section", "row", "replace"

_DIRECTIVE = re.compile(r"@@[ \t]*([A-Za-z]+)[ \t]*(:?) ?(.*)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_MARKED_HEADING = re.compile(r"(#{1,6})[ \t]+(.*?)(?:(?<![ \t])[ \t]++#++)?")
_DIRECTIVES_PER_FRAGMENT = 500


class FragmentError(RefcoordError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


@dataclass
class Directive:
    kind: str
    argument: str
    line: int
    # Each of its lines, with that line's number in the fragment.
    block: list[tuple[int, str]] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return [text for _, text in self.block]


def parse_fragment(text: str) -> list[Directive]:
    if len(text) > limits.FRAGMENT_CHARS:
        raise FragmentError(
            1, f"the fragment is over {limits.FRAGMENT_CHARS} characters. Split it."
        )
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    if next(filter(str.strip, lines), "")[:1].isspace():  # as in an indented here-document
        lines = textwrap.dedent("\n".join(lines)).split("\n")
    fenced = fenced_lines(lines) if "```" in text or "~~~" in text else set()
    directives: list[Directive] = []
    for number, line in enumerate(lines, start=1):
        if _CONTROL.search(line):
            raise FragmentError(number, "it holds a control character. Take it out.")
        if number - 1 not in fenced and (found := _DIRECTIVE.fullmatch(line)):
            directives.append(_directive(number, *found.groups()))
        elif directives and directives[-1].kind != NOTE:
            if directives[-1].block or line.strip():
                directives[-1].block.append((number, line))
        elif line.strip():
            raise FragmentError(
                number, "this text has no anchor. Put `@@ section: HEADING` above it."
            )
    for directive in directives:
        while directive.block and not directive.block[-1][1].strip():
            directive.block.pop()
        if directive.kind in (SECTION, ROWS) and not directive.block:
            raise FragmentError(
                directive.line, "no text follows it. Put the text on the next line."
            )
    if all(directive.kind == NOTE for directive in directives):
        raise FragmentError(
            1, "the fragment changes nothing. Add `@@ section:`, `@@ row:` or `@@ replace:`."
        )
    if len(directives) > _DIRECTIVES_PER_FRAGMENT:
        raise FragmentError(
            1, f"the fragment has over {_DIRECTIVES_PER_FRAGMENT} directives. Split it."
        )
    return directives


def applied(document: Document, directives: list[Directive]) -> Document:
    """A copy with every directive applied. Raises `FragmentError`."""
    result = document.copy()
    for directive in directives:
        if directive.kind != NOTE:
            place = {SECTION: _section_place, ROWS: _row_place, REPLACE: _replace_place}
            _splice(result, directive, *place[directive.kind](result, directive))
    if result.text() == document.text():
        raise FragmentError(directives[0].line, "the file already reads so. Drop the fragment.")
    return result


def _directive(line: int, name: str, colon: str, argument: str) -> Directive:
    if name.lower() not in (NOTE, SECTION, ROWS, REPLACE):
        raise FragmentError(
            line, f"{quoted(plain(name, 40))} is no directive. Use note, section, row or replace."
        )
    if not (colon and argument.strip()):
        raise FragmentError(line, f"it is incomplete. Write it as `@@ {name.lower()}: TEXT`.")
    return Directive(name.lower(), argument, line)


def _splice(
    document: Document, directive: Directive, start: int, end: int, lines: list[str]
) -> None:
    headings_below = len(document.headings(end))
    was_sound = start == end or _is_sound_row(document, start)
    document.splice(start, end, lines)
    if len(document.headings(start + len(lines))) < headings_below:
        raise FragmentError(
            directive.line, "its text would swallow a heading below. Close what it opens."
        )
    offset = start + lines.index(directive.lines[0]) if directive.block else start
    for place, (number, _) in enumerate(directive.block if was_sound else (), start=offset):
        table = document.roles.rfind(TABLE, 0, place)
        if directive.kind == ROWS and (document.roles[place] != ROW or table >= start):
            raise FragmentError(
                number, "this is no table row. Write each row on one line, between pipes."
            )
        if table < start and not _is_sound_row(document, place):
            has, needs = cell_count(document.lines[place]), cell_count(document.lines[table])
            raise FragmentError(
                number,
                f"the row has {count(has, 'column')} and the table {needs}. Write a pipe in a "
                "cell as \\|.",
            )


def _is_sound_row(document: Document, line: int) -> bool:
    if document.roles[line] != ROW:
        return True
    return cell_count(document.lines[line]) == cell_count(
        document.lines[document.roles.rfind(TABLE, 0, line)]
    )


def _section_place(document: Document, directive: Directive) -> tuple[int, int, list[str]]:
    end = place = document.section_end(_heading(document, directive))
    while not document.lines[place - 1]:
        place -= 1
    last, first = (
        document.roles[document.start_of_block(place - 1)],
        structure(directive.lines)[0][0],
    )
    # A list or table carries on. Anything else would run into what stands before it.
    carries_on = last == first == ITEM or (
        last in (TABLE, ROW) and directive.lines[0].startswith("|") and first != TABLE
    )
    is_underlined = place == end < len(document.lines) and not document.lines[
        end
    ].lstrip().startswith("#")
    return place, place, [""] * (not carries_on) + directive.lines + [""] * is_underlined


def _row_place(document: Document, directive: Directive) -> tuple[int, int, list[str]]:
    heading = _heading(document, directive)
    table = document.roles.rfind(TABLE, heading, document.section_end(heading))
    if table < 0:
        raise FragmentError(
            directive.line, "that section has no table. Use `@@ section:` to add one."
        )
    directive.block = [(number, text) for number, text in directive.block if text.strip()]
    return document.table_end(table), document.table_end(table), directive.lines


def _replace_place(document: Document, directive: Directive) -> tuple[int, int, list[str]]:
    wanted = comparable(directive.argument)
    if document.lines.count(wanted) == 1:
        found = [document.lines.index(wanted)]
    else:
        exact = wanted in document.lines
        found = [
            i
            for i, line in enumerate(document.lines)
            if (line == wanted if exact else line.strip() == wanted.strip())
        ]
    line = _the_one(found, directive, "line", "Quote a whole line that occurs once.")
    return line, line + 1, directive.lines


def _heading(document: Document, directive: Directive) -> int:
    title = comparable(directive.argument).strip()
    marked = _MARKED_HEADING.fullmatch(title)
    levels, title = (str(len(marked[1])).encode(), marked[2]) if marked else (HEADINGS, title)
    headings = [line for line in document.headings() if document.roles[line] in levels]
    found = [line for line in headings if document.titles[line] == title] or [
        line for line in headings if document.titles[line].casefold() == title.casefold()
    ]
    return _the_one(
        found, directive, "heading", "Give it exactly, with its # marks if two levels share it."
    )


def _the_one(found: list[int], directive: Directive, noun: str, advice: str) -> int:
    if len(found) == 1:
        return found[0]
    places = ", ".join(str(line + 1) for line in found[:5])
    state = f"is ambiguous (lines {places})" if found else "is not in the file"
    raise FragmentError(
        directive.line,
        f"the {noun} {quoted(plain(directive.argument.strip(), 80))} {state}. {advice}",
    )
