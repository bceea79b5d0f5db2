"""Changing one member of a JSON object's text, and no byte outside it."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_SEPARATORS = re.compile(r"[\s,:]*")
_FIRST_INDENT = re.compile(r'[^"]*\n([ \t]*)"')


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


def with_member(text: str, name: str, value: object) -> str:
    """Set a member, in the text's own indentation and line endings. A new one goes last."""
    newline = "\r\n" if "\r\n" in text else "\n"
    indent = found[1] if (found := _FIRST_INDENT.match(text)) else "  "
    margin = newline + indent
    rendered = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", margin)
    members = list(_members(text))
    if old := {member.name: member for member in members}.get(name):
        return text[: old.value_start] + rendered + text[old.end :]
    added = f"{margin}{json.dumps(name)}: {rendered}"
    if members:
        return f"{text[: members[-1].end]},{added}{text[members[-1].end :]}"
    return text[: text.index("{") + 1] + added + newline + text[text.rindex("}") :]


def without_member(text: str, name: str) -> str:
    """Remove a member that is there, with the comma that joins it to a neighbour."""
    members = list(_members(text))
    index = {member.name: index for index, member in enumerate(members)}[name]
    if index > 0:
        return text[: members[index - 1].end] + text[members[index].end :]
    if len(members) > 1:
        return text[: members[0].start] + text[members[1].start :]
    return text[: text.index("{") + 1] + text[text.rindex("}") :]


def _members(text: str) -> Iterator[_Member]:
    """The top-level members of a valid JSON object."""
    decode = json.JSONDecoder().raw_decode
    start = _next_token(text, text.index("{") + 1)
    while text[start] != "}":
        name, name_end = decode(text, start)
        value_start = _next_token(text, name_end)
        _, end = decode(text, value_start)
        yield _Member(name, start, value_start, end)
        start = _next_token(text, end)


def _next_token(text: str, position: int) -> int:
    return next(_SEPARATORS.finditer(text, position)).end()
