"""Reading an append-only Markdown log of `CLAIM:` and `RELEASE:` lines."""

import re

from refcoord.core.paths import normalize

_ENTRY = re.compile(r"(?<![^\W_])(CLAIM|RELEASE)[*_]{0,2}\s?:[*_]{0,2}(?![*_])", re.IGNORECASE)
_KEYWORD = re.compile(r"(?<![\w/.-])(CLAIM|RELEASE)(E?D|S)?(?![\w/-]|\.\w)", re.IGNORECASE)
_REMARK = re.compile(r"\s(?:[—–|#(]|--?\s)")  # noqa: RUF001
_PATH_LIKE = re.compile(r"[/\\*]|^[^@]*\.[^\W\d]\w*$")
_PUNCTUATION = "`\"':,;()|"
_LINE_CHARS = 4000

Line = tuple[int, str]


def read_log(text: str) -> tuple[list[Line], list[Line]]:
    """The lines with a claim that no later line releases, and those that cannot be read."""
    lines = [line.strip()[:_LINE_CHARS] for line in text.split("\n")]
    unreadable = []
    claimed_on: dict[str, list[int]] = {}
    for number, line in enumerate(lines, start=1):
        entry = _ENTRY.search(line)
        if entry and (paths := _paths(line[entry.end() :])):
            for path in paths:
                if entry[1].upper() == "CLAIM":
                    claimed_on.setdefault(path, []).append(number)
                else:
                    claimed_on.pop(path, None)
        elif entry or _may_be_an_entry(line):
            unreadable.append((number, line))
    active = sorted({number for numbers in claimed_on.values() for number in numbers})
    return [(number, lines[number - 1]) for number in active], unreadable


def _may_be_an_entry(line: str) -> bool:
    """Whether a line that cannot be read may be meant as a claim or a release.

    It has a keyword in capitals, or one beside a path, or it is not text at all.
    """
    keyword = _KEYWORD.search(line)
    return "\0" in line or bool(keyword and (keyword[0].isupper() or _evident_paths(line)))


def _paths(text: str) -> list[str]:
    """The names before any remark. After a word such as `ada`, they may come in a later field."""
    head, *later = _REMARK.split(" " + text)
    if not _evident_paths(head) and (paths := next(filter(None, map(_evident_paths, later)), [])):
        # The word may also be a file, and the rest a remark. So only the same pair releases it.
        return [f"{normalize(head.strip())} {_spelling(path)}".strip() for path in paths]
    items = [] if head.count("`") > 1 else [item.split() for item in re.split("[,;]", head)]
    return [*map(_spelling, _evident_paths(head) + [w[0] for w in items if len(w) == 1])]


def _evident_paths(text: str) -> list[str]:
    """Those in backticks, or else the words that look like paths."""
    words = (word.rstrip(".").strip(_PUNCTUATION) for word in re.split(r"[\s,;]", text))
    return re.findall(r"`([^`]+)`", text) or [word for word in words if _PATH_LIKE.search(word)]


def _spelling(name: str) -> str:
    return normalize(
        name.rstrip(".").strip(_PUNCTUATION).replace("\\", "/").removeprefix("./").rstrip("/")
    )
