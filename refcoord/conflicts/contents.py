"""The contents that sides are made of, and their comparison in as few calls to git as can be."""

from __future__ import annotations

import os
from zlib import crc32

from refcoord.clone.clone import Clone
from refcoord.conflicts.ranges import ADDED, CHANGED, REMOVED, Side
from refcoord.core import limits
from refcoord.core.work import WHOLE_FILE, Hunk
from refcoord.git.blobs import tree_entries
from refcoord.git.graph import SUBMODULE, content_name
from refcoord.git.hunks import hunks_between, read_blobs
from refcoord.lines.versions import content_id, read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# The names of an old content and a new one. "" stands for no file.
Pair = tuple[str, str]

# Starts the name of a content that is in no commit.
_WORKING = "working:"
_PAIRS_PER_CALL = 200
# Git takes a file for binary if it finds a NUL this near the start.
_SNIFFED_BYTES = 8000


class Contents:
    def __init__(self, clone: Clone, now: float) -> None:
        self._clone = clone
        self._now = now
        # None for what is too large to compare by line.
        self._working: dict[str, bytes | None] = {}
        self._committed: dict[tuple[str, str], str] = {}

    def of_data(self, data: bytes | None) -> str:
        """Name a content that a file has or is about to get."""
        if data is None:
            return ""
        name = _WORKING + content_id(data)
        self._working[name] = data if len(data) <= limits.JOURNAL_FILE_BYTES else None
        return name

    def of_file(self, file: str) -> str:
        version, data = read_file(file, limits.JOURNAL_FILE_BYTES)
        if data is None and version.mode:
            self._working[_WORKING + version.id] = None
            return _WORKING + version.id
        return self.of_data(data)

    def in_commit(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        """Name each file's content in a commit."""
        wanted = list(paths)
        unknown = [path for path in wanted if (commit, path) not in self._committed]
        entries = tree_entries(self._clone.git, commit, unknown)
        for path in unknown:
            entry = entries.get(path)
            self._committed[commit, path] = content_name(entry.mode, entry.blob) if entry else ""
        return {path: self._committed[commit, path] for path in wanted}

    def read(self, names: Iterable[str]) -> dict[str, bytes | None]:
        """The contents that can be had. Those that git does not merge by line are None."""
        return {name: _as_text(data) for name, data in self._read_bytes(names).items()}

    def _read_bytes(self, names: Iterable[str]) -> dict[str, bytes | None]:
        found: dict[str, bytes | None] = {"": b""}
        blobs = set()
        for name in filter(None, names):
            if name.startswith((_WORKING, SUBMODULE)):
                found[name] = self._working.get(name)
            else:
                blobs.add(name)
        if blobs:
            found |= read_blobs(self._clone.git, blobs)
        return found

    def sides(self, pairs: Iterable[Pair]) -> dict[Pair, Side]:
        """Compare each pair. One whose content this clone lacks is left out."""
        known = {}
        unknown = []
        for pair in dict.fromkeys(pairs):
            old, new = pair
            hunks = [] if old == new or not new else self._clone.branches.hunks(old, new)
            if hunks is None:
                unknown.append(pair)
            else:
                known[pair] = hunks
        for start in range(0, len(unknown), _PAIRS_PER_CALL):
            found = self._compare(unknown[start : start + _PAIRS_PER_CALL])
            self._clone.branches.keep_hunks(found, self._now)
            known |= found
        return {pair: Side(action=_action(*pair), hunks=hunks) for pair, hunks in known.items()}

    def _compare(self, pairs: list[Pair]) -> dict[Pair, list[Hunk]]:
        data = self._read_bytes(name for pair in pairs for name in pair)
        found = {}
        texts = {}
        for old, new in pairs:
            if old not in data or new not in data:
                continue
            before, after = _as_text(data[old]), _as_text(data[new])
            if before is None or after is None:
                digest = crc32(data[new] or new.encode())  # the same, committed or not
                found[old, new] = [Hunk(start=0, end=WHOLE_FILE, new_end=WHOLE_FILE, digest=digest)]
            elif new.startswith(_WORKING) and b"\r\n" not in before:
                texts[old, new] = (before, after.replace(b"\r\n", b"\n"))  # as git will store it
            else:
                texts[old, new] = (before, after)
        if texts:
            found |= zip(texts, hunks_between([*texts.values()], self._scratch()), strict=True)
        return found

    def _scratch(self) -> str:
        if self._clone.is_writable:
            return self._clone.tree.state_path(f"comparison.{os.getpid()}.tmp")
        from tempfile import mkdtemp

        return mkdtemp(prefix="refcoord-")


def _as_text(data: bytes | None) -> bytes | None:
    return None if data is None or b"\0" in data[:_SNIFFED_BYTES] else data


def _action(old: str, new: str) -> str:
    if bool(old) == bool(new):
        return CHANGED
    return ADDED if new else REMOVED
