"""What an editing tool says that it does to a file, and the content that this will give."""

from __future__ import annotations

from refcoord.core.model import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.lines.diff import Hunk


class Replacement(Struct):
    old: str
    new: str
    everywhere: bool = False
    # In a patch, which occurrence is meant: the first after this line, or the one at the end.
    anchor: str = ""
    at_end: bool = False


class Intent(Struct):
    """Either the whole `content`, or `replacements` in the order of the file, or a deletion."""

    content: str | None = None
    replacements: tuple[Replacement, ...] = ()
    deletes: bool = False
    # Whether the replacements are a patch's, which match whole lines.
    by_line: bool = False
    # The text that the tool found, if the client tells afterwards.
    original: str | None = None


class Outcome(Struct):
    # None if the file will be gone.
    data: bytes | None
    # The lines that the tool quoted and what they become. None if it replaces the whole file.
    hunks: list[Hunk] | None = None


def foresee(intent: Intent, before: bytes) -> Outcome | None:
    """Work out what the tool makes of this content. None if its text is not there."""
    if intent.deletes:
        return Outcome(data=None)
    if intent.content is not None:
        return Outcome(data=intent.content.encode(errors="replace"))
    if intent.by_line:
        from refcoord.lines.patching import patch_lines

        patched = patch_lines(intent.replacements, before)
        return Outcome(data=patched[0], hunks=patched[1]) if patched else None
    parts: list[bytes] = []
    hunks: list[Hunk] = []
    done = line = new_line = 0
    for replacement in intent.replacements:
        old, new = (as_stored(text, before) for text in (replacement.old, replacement.new))
        at = before.find(old, done)
        if at < 0 or (before and not old):
            return None
        while at >= 0:
            skipped = before.count(b"\n", done, at)
            first, new_first = line + skipped, new_line + skipped
            line, new_line = first + old.count(b"\n"), new_first + new.count(b"\n")
            if hunks and hunks[-1][1] > first:  # both are on one line
                first, _, new_first, _ = hunks.pop()
            hunks.append((first, line + 1, new_first, new_line + 1))
            parts += [before[done:at], new]
            done = at + len(old)
            at = before.find(old, done) if replacement.everywhere and old else -1
    return Outcome(data=b"".join([*parts, before[done:]]), hunks=hunks)


def as_stored(text: str, content: bytes) -> bytes:
    """Spell a tool's text as the file does. Clients edit CRLF as if it were plain line breaks."""
    is_crlf = b"\r\n" in content and "\r\n" not in text
    return (text.replace("\n", "\r\n") if is_crlf else text).encode(errors="replace")
