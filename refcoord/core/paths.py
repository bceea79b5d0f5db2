"""Which files a target covers (spec P1-P7)."""

from __future__ import annotations

from refcoord.core.limits import PATH_CHARS
from refcoord.core.model import Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

FILE = "file"  # one name, taken to be a file
FOLDER = "folder"  # one name and everything beneath it
GLOB = "glob"  # `*` and `?` within a name, `**` across folders; nothing else is special
FEATURE = "feature"  # an id that is no path

EVERYTHING = Target(kind=GLOB, text="**")

# After a key, it bounds all keys that start with that one.
LAST_CHARACTER = "\U0010ffff"

# Stand-ins for wildcards, so that a `*` in a real name stays an ordinary character.
_ANY_RUN, _ANY_ONE, _ANY_DEPTH = "\0", "\1", "\0\0"
_KEY_CHARS = 128


def normalize(text: str) -> str:
    """The spelling that all machines compare: no letter case, one Unicode form."""
    if text.isascii():
        return text.lower()
    import unicodedata

    text = text.encode(errors="replace").decode()  # a file's name need not be Unicode at all
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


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
        return segments_meet(segments_of(target), normalize(path).split("/"))
    return target.kind != FEATURE and _is_within(path, target.text)


def matches_any(patterns: Iterable[str], path: str) -> bool:
    return any(covers(guess_target(pattern), path) for pattern in patterns)


def same_target(one: Target, other: Target) -> bool:
    are_alike = (one.kind == FEATURE) == (other.kind == FEATURE)
    return are_alike and normalize(one.text) == normalize(other.text)


def wildcard_match(pattern: str, text: str) -> bool:
    """Match text that is no path, such as an email address, against `*` and `?`."""
    return _names_meet(_with_wildcards(normalize(pattern)), normalize(text))


def index_key(target: Target) -> str:
    """The fixed start of a target. Two targets overlap only if one's key starts the other's."""
    text = normalize(target.text)
    if target.kind == FEATURE:
        text = "/" + text
    elif target.kind == GLOB:
        text = text.replace("?", "*").partition("*")[0].rstrip("/")
    return text[:_KEY_CHARS]


def fixed_run(target: Target) -> str:
    """The longest text that every path under a glob holds, after the start that `index_key` has."""
    if target.kind != GLOB:
        return ""
    _, *runs = normalize(target.text).replace("?", "*").split("*")
    # Beside `**`, which may be no name at all, a slash need not be there.
    return max((run.strip("/") for run in runs), key=len, default="")


def sole_path(target: Target) -> str | None:
    """The normalized path of a target that is one plain file, or else None.

    A glob with a shorter key overlaps the file only by matching that path.
    """
    is_plain = target.kind == FILE and "*" not in target.text and "?" not in target.text
    return normalize(target.text) if is_plain else None


def is_repository_path(text: str) -> bool:
    return "\0" not in text and all(part not in ("", ".", "..") for part in text.split("/"))


def is_storable(path: str) -> bool:
    """Whether a file's name can go into a record: Unicode text, and not too long."""
    return len(path) <= PATH_CHARS and path.encode(errors="replace").decode() == path


def _is_within(path: str, folder: str) -> bool:
    return (normalize(path) + "/").startswith(normalize(folder) + "/")


def _has_extension(text: str) -> bool:
    stem, _, extension = text.rpartition("/")[2].rpartition(".")
    return bool(stem) and extension.isalnum() and not extension.isdigit()


def _with_wildcards(pattern: str) -> str:
    return pattern.replace("*", _ANY_RUN).replace("?", _ANY_ONE)


def segments_of(target: Target) -> list[str]:
    if target.kind == GLOB:
        text = _with_wildcards(target.text)
        files_only = _has_extension(target.text)
    else:
        text = target.text
        files_only = target.kind == FILE
    segments = normalize(text).split("/")
    return segments if files_only else [*segments, _ANY_DEPTH]


def segments_meet(one: list[str], other: list[str]) -> bool:
    """Whether some path matches both lists of names, which may hold wildcards."""
    return _meet(one, other, _ANY_DEPTH, _names_meet)


def _names_meet(one: str, other: str) -> bool:
    return one == other or _meet(one, other, _ANY_RUN, _characters_meet)


def _characters_meet(one: str, other: str) -> bool:
    return one == other or _ANY_ONE in (one, other)


def _meet(
    one: Sequence[str], other: Sequence[str], star: str, agree: Callable[[str, str], bool]
) -> bool:
    """Whether two patterns share a match, where `star` stands for any run of items.

    Takes at most the product of their lengths, so no pattern is slow.
    """
    if star not in one:
        one, other = other, one
    if star not in one:
        return len(one) == len(other) and all(map(agree, one, other))
    if star in other:
        # Whatever either has between its stars fits into a star of the other.
        head = min(one.index(star), other.index(star))
        tail = min(one[::-1].index(star), other[::-1].index(star))
        return all(map(agree, one[:head], other)) and all(map(agree, one[::-1][:tail], other[::-1]))
    # On a mismatch, the last star that was passed takes one more item.
    i = j = taken_to = 0
    after_star = None
    while j < len(other):
        if i < len(one) and one[i] == star:
            i = after_star = i + 1
            taken_to = j
        elif i < len(one) and agree(one[i], other[j]):
            i, j = i + 1, j + 1
        elif after_star is None:
            return False
        else:
            taken_to += 1
            i, j = after_star, taken_to
    return all(item == star for item in one[i:])
