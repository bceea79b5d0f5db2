"""Git's own comparison of contents, so that hunks lie where its merge will find them."""

from __future__ import annotations

import os
from zlib import crc32

from refcoord.core import limits
from refcoord.core.work import Hunk
from refcoord.git.history import AS_FAR_AS_KNOWN
from refcoord.git.run import Git
from refcoord.system.files import remove_tree

# As a merge compares. With no context at all, git takes a shortcut that moves some hunks.
_DIFF = (
    *("-c", "core.autocrlf=false", "-c", f"core.attributesFile={os.devnull}", "diff", "--no-index"),
    *("--histogram", "--no-indent-heuristic", "--unified=1", "--text", "--no-renames"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative"),
)
_SIDES = ("old", "new")


def hunks_between(pairs: list[tuple[bytes, bytes]], scratch: str) -> list[list[Hunk]]:
    """Compare each pair of texts, in one call. The folder `scratch` is made and removed."""
    try:
        for position, side in enumerate(_SIDES):
            os.makedirs(os.path.join(scratch, side), 0o700, exist_ok=True)
            for number, pair in enumerate(pairs):
                with open(os.path.join(scratch, side, str(number)), "wb") as file:
                    file.write(pair[position])
        patch = Git(scratch).raw(*_DIFF, *_SIDES, ok=(0, 1))
    finally:
        remove_tree(scratch)
    found: list[list[Hunk]] = [[] for _ in pairs]
    for section in (b"\n" + patch).split(b"\ndiff --git ")[1:]:
        header, *blocks = section.split(b"\n@@ ")
        number = int(header.partition(b"\n")[0].rpartition(b"/")[2])
        found[number] = [hunk for block in blocks for hunk in _hunks_in(block)]
    return found


def read_blobs(git: Git, blobs: set[str]) -> dict[str, bytes | None]:
    """The blobs that this clone has. One that is too large to compare by line is None."""
    sizes = {}
    listing = git.raw("cat-file", "--batch-check", stdin=_lines(blobs), ok=AS_FAR_AS_KNOWN)
    if listing.count(b"\n") < len(blobs):  # it stopped at one that a partial clone lacks
        listing = git.raw("cat-file", "--batch-check", stdin=_lines(present_contents(git, blobs)))
    for blob, *facts in map(str.split, listing.decode().splitlines()):
        if facts[0] == "blob":
            sizes[blob] = int(facts[1])
    small = [blob for blob, size in sizes.items() if size <= limits.JOURNAL_FILE_BYTES]
    stream = git.raw("cat-file", "--batch", stdin=_lines(small)) if small else b""
    contents: dict[str, bytes | None] = dict.fromkeys(sizes)
    position = 0
    for blob in small:
        position = stream.index(b"\n", position) + 1
        contents[blob] = stream[position : position + sizes[blob]]
        position += sizes[blob] + 1
    return contents


def present_contents(git: Git, objects: set[str] | list[str]) -> set[str]:
    """Those of these blobs and trees that this clone has."""
    options = ("--objects", "--no-object-names", "--missing=allow-any", "--filter=tree:0")
    listing = git.text("rev-list", "--ignore-missing", *options, "--stdin", stdin=_lines(objects))
    return set(listing.split())


def _lines(names: set[str] | list[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()


def _hunks_in(block: bytes) -> list[Hunk]:
    """Read one `@@` block, in which each run of changed lines is a hunk."""
    header, *lines = block.split(b"\n")
    old, new = (_first_line(extent) for extent in header.split(b" ")[:2])
    found: list[Hunk] = []
    hunk = None
    for line in lines:
        mark = line[:1]
        if mark == b"\\":  # the line before has no line break
            if hunk and hunk.new_end > hunk.new_start:
                hunk.digest = crc32(mark, hunk.digest or 0)
            continue
        if mark not in (b"-", b"+"):
            hunk = None
        elif hunk is None:
            hunk = Hunk(start=old, end=old, new_start=new, new_end=new, digest=0)
            found.append(hunk)
        old += mark != b"+"
        new += mark != b"-"
        if hunk:
            hunk.end, hunk.new_end = old, new
        if hunk and mark == b"+":
            hunk.digest = crc32(line + b"\n", hunk.digest or 0)
    return found


def _first_line(extent: bytes) -> int:
    """Turn `-12,3` into a position from 0. An empty extent names the line before it."""
    number, _, length = extent[1:].partition(b",")
    return int(number) if length == b"0" else int(number) - 1
