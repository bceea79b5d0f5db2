"""Files as lists of lines in git's own form, after line-ending conversion and clean filters."""

from __future__ import annotations

import os
import stat

from refcoord.core import limits
from refcoord.core.model import Struct
from refcoord.core.text import is_opaque
from refcoord.git.run import Git
from refcoord.git.snapshots import EXECUTABLE_MODE, FILE_MODE, LINK_MODE, Snapshot
from refcoord.git.status import batches
from refcoord.system.files import read_bytes, remove, write_atomically

# What is not text is one line, which begins with one of these.
_BINARY, _LINK, _LARGE = "\0b", "\0l", "\0s"
_RECENT_HEADS = "--max-count=8"


class Entry(Struct):
    """A file in a commit or in the index."""

    mode: str
    blob: str


def to_lines(snapshot: Snapshot) -> list[str]:
    """Split a snapshot into lines.

    No lines at all stand for no file; an empty file has one empty line.
    """
    if not snapshot.mode:
        return []
    text = snapshot.data.decode(errors="surrogateescape")
    if snapshot.is_large or snapshot.mode == LINK_MODE:
        return [(_LARGE if snapshot.is_large else _LINK) + text]
    return [_BINARY + text] if "\0" in text else text.split("\n")


def to_bytes(lines: list[str]) -> bytes:
    text = "\n".join(lines)
    if is_opaque(lines):
        text = text[len(_BINARY) :]
    return text.encode(errors="surrogateescape")


def is_large(lines: list[str]) -> bool:
    return bool(lines) and lines[0].startswith(_LARGE)


def is_link(lines: list[str]) -> bool:
    return bool(lines) and lines[0].startswith(_LINK)


def tree_entries(git: Git, commit: str, paths: list[str]) -> dict[str, Entry]:
    """The entries of these files in a commit. A commit that is yet to be made has none."""
    entries = {}
    for batch in batches(paths):
        listing = git.raw("ls-tree", "-z", "--full-tree", commit, "--", *batch, ok=(0, 128))
        for record in os.fsdecode(listing).split("\0")[:-1]:
            facts, _, path = record.partition("\t")
            mode, kind, blob = facts.split()
            if kind != "tree":
                entries[path] = Entry(mode=mode, blob=blob)
    return entries


def recent_entries(git: Git, path: str) -> list[Entry]:
    """This file in the last few commits that HEAD has been at."""
    visited = (git.maybe("rev-list", "--walk-reflogs", _RECENT_HEADS, "HEAD", "--") or "").split()
    if "\n" in path or not visited:
        return []
    names = os.fsencode("".join(f"{commit}:{path}\n" for commit in dict.fromkeys(visited)))
    found = (
        line.split() for line in git.text("cat-file", "--batch-check", stdin=names).split("\n")
    )
    return [Entry(mode=FILE_MODE, blob=facts[0]) for facts in found if facts[1:2] == ["blob"]]


def index_entries(git: Git, paths: list[str]) -> dict[str, Entry]:
    entries = {}
    for batch in batches(paths):
        for record in git.fields("ls-files", "-z", "--stage", "--", *batch):
            facts, _, path = record.partition("\t")
            entries[path] = Entry(mode=facts.split()[0], blob=facts.split()[1])
    return entries


def read_entries(git: Git, entries: dict[str, Entry]) -> dict[str, list[str]]:
    """Each entry's lines, in two calls however many there are."""
    if not entries:
        return {}
    blobs = "".join(f"{entry.blob}\n" for entry in entries.values()).encode()
    # A missing object, such as a submodule's commit, is listed without a size.
    listed = (
        line.split() for line in git.text("cat-file", "--batch-check", stdin=blobs).split("\n")
    )
    sizes = {
        f[0]: int(f[2]) for f in listed if f[1] == "blob" and int(f[2]) <= limits.JOURNAL_FILE_BYTES
    }
    stream = git.raw("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in sizes).encode())
    data = {}
    position = 0
    for blob, size in sizes.items():
        position = stream.index(b"\n", position) + 1
        data[blob] = stream[position : position + size]
        position += size + 1
    return {
        path: to_lines(
            Snapshot(
                mode=e.mode, data=data.get(e.blob, e.blob.encode()), is_large=e.blob not in data
            )
        )
        for path, e in entries.items()
    }


class Converter:
    """Converts some files between their working form and git's."""

    def __init__(self, git: Git, paths: list[str], scratch: str) -> None:
        self._git = git
        self._scratch = scratch
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        attributes = ("filter", "ident", "working-tree-encoding")
        found = git.fields("check-attr", "-z", "--stdin", *attributes, stdin=names) if paths else []
        states = zip(found[::3], found[2::3], strict=True)
        self._filtered = {path for path, state in states if state not in ("unspecified", "unset")}

    def is_filtered(self, path: str) -> bool:
        return path in self._filtered

    def clean(self, path: str, snapshot: Snapshot, base: list[str]) -> list[str]:
        # Git leaves the line endings of a file alone once it is committed with CRLF.
        may_convert = b"\r\n" in snapshot.data and not any(line.endswith("\r") for line in base)
        is_regular = snapshot.mode in (FILE_MODE, EXECUTABLE_MODE) and not snapshot.is_large
        if not (is_regular and (may_convert or path in self._filtered)):
            return to_lines(snapshot)
        data = self._through_git(snapshot.data, ("--path", path), ("blob",))
        return to_lines(Snapshot(mode=snapshot.mode, data=data))

    def smudge(self, path: str, lines: list[str]) -> bytes:
        return self._through_git(
            to_bytes(lines), ("--no-filters",), ("--filters", f"--path={path}")
        )

    def is_faithful(self, path: str, lines: list[str], file: str) -> bool:
        """Whether writing the file back from its lines would lose nothing, as a filter may."""
        return (
            path not in self._filtered or not lines or self.smudge(path, lines) == read_bytes(file)
        )

    def write(self, path: str, lines: list[str], mode: str, root: str) -> None:
        """Write lines to a working file. With no lines, remove it."""
        file = os.path.join(root, path)
        if not lines or is_link(lines):
            remove(file)
        if is_link(lines):
            os.makedirs(os.path.dirname(file), exist_ok=True)
            os.symlink(os.fsdecode(to_bytes(lines)), file)
        elif lines:
            permissions = os.stat(file).st_mode & 0o666 if os.path.isfile(file) else 0o666
            runnable = (permissions & 0o444) >> 2 if mode == EXECUTABLE_MODE else 0
            write_atomically(file, self.smudge(path, lines), permissions | runnable)

    def _through_git(self, data: bytes, way_in: tuple[str, ...], way_out: tuple[str, ...]) -> bytes:
        """Convert data with git's filters.

        Git converts only on the way into or out of a store, so lend it one of our own.
        """
        os.makedirs(self._scratch, exist_ok=True)
        git = self._git.using(GIT_OBJECT_DIRECTORY=self._scratch)
        blob = git.text(
            "-c", "core.safecrlf=false", "hash-object", "-w", "--stdin", *way_in, stdin=data
        )
        try:
            return git.raw("cat-file", *way_out, blob)
        finally:
            stored = os.path.join(self._scratch, blob[:2], blob[2:])
            os.chmod(stored, stat.S_IWRITE)  # Windows will not delete a read-only file
            os.unlink(stored)
            os.removedirs(os.path.dirname(stored))


class RecentCommits:
    """What HEAD holds of some files, and what local branches and the stash have lately gained."""

    def __init__(self, git: Git, paths: list[str], since: float) -> None:
        self._git = git
        self._head = tree_entries(git, "HEAD", paths)
        self._blobs = {entry.blob for entry in self._head.values()}
        self._changed_at: dict[str, int] = {}
        log = git.raw(
            *("log", "-z", "--raw", "--no-abbrev", "--no-renames", "--root", "--format=%ct"),
            *("--no-show-signature", "--diff-merges=first-parent", f"--max-age={int(since)}"),
            *("--ignore-missing", "--branches", "HEAD", "refs/stash", "--"),
            ok=(0, 128),
        )
        fields = iter(os.fsdecode(log).split("\0"))
        at = 0
        for field in map(str.strip, fields):
            if field.startswith(":"):
                self._blobs.update(field.split()[2:4])
                path = next(fields)
                self._changed_at[path] = max(at, self.last_change(path))
            elif field:
                at = int(field)

    def last_change(self, path: str) -> int:
        return self._changed_at.get(path, 0)

    def hold(self, path: str, data: bytes, converter: Converter) -> bool:
        """Whether git could write this working file again."""
        import hashlib

        if converter.is_filtered(path) and path in self._head:
            blob = self._head[path].blob
            if data == self._git.raw("cat-file", "--filters", f"--path={path}", blob, ok=(0, 128)):
                return True
        algorithm = "sha256" if len(next(iter(self._blobs), "")) == 64 else "sha1"
        return any(
            hashlib.new(algorithm, b"blob %d\0%b" % (len(form), form)).hexdigest() in self._blobs
            for form in {data, data.replace(b"\r\n", b"\n")}
        )
