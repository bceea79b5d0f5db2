"""Reading a shell command line with tree-sitter's Bash grammar."""

from __future__ import annotations

import os
import sys

from refcoord.rules.model import Struct
from refcoord.rules.tools import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tree_sitter import Node

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_./:,@+%")
_OWN_SHELL = ("subshell", "command_substitution", "process_substitution")
_WRITING = (">", ">>", ">|", "&>", "&>>", ">&")
_LOOP_TURNS = 100


class Command(Struct):
    """One simple command, with its words expanded as far as can be known."""

    words: list[str]
    # Where it runs. Holds UNKNOWN after a `cd` that cannot be followed.
    folder: str
    # The files that its output is redirected to.
    outputs: list[str]
    appends: bool = False
    variables: dict[str, str]


def commands_in(script: str, folder: str) -> list[Command]:
    """Every command that the script may run, in order."""
    reader = _Reader(folder, {"HOME": os.path.expanduser("~")})
    if _PLAIN.issuperset(script):  # nothing for a grammar to do
        reader.run(script.split(), {})
    else:
        reader.visit(_parse(script))
    return reader.commands


class _Reader:
    def __init__(self, folder: str, variables: dict[str, str]) -> None:
        self.folder, self.variables = folder, variables
        self.commands: list[Command] = []

    def visit(self, node: Node) -> None:
        if node.type in _OWN_SHELL or node.type == "pipeline":
            for group in (
                [[child] for child in node.children] if node.type == "pipeline" else [node.children]
            ):
                inner = _Reader(self.folder, dict(self.variables))
                inner.commands = self.commands
                for child in group:
                    inner.visit(child)
        elif node.type == "command":
            self._command(node)
        elif node.type == "file_redirect":
            self._redirect(node)
        elif node.type == "variable_assignment":
            self.variables.update(self._assignment(node))
        elif node.type == "for_statement":
            self._loop(node)
        else:
            for child in node.named_children:
                self.visit(child)

    def run(self, words: list[str], variables: dict[str, str]) -> None:
        if words[:1] in (["cd"], ["pushd"], ["popd"]):
            places = [word for word in words[1:] if word == "-" or not word.startswith("-")]
            place = places[0] if places else self.variables["HOME"] if words[0] == "cd" else "-"
            self.folder = os.path.normpath(
                os.path.join(self.folder, UNKNOWN if place == "-" else place)
            )
        elif words:
            known = self.variables | variables
            self.commands.append(
                Command(words=words, folder=self.folder, outputs=[], variables=known)
            )

    def _command(self, node: Node) -> None:
        words, variables = [], {}
        for child in node.named_children:
            if child.type == "variable_assignment":
                variables.update(self._assignment(child))
            elif child.type.endswith("_redirect"):
                self.visit(child)
            else:
                words += self._words(child)
        # The grammar files the arguments that follow a redirection under it.
        for redirect in node.parent.children_by_field_name("redirect") if node.parent else ():
            for argument in redirect.children_by_field_name("destination")[1:]:
                words += self._words(argument)
        self.run(words, variables)

    def _redirect(self, node: Node) -> None:
        target = node.child_by_field_name("destination")
        files = self._words(target) if target else []
        operator = next((child.type for child in node.children if child.type in _WRITING), None)
        if operator and not (operator == ">&" and all(f.isdigit() or f == "-" for f in files)):
            self.commands.append(
                Command(
                    words=[],
                    folder=self.folder,
                    outputs=files,
                    appends=">>" in operator,
                    variables={},
                )
            )

    def _assignment(self, node: Node) -> dict[str, str]:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        return {_text(name): self._spelling(value)[0] if value else ""} if name else {}

    def _loop(self, node: Node) -> None:
        name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values = [
            word for value in node.children_by_field_name("value") for word in self._words(value)
        ]
        for value in values[:_LOOP_TURNS] or [UNKNOWN]:
            if name and body and len(self.commands) < _LOOP_TURNS**2:
                self.variables[_text(name)] = value
                self.visit(body)

    def _words(self, node: Node) -> list[str]:
        text, pattern = self._spelling(node)
        if UNKNOWN in text or not any(c in pattern.replace("[[]", "") for c in "*?[{"):
            return [text]
        from refcoord.storage.expansion import expand

        return expand(text, pattern, self.folder)

    def _spelling(self, node: Node) -> tuple[str, str]:
        """A word's text, and the same as a glob in which only unquoted wildcards count."""
        raw = _text(node)
        if node.type in ("concatenation", "command_name"):
            texts, patterns = zip(*map(self._spelling, node.children), strict=True)
            return "".join(texts), "".join(patterns)
        if node.type in ("word", "number", "brace_expression"):
            is_start = (
                node.prev_sibling is None or not node.parent or node.parent.type != "concatenation"
            )
            if is_start and raw.partition("/")[0] == "~":
                raw = self.variables["HOME"] + raw[1:]
            text = _unescaped(raw, None)
            return text, text
        text = self._quoted_text(node, raw)
        return text, "".join(f"[{c}]" if c in "*?[" else c for c in text).replace("{", "[\1]")

    def _quoted_text(self, node: Node, raw: str) -> str:
        if node.type == "raw_string":
            return raw[1:-1]
        if node.type == "ansi_c_string":
            return raw[2:-1] if "\\" not in raw else UNKNOWN
        if node.type in ("simple_expansion", "expansion"):
            name = raw.strip("${} ")
            return self.folder if name == "PWD" else self.variables.get(name, UNKNOWN)
        if node.type != "string":
            self.visit(node)
            return UNKNOWN if node.is_named else raw
        source, text, done = node.text or b"", "", 1
        for child in node.named_children:
            if child.type != "string_content":
                inner = _text(child)
                start = child.start_byte - node.start_byte + len(inner) - len(inner.lstrip())
                text += (
                    _unescaped(os.fsdecode(source[done:start]), '"\\$`\n')
                    + self._spelling(child)[0]
                )
                done = child.end_byte - node.start_byte
        return text + _unescaped(os.fsdecode(source[done:-1]), '"\\$`\n')


def _text(node: Node) -> str:
    return os.fsdecode(node.text or b"")


def _unescaped(text: str, escapable: str | None) -> str:
    result, characters = "", iter(text if "\\" in text else ())
    for character in characters:
        following = next(characters, "") if character == "\\" else ""
        if following and (escapable is None or following in escapable):
            result += following.strip("\n")
        else:
            result += character + following
    return result if "\\" in text else text


def _parse(script: str) -> Node:
    core, grammar = _extension("tree_sitter"), _extension("tree_sitter_bash")
    root: Node = (
        core.Parser(core.Language(grammar.language()))
        .parse(script.encode(errors="replace"))
        .root_node
    )
    return root


def _extension(package: str) -> Any:
    """A package's C module alone: the Python around these two takes ten times as long to load."""
    name = f"{package}._binding"
    if name not in sys.modules:
        stand_in = sys.modules[package] = type(sys)(package)
        stand_in.__path__ = [os.path.join(folder, package) for folder in sys.path]
        try:
            __import__(name)
        finally:
            del sys.modules[package]
    return sys.modules[name]
