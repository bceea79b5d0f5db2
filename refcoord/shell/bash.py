"""Reading a shell command line with tree-sitter's Bash grammar."""

from __future__ import annotations

import os

from refcoord.core.model import Struct
from refcoord.git.worktree import find_worktree
from refcoord.shell.tools import UNKNOWN, program_name
from refcoord.system.fast import tree_sitter_package
from refcoord.system.paths import home, native, real_path, with_slashes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_./:,@+%")
_OWN_SHELL = ("subshell", "command_substitution", "process_substitution")
_WRITING = (">", ">>", ">|", "&>", "&>>", ">&")
_LOOP_TURNS = 100
_VALUE_CHARS = 1 << 16
_COMPARISONS = (b"==", b"=~")


class Command(Struct):
    """One simple command, with its words expanded as far as can be known."""

    words: list[str]
    # Where it runs. Holds UNKNOWN after a `cd` that cannot be followed.
    folder: str
    variables: dict[str, str]
    # The text of its here-document or here-string.
    stdin: str = ""


class Redirection(Struct):
    """Output that goes to a file."""

    file: str
    folder: str
    appends: bool


def steps_of(script: str, folder: str) -> list[Command | Redirection]:
    """All that the script may do, in order."""
    reader = _Reader(with_slashes(folder), {"HOME": with_slashes(home())}, [])
    if _PLAIN.issuperset(script):  # nothing for a grammar to do
        reader.run([*map(native, script.split())], {})
    else:
        reader.visit(_parse(_escape_comparisons(script)))
    return reader.steps


def with_option(script: str, program: str, option: str) -> str:
    """The script with `option` given to each call of `program`, after its subcommand if any."""
    ends = []
    nodes = [_parse(script)]
    while nodes:
        node = nodes.pop()
        nodes += node.named_children
        if node.type == "command_name" and program_name(_text(node).strip("'\"")) == program:
            following = node.next_named_sibling
            ends.append((following if following and _text(following).isalpha() else node).end_byte)
    source = bytearray(script.encode(errors="replace"))
    for end in sorted(ends, reverse=True):
        source[end:end] = f" {option}".encode()
    return source.decode()


class _Reader:
    """Follows one shell process through its syntax tree."""

    def __init__(
        self, folder: str, variables: dict[str, str], steps: list[Command | Redirection]
    ) -> None:
        self.folder = folder
        self.variables = variables
        self.steps = steps
        self.pushed: list[str] = []
        self.turns = _LOOP_TURNS**2  # that nested loops may still take

    def visit(self, node: Node) -> None:
        if node.type in _OWN_SHELL:
            self._fork(node.named_children)
        elif node.type == "pipeline":
            self._pipeline(node)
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

    def run(self, words: list[str], variables: dict[str, str], stdin: str = "") -> None:
        if words[:1] in (["cd"], ["pushd"], ["popd"]):
            self._change_folder(words[0], [w for w in words[1:] if w == "-" or w[:1] != "-"])
        elif words:
            known = self.variables | variables
            self.steps.append(
                Command(words=words, folder=self.folder, variables=known, stdin=stdin)
            )

    def _change_folder(self, builtin: str, places: list[str]) -> None:
        if builtin == "popd":
            place = self.pushed.pop() if self.pushed else UNKNOWN
        elif places == ["-"]:
            place = self.variables.get("OLDPWD", UNKNOWN)
        else:
            place = places[0] if places else self.variables["HOME"]
        if builtin == "pushd":
            self.pushed.append(self.folder)
        self.variables["OLDPWD"] = self.folder
        self.folder = with_slashes(os.path.normpath(os.path.join(self.folder, place)))

    def _fork(self, nodes: list[Node]) -> None:
        child_shell = _Reader(self.folder, dict(self.variables), self.steps)
        child_shell.turns = self.turns
        for node in nodes:
            child_shell.visit(node)
        self.turns = child_shell.turns

    def _pipeline(self, node: Node) -> None:
        for stage in node.named_children:
            body = stage.child_by_field_name("body")
            # The grammar reads `cd x && a 2>&1 | b` as if the `cd` were part of the first stage.
            if stage.type == "redirected_statement" and body and body.type == "list":
                self.visit(stage)
            else:
                self._fork([stage])

    def _command(self, node: Node) -> None:
        words = []
        variables = {}
        stdin = ""
        for child in node.named_children:
            if child.type == "variable_assignment":
                variables.update(self._assignment(child))
            elif child.type == "herestring_redirect":
                stdin = self._spelling(child.children[-1])[0]
            elif child.type.endswith("_redirect"):
                self.visit(child)
            else:
                words += self._words(child)
        for redirect in _trailing_redirects(node):
            # The grammar files the arguments that follow a redirection under it.
            late = redirect.children_by_field_name("destination")[1:]
            for argument in late + redirect.children_by_field_name("argument"):
                words += self._words(argument)
            stdin += "".join(_text(c) for c in redirect.children if c.type == "heredoc_body")
        self.run(words, variables, stdin)

    def _redirect(self, node: Node) -> None:
        target = node.child_by_field_name("destination")
        operator = next((child.type for child in node.children if child.type in _WRITING), "")
        for file in self._words(target) if target else ():
            is_descriptor = operator == ">&" and (file.isdigit() or file == "-")
            if operator and not is_descriptor:
                self.steps.append(
                    Redirection(file=file, folder=self.folder, appends=">>" in operator)
                )

    def _assignment(self, node: Node) -> dict[str, str]:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        text = native(self._spelling(value)[0]) if value else ""
        # `a=$a$a` in a loop would fill the memory.
        return {_text(name): text if len(text) <= _VALUE_CHARS else UNKNOWN} if name else {}

    def _loop(self, node: Node) -> None:
        name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values = [
            word for value in node.children_by_field_name("value") for word in self._words(value)
        ]
        values = values[: min(_LOOP_TURNS, self.turns)]
        self.turns -= len(values)
        for value in values or [UNKNOWN]:
            if name and body and len(self.steps) < _LOOP_TURNS**2:
                self.variables[_text(name)] = value
                self.visit(body)

    def _words(self, node: Node) -> list[str]:
        text, pattern = map(native, self._spelling(node))
        is_split = _text(node).startswith("$") and node.type.endswith(("expansion", "command_name"))
        if is_split:
            return [word for part in text.split() for word in self._expand(part, part)]
        return self._expand(text, pattern)

    def _expand(self, text: str, pattern: str) -> list[str]:
        if UNKNOWN in text or pattern == _as_pattern(text):
            return [text]
        from refcoord.shell.globs import expand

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
            text = _unescape(raw, None)
            is_escaped = all(raw.count(c) == raw.count("\\" + c) for c in "*?[{")
            return text, _as_pattern(text) if is_escaped else text
        text = self._quoted_text(node, raw)
        return text, _as_pattern(text)

    def _quoted_text(self, node: Node, raw: str) -> str:
        if node.type == "raw_string":
            return raw[1:-1]
        if node.type == "ansi_c_string":
            return raw[2:-1] if "\\" not in raw else UNKNOWN
        if node.type in ("simple_expansion", "expansion"):
            name = raw.strip("${} ")
            return self.folder if name == "PWD" else self.variables.get(name, UNKNOWN)
        if node.type == "command_substitution" and (output := self._known_output(raw)):
            return output
        if node.type != "string":
            self.visit(node)
            return UNKNOWN if node.is_named else raw
        source = node.text or b""
        text = ""
        done = 1
        for child in node.named_children:
            if child.type != "string_content":
                inner = _text(child)
                start = child.start_byte - node.start_byte + len(inner) - len(inner.lstrip())
                text += (
                    _unescape(os.fsdecode(source[done:start]), '"\\$`\n') + self._spelling(child)[0]
                )
                done = child.end_byte - node.start_byte
        return text + _unescape(os.fsdecode(source[done:-1]), '"\\$`\n')

    def _known_output(self, substitution: str) -> str:
        """What the commands print that scripts use to say where they work."""
        words = substitution.strip("$()` ").split()
        if words == ["git", "rev-parse", "--show-toplevel"] and UNKNOWN not in self.folder:
            tree = find_worktree(real_path(self.folder))
            return with_slashes(tree.root) if tree else ""
        if words[:1] == ["mktemp"] and all(word.startswith("-") for word in words[1:]):
            return "/dev/null"  # like a temporary file, it is in no repository
        return self.folder if words == ["pwd"] else ""


def _trailing_redirects(command: Node) -> list[Node]:
    """The redirections that follow a command.

    The grammar hangs those of a list's or a pipeline's last command on the whole.
    """
    node = command
    while node.parent and node.parent.type in ("list", "pipeline") and not node.next_sibling:
        node = node.parent
    return node.parent.children_by_field_name("redirect") if node.parent else []


def _as_pattern(text: str) -> str:
    """A glob that matches just this text, in the form that `expand` takes."""
    for wildcard in "[*?":
        text = text.replace(wildcard, f"[{wildcard}]")
    return text.replace("{", "[\1]")


def _text(node: Node) -> str:
    return os.fsdecode(node.text or b"")


def _unescape(text: str, escapable: str | None) -> str:
    result = ""
    characters = iter(text if "\\" in text else ())
    for character in characters:
        following = next(characters, "") if character == "\\" else ""
        if following and (escapable is None or following in escapable):
            result += following.strip("\n")
        else:
            result += character + following
    return result if "\\" in text else text


def _escape_comparisons(script: str) -> str:
    """Escape each `==` and `=~` that is a command's argument.

    In `echo == a ==; rm b`, the grammar would take `;` and `rm` for operands of the `==`.
    """
    if "==" not in script and "=~" not in script:
        return script
    source = bytearray(script.encode(errors="replace"))
    root = _parse(script)
    for at in range(len(source) - 2, -1, -1):
        if source[at : at + 2] in _COMPARISONS:
            node = root.descendant_for_byte_range(at, at + 2)
            parent = node.parent if node and not node.is_named else None
            if parent and parent.type in ("command", "ERROR"):
                source[at:at] = b"\\"
    return source.decode()


def _parse(script: str) -> Node:
    core = tree_sitter_package("tree_sitter")
    grammar = tree_sitter_package("tree_sitter_bash")
    root: Node = (
        core.Parser(core.Language(grammar.language()))
        .parse(script.encode(errors="replace"))
        .root_node
    )
    return root
