"""Fragments: reading their instructions, and applying them whole or not at all (spec F1-F3)."""

import re
import textwrap
from dataclasses import dataclass, field

from refcoord.core import limits
from refcoord.core.errors import RefcoordError
from refcoord.core.text import count, plain, quoted
from refcoord.inbox.markdown import (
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

NOTE, SECTION, ROWS, REPLACE = "note", "section", "row", "replace"

_INSTRUCTION = re.compile(r"@@[ \t]*([A-Za-z]+)[ \t]*(:?) ?(.*)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_MARKED_HEADING = re.compile(r"(#{1,6})[ \t]+(.*?)(?:(?<![ \t])[ \t]++#++)?")
_INSTRUCTIONS_PER_FRAGMENT = 500


class FragmentError(RefcoordError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


@dataclass
class Instruction:
    kind: str
    argument: str
    line: int
    # Each of its lines, with that line's number in the fragment.
    block: list[tuple[int, str]] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return [text for _, text in self.block]


def parse_fragment(text: str) -> list[Instruction]:
    if len(text) > limits.FRAGMENT_CHARS:
        raise FragmentError(
            1, f"the fragment is over {limits.FRAGMENT_CHARS} characters. Split it."
        )
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    if next(filter(str.strip, lines), "")[:1].isspace():  # as in an indented here-document
        lines = textwrap.dedent("\n".join(lines)).split("\n")
    fenced = fenced_lines(lines) if "```" in text or "~~~" in text else set()
    instructions: list[Instruction] = []
    for number, line in enumerate(lines, start=1):
        if _CONTROL.search(line):
            raise FragmentError(number, "it holds a control character. Take it out.")
        if number - 1 not in fenced and (found := _INSTRUCTION.fullmatch(line)):
            instructions.append(_instruction(number, *found.groups()))
        elif instructions and instructions[-1].kind != NOTE:
            if instructions[-1].block or line.strip():
                instructions[-1].block.append((number, line))
        elif line.strip():
            raise FragmentError(
                number, "this text has no anchor. Put `@@ section: HEADING` above it."
            )
    for instruction in instructions:
        while instruction.block and not instruction.block[-1][1].strip():
            instruction.block.pop()
        if instruction.kind in (SECTION, ROWS) and not instruction.block:
            raise FragmentError(
                instruction.line, "no text follows it. Put the text on the next line."
            )
    if all(instruction.kind == NOTE for instruction in instructions):
        raise FragmentError(
            1, "the fragment changes nothing. Add `@@ section:`, `@@ row:` or `@@ replace:`."
        )
    if len(instructions) > _INSTRUCTIONS_PER_FRAGMENT:
        raise FragmentError(
            1, f"the fragment has over {_INSTRUCTIONS_PER_FRAGMENT} instructions. Split it."
        )
    return instructions


def apply_instructions(document: Document, instructions: list[Instruction]) -> Document:
    """A copy with every instruction applied. Raises `FragmentError`."""
    result = document.copy()
    for instruction in instructions:
        if instruction.kind != NOTE:
            place = {SECTION: _section_place, ROWS: _row_place, REPLACE: _replace_place}
            _splice(result, instruction, *place[instruction.kind](result, instruction))
    if result.text() == document.text():
        raise FragmentError(instructions[0].line, "the file already reads so. Drop the fragment.")
    return result


def _instruction(line: int, name: str, colon: str, argument: str) -> Instruction:
    if name.lower() not in (NOTE, SECTION, ROWS, REPLACE):
        raise FragmentError(
            line, f"{quoted(plain(name, 40))} is no instruction. Use note, section, row or replace."
        )
    if not (colon and argument.strip()):
        raise FragmentError(line, f"it is incomplete. Write it as `@@ {name.lower()}: TEXT`.")
    return Instruction(name.lower(), argument, line)


def _splice(
    document: Document, instruction: Instruction, start: int, end: int, lines: list[str]
) -> None:
    headings_below = len(document.headings(end))
    was_sound = start == end or _is_sound_row(document, start)
    document.splice(start, end, lines)
    if len(document.headings(start + len(lines))) < headings_below:
        raise FragmentError(
            instruction.line, "its text would swallow a heading below. Close what it opens."
        )
    offset = start + lines.index(instruction.lines[0]) if instruction.block else start
    for place, (number, _) in enumerate(instruction.block if was_sound else (), start=offset):
        table = document.roles.rfind(TABLE, 0, place)
        if instruction.kind == ROWS and (document.roles[place] != ROW or table >= start):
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


def _section_place(document: Document, instruction: Instruction) -> tuple[int, int, list[str]]:
    end = place = document.section_end(_heading(document, instruction))
    while not document.lines[place - 1]:
        place -= 1
    last = document.roles[document.start_of_block(place - 1)]
    first = structure(instruction.lines)[0][0]
    # A list or table carries on. Anything else would run into what stands before it.
    carries_on = last == first == ITEM or (
        last in (TABLE, ROW) and instruction.lines[0].startswith("|") and first != TABLE
    )
    is_underlined = place == end < len(document.lines) and not document.lines[
        end
    ].lstrip().startswith("#")
    before = [] if carries_on else [""]
    after = [""] if is_underlined else []
    return place, place, before + instruction.lines + after


def _row_place(document: Document, instruction: Instruction) -> tuple[int, int, list[str]]:
    heading = _heading(document, instruction)
    table = document.roles.rfind(TABLE, heading, document.section_end(heading))
    if table < 0:
        raise FragmentError(
            instruction.line, "that section has no table. Use `@@ section:` to add one."
        )
    instruction.block = [(number, text) for number, text in instruction.block if text.strip()]
    return document.table_end(table), document.table_end(table), instruction.lines


def _replace_place(document: Document, instruction: Instruction) -> tuple[int, int, list[str]]:
    wanted = comparable(instruction.argument)
    if document.lines.count(wanted) == 1:
        found = [document.lines.index(wanted)]
    else:
        exact = wanted in document.lines
        found = [
            i
            for i, line in enumerate(document.lines)
            if (line == wanted if exact else line.strip() == wanted.strip())
        ]
    line = _the_one(found, instruction, "line", "Quote a whole line that occurs once.")
    return line, line + 1, instruction.lines


def _heading(document: Document, instruction: Instruction) -> int:
    title = comparable(instruction.argument).strip()
    marked = _MARKED_HEADING.fullmatch(title)
    levels, title = (str(len(marked[1])).encode(), marked[2]) if marked else (HEADINGS, title)
    headings = [line for line in document.headings() if document.roles[line] in levels]
    found = [line for line in headings if document.titles[line] == title] or [
        line for line in headings if document.titles[line].casefold() == title.casefold()
    ]
    return _the_one(
        found, instruction, "heading", "Give it exactly, with its # marks if two levels share it."
    )


def _the_one(found: list[int], instruction: Instruction, noun: str, advice: str) -> int:
    if len(found) == 1:
        return found[0]
    places = ", ".join(str(line + 1) for line in found[:5])
    state = f"is ambiguous (lines {places})" if found else "is not in the file"
    raise FragmentError(
        instruction.line,
        f"the {noun} {quoted(plain(instruction.argument.strip(), 80))} {state}. {advice}",
    )
