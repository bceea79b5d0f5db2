"""refcoord's entries among the hooks in a coding client's settings file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from refcoord.core.errors import RefcoordError

# Event name to matcher groups, each with a list of handlers under "hooks".
Hooks = dict[str, list[dict[str, Any]]]

_BOM = "\ufeff"
_IN_OUR_COMMANDS = "/refcoord/launcher"

_SEPARATORS = re.compile(r"[\s,:]*")
_FIRST_INDENT = re.compile(r'[^"]*\n([ \t]*)"')


class SettingsFile:
    """A file's content, checked. Raises `RefcoordError` if it could not be edited safely."""

    def __init__(self, path: Path, content: bytes | None) -> None:
        try:
            self._text = content.decode() if content and content.strip() else "{}\n"
            self.values = json.loads(self._text.removeprefix(_BOM))
        except ValueError as error:
            raise RefcoordError(
                f"{path} is not valid JSON ({error}). Fix it, then run this again."
            ) from None
        if not isinstance(self.values, dict):
            raise RefcoordError(f"{path} must hold a JSON object. Fix it, then run this again.")
        self._hooks: Hooks = self.values.get("hooks", {})
        if not _is_well_formed(self._hooks):
            raise RefcoordError(
                f'In {path}, "hooks" must map each event to a list like [{{"hooks": [{{...}}]}}]. '
                "Fix it, then run this again."
            )

    def our_hooks(self) -> Hooks:
        return _select(self._hooks, ours=True)

    def with_ours(self, ours: Hooks) -> bytes:
        """Give the content with exactly these entries of ours, after the user's own."""
        hooks = _select(self._hooks, ours=False)
        for event, groups in ours.items():
            hooks[event] = [*hooks.get(event, []), *groups]
        if hooks:
            text = with_member(self._text, "hooks", hooks)
        else:
            text = without_member(self._text, "hooks")
        # Half a surrogate pair has no UTF-8 form. It goes back as the escape that it was read from.
        return text.encode(errors="backslashreplace")


def mentions_ours(content: bytes | None) -> bool:
    """Whether a file names our hooks. It is not parsed, since it may be broken or hold comments."""
    return _IN_OUR_COMMANDS.encode() in (content or b"")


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


def _is_well_formed(hooks: object) -> bool:
    return isinstance(hooks, dict) and all(
        _is_object_list(groups) and all(_is_object_list(group.get("hooks", [])) for group in groups)
        for groups in hooks.values()
    )


def _is_object_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _select(hooks: Hooks, *, ours: bool) -> Hooks:
    """Pick our handlers or the user's. Groups and events that were empty are the user's."""
    selected: Hooks = {}
    for event, groups in hooks.items():
        kept = []
        for group in groups:
            handlers = group.get("hooks", [])
            if matching := [handler for handler in handlers if _is_ours(handler) == ours]:
                kept.append(group | {"hooks": matching})
            elif not handlers and not ours:
                kept.append(group)
        if kept or not (groups or ours):
            selected[event] = kept
    return selected


def _is_ours(handler: dict[str, Any]) -> bool:
    return _IN_OUR_COMMANDS in str(handler.get("command"))


def _members(text: str) -> Iterator[_Member]:
    """Yield the top-level members of a valid JSON object."""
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
