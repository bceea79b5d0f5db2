"""Which files a target covers, and when two targets overlap (spec P1-P7)."""

from __future__ import annotations

from refcoord.rules.limits import PATH_CHARS
from refcoord.rules.model import Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

FILE = "file"  # one name, taken to be a file
FOLDER = "folder"  # one name and everything beneath it
GLOB = "glob"  # `*` and `?` within a name, `**` across folders; nothing else is special
FEATURE = "feature"  # an id that is no path

EVERYTHING = Target(kind=GLOB, text="**")

# Stand-ins for wildcards, so that a `*` in a real name stays an ordinary character.
_ANY_RUN, _ANY_ONE, _ANY_DEPTH = "\0", "\1", "\0\0"
_KEY_CHARS = 128


def fold(text: str) -> str:
    """The spelling that all machines compare: no letter case, one Unicode form."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    text = text.encode(errors="replace").decode()  # a file's name need not be Unicode at all
    return normalize("NFC", normalize("NFD", text).casefold())


def file_target(path: str) -> Target:
    return Target(kind=FILE, text=path)


def guess_target(text: str) -> Target:
    """What a spelling means when no file of that name exists to say."""
    name = text.rstrip("/")
    if "*" in name or "?" in name:
        return Target(kind=GLOB, text=name + "/**" if name != text else name)
    return Target(kind=FILE if _has_extension(text) else FOLDER, text=name)


def covers(target: Target, path: str) -> bool:
    if target.kind == GLOB:
        return _meet(_segments(target), fold(path).split("/"), _ANY_DEPTH, _names_meet)
    return target.kind != FEATURE and _is_within(path, target.text)


def matches_any(patterns: Iterable[str], path: str) -> bool:
    return any(covers(guess_target(pattern), path) for pattern in patterns)


def overlap(one: Target, other: Target) -> bool:
    """Whether some file could be under both."""
    if FEATURE in (one.kind, other.kind):
        return same_target(one, other)
    if any(a.kind != GLOB and _is_within(b.text, a.text) for a, b in ((one, other), (other, one))):
        return True
    return GLOB in (one.kind, other.kind) and _meet(
        _segments(one), _segments(other), _ANY_DEPTH, _names_meet
    )


def same_target(one: Target, other: Target) -> bool:
    return (one.kind == FEATURE) == (other.kind == FEATURE) and fold(one.text) == fold(other.text)


def wildcard_match(pattern: str, text: str) -> bool:
    """Match text that is no path, such as an email address, against `*` and `?`."""
    return _names_meet(_with_wildcards(fold(pattern)), fold(text))


def index_key(target: Target) -> str:
    """The fixed start of a target. Two targets overlap only if one's key starts the other's."""
    text = fold(target.text)
    if target.kind == FEATURE:
        text = "/" + text
    elif target.kind == GLOB:
        text = text.replace("?", "*").partition("*")[0].rstrip("/")
    return text[:_KEY_CHARS]


def is_repository_path(text: str) -> bool:
    return "\0" not in text and all(part not in ("", ".", "..") for part in text.split("/"))


def is_storable(path: str) -> bool:
    """Whether a file's name can go into a record: Unicode text, and not too long."""
    return len(path) <= PATH_CHARS and path.encode(errors="replace").decode() == path


def _is_within(path: str, folder: str) -> bool:
    return (fold(path) + "/").startswith(fold(folder) + "/")


def _has_extension(text: str) -> bool:
    stem, _, extension = text.rpartition("/")[2].rpartition(".")
    return bool(stem) and extension.isalnum() and not extension.isdigit()


def _with_wildcards(pattern: str) -> str:
    return pattern.replace("*", _ANY_RUN).replace("?", _ANY_ONE)


def _segments(target: Target) -> list[str]:
    if target.kind == GLOB:
        text, files_only = _with_wildcards(target.text), _has_extension(target.text)
    else:
        text, files_only = target.text, target.kind == FILE
    segments = fold(text).split("/")
    return segments if files_only else [*segments, _ANY_DEPTH]


def _names_meet(one: str, other: str) -> bool:
    return one == other or _meet(one, other, _ANY_RUN, lambda a, b: a == b or _ANY_ONE in (a, b))


def _meet(
    one: Sequence[str], other: Sequence[str], star: str, agree: Callable[[str, str], bool]
) -> bool:
    """Whether two patterns share a match, where `star` stands for any run of items.

    Walks both at once and visits each pair of positions at most once, so no pattern is slow.
    """
    end = (len(one), len(other))
    todo, visited = [(0, 0)], set()
    while todo:
        i, j = position = todo.pop()
        if position == end:
            return True
        if position in visited or i > end[0] or j > end[1]:
            continue
        visited.add(position)
        a = one[i] if i < end[0] else None
        b = other[j] if j < end[1] else None
        if star in (a, b):
            todo += [(i + 1, j), (i, j + 1)]
        elif a is not None and b is not None and agree(a, b):
            todo.append((i + 1, j + 1))
    return False
