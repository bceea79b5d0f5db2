"""Reading an append-only Markdown log of `CLAIM:` and `RELEASE:` lines."""

import re

from refcoord.rules.paths import fold

_ENTRY = re.compile(r"\b(CLAIM|RELEASE)[*_]{0,2}\s?:[*_]{0,2}(?=[\s`]|\w|$)", re.IGNORECASE)
_ATTEMPT = re.compile(r"\b(CLAIM|RELEASE)(?:E?D|S)?\b")
_REMARK = re.compile(r"\s(?:[—–|#(]|--?\s)")  # noqa: RUF001
_LINE_CHARS = 4000


def read_log(text: str) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    """The lines with a claim that no later line releases, and those that cannot be read."""
    lines, unreadable = text.splitlines(), []
    claimed_on: dict[str, list[int]] = {}
    for number, line in enumerate(lines, start=1):
        entry = _ENTRY.search(line[:_LINE_CHARS])
        paths = _paths(line[entry.end() : _LINE_CHARS]) if entry else []
        if entry and paths:
            for path in paths:
                if entry[1].upper() == "CLAIM":
                    claimed_on.setdefault(path, []).append(number)
                else:
                    claimed_on.pop(path, None)
        elif entry or _ATTEMPT.search(line):
            unreadable.append((number, line.strip()))
    active = sorted({number for numbers in claimed_on.values() for number in numbers})
    return [(number, lines[number - 1].strip()) for number in active], unreadable


def _paths(text: str) -> list[str]:
    """Those in backticks, or else the names before any remark."""
    listed = _REMARK.split(" " + text, maxsplit=1)[0]
    names = re.findall(r"`([^`]+)`", listed)
    for item in () if names else re.split("[,;]", listed):
        words = item.split()
        names += words if len(words) == 1 else [w for w in words if re.search(r"[/\\*]|\.\w", w)]
    return [fold(name.replace("\\", "/").removeprefix("./").rstrip("/.")) for name in names]
