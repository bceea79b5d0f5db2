"""Turning an attempted edit of a Markdown file into the fragment that has the same effect."""

from contextlib import suppress

from refcoord.inbox.fragments import FragmentError, apply_instructions, parse_fragment
from refcoord.inbox.markdown import ROW, TABLE, Document
from refcoord.lines.diff import Hunk, hunks


def fragment_for(old: str, new: str) -> str | None:
    """The fragment that turns `old` into `new`, or None if a trial of it does not."""
    document, wanted = Document(old), Document(new)
    instructions = []
    for hunk in hunks(document.lines, wanted.lines):
        instructions += _instructions(document, hunk, wanted.lines[hunk[2] : hunk[3]])
    fragment = "\n".join(instructions)
    with suppress(FragmentError):
        result = apply_instructions(document, parse_fragment(fragment))
        if list(filter(None, result.lines)) == list(filter(None, wanted.lines)):
            return fragment
    return None


def _instructions(document: Document, hunk: Hunk, added: list[str]) -> list[str]:
    start, end, _, _ = hunk
    removed = [line for line in document.lines[start:end] if line]
    if len(removed) == len(added):
        return [
            line
            for old, new in zip(removed, added, strict=True)
            for line in (f"@@ replace: {old}", new)
        ]
    if removed:
        return [
            f"@@ replace: {removed[0]}",
            *added,
            *(f"@@ replace: {line}" for line in removed[1:]),
        ]
    if not any(added):
        return []
    last = start - 1
    while last >= 0 and not document.lines[last]:
        last -= 1
    # Appending is best: many fragments can append at one place, but only one can replace a line.
    for heading in reversed([line for line in document.headings() if line < start]):
        anchor = f"{'#' * int(chr(document.roles[heading]))} {document.titles[heading]}"
        section_end = document.section_end(heading)
        table = document.roles.rfind(TABLE, heading, section_end)
        if table >= 0 and document.table_end(table) == start and all(added):
            return [f"@@ row: {anchor}", *added]
        if start <= section_end and not any(document.lines[start:section_end]):
            return [f"@@ section: {anchor}", *added]
    if last < 0 or (document.roles[last] != ROW and document.lines.count(document.lines[last]) > 1):
        following = next(filter(None, document.lines[start:]), "")
        return [f"@@ replace: {following}", *added, following]
    return [f"@@ replace: {document.lines[last]}", *document.lines[last:start], *added]
