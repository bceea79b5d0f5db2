"""The names that a change to source code defines, removes and starts to use (spec M12).

There is no parser. A loose guess at a definition does little harm, because a name counts as
removed only once no code in the whole tree has it.
"""

from __future__ import annotations

import re
from collections import Counter
from functools import cache

_SUFFIXES = {
    "python": "py pyi pyx",
    "ruby": "rb rake",
    "elixir": "ex exs",
    "shell": "sh bash zsh",
    "javascript": "js jsx mjs cjs ts tsx mts cts vue svelte",
    "go": "go",
    "rust": "rs",
    "c": "c h cc cpp cxx hh hpp m mm",
    "java": "java kt kts scala groovy",
    "csharp": "cs",
    "swift": "swift",
    "php": "php",
    "dart": "dart",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_HASH_COMMENTED = ("python", "ruby", "elixir", "shell")
# Longer lines are generated or minified.
_LINE_CHARS = 500

# Shorter names are reused too freely to tell anything.
_NAME = r"[A-Za-z_]\w{2,}"
_KEYWORDS = (
    "def defp defmodule class module function func fun fn struct enum trait interface protocol "
    "record object type"
)
_MODIFIERS = (
    "export default declare pub public private protected internal static final abstract async "
    "unsafe const open override sealed data partial inline suspend typedef"
)
_LEAD = rf"(?:(?:{'|'.join(_MODIFIERS.split())})(?:\(\w+\))? +)"
_DEFINITIONS = (
    # `def a`, `pub fn a`, `func (r *T) a`
    rf"\s*{_LEAD}*(?:{'|'.join(_KEYWORDS.split())})\*? +(?:\([^()]*\) *|self\.)?({_NAME})",
    # Variables and constants, but only at the top of a file
    rf"{_LEAD}*(?:const|let|var|val|static|#define) +({_NAME})",
    r"([A-Z_][A-Z\d_]{2,}) *(?::[^=]*)?=(?!=)",
    # `public List<T> a(`
    rf"\s*(?:public|private|protected|internal|static) [^=(]*?\b({_NAME}) *(?:<[^(]*>)?\(",
    # `int a(void) {` at the top of a file, and a shell's `a() {`
    rf"(?:\w[\w:<>*& ]*[ *&:])?({_NAME}) *\([^()]*\) *\{{",
    # A method of a JavaScript class
    rf"\s+(?:async )?(?!(?:for|while|switch|catch|function)\b)({_NAME})\([^()]*\)(?:: .*)? \{{$",
)
# Anything else that gives a name a meaning of its own: `a = `, `a := `, `a: int`, `as a`.
_BINDING = rf"(?<![\w.])({_NAME}) *(?::|=(?!=))(?!:)|\b(?:as|for|let|var|const) +({_NAME})"

_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_HASH_PROSE = rf'''(?s:""".*?"""|\'\'\'.*?\'\'\')|#(?<![$\{{]#).*|{_STRING}'''
_SLASH_PROSE = rf"/\*(?s:.*?)(?:\*/|\Z)|//.*|`[^`]*`|{_STRING}"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile late: with every change already read, no pattern is needed."""
    return re.compile(pattern)


def language_of(path: str) -> str:
    """The languages that can use a file's names, as one word. "" if it is not source code."""
    _, dot, suffix = path.rpartition(".")
    return _LANGUAGES.get(suffix, "") if dot else ""


def names_in(language: str, text: str) -> set[str]:
    """Every name outside comments."""
    return set(_words(_code(language, text)))


def compare(language: str, old: str, new: str) -> tuple[set[str], set[str], set[str]]:
    """The definitions whose name is gone from a file, the names it binds anew, and its new uses."""
    before, after = _code(language, old), _code(language, new)
    old_lines, new_lines = Counter(before.split("\n")), Counter(after.split("\n"))
    dropped, added = _short(old_lines - new_lines), _short(new_lines - old_lines)
    removed = _defined(dropped)
    if removed:
        removed -= set(_words(after))
    bindings = _compiled(_BINDING).findall("\n".join(added))
    bound = _defined(added) | {first or second for first, second in bindings}
    used = Counter(_words("\n".join(added))) - Counter(_words("\n".join(dropped)))
    return removed, bound, set(used) - bound


def _short(lines: Counter[str]) -> list[str]:
    return [line.rstrip() for line in lines.elements() if len(line) <= _LINE_CHARS]


def _defined(lines: list[str]) -> set[str]:
    pattern = _compiled("|".join(_DEFINITIONS))
    return {found[found.lastindex or 0] for found in map(pattern.match, lines) if found}


def _words(code: str) -> list[str]:
    return _compiled(rf"\b{_NAME}").findall(code)


def _code(language: str, text: str) -> str:
    """A text without its comments and sentences."""
    prose = _HASH_PROSE if language in _HASH_COMMENTED else _SLASH_PROSE
    return _compiled(prose).sub(_code_within, text)


def _code_within(prose: re.Match[str]) -> str:
    """What may name code in a string: all of it if it is one word, or else what it interpolates."""
    text = prose[0]
    if text.startswith(("#", "/", '"""', "'''")):
        return ""
    return " ".join(_compiled(r"\{[^{}\n]*\}").findall(text)) if " " in text else text
