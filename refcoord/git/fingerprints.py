"""Recognising released work or a fold in another branch, also after a squash or rebase (spec W3).

A file's marks are the id of its new content, a hash of the lines that the whole branch changed,
and a hash of those that its last commit changed. Any one of them identifies the work.
"""

import os
import re
from hashlib import sha256

from refcoord.git.history import AS_FAR_AS_KNOWN, names_in
from refcoord.git.run import Git
from refcoord.git.status import batches

_MARK_CHARS = 16
_RECENT = "--max-count=200"
_PLAIN_DIFF = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative")
_PLAIN_LOG = ("log", "--format=", "--no-show-signature", "--no-follow", "--root")
_RAW_ENTRY = re.compile(rb":\d+ \d+ (\w+) (\w+) \w+\0([^\0]*)\0")
_BLOBS = re.compile(rb"^index (\w+)\.\.(\w+)", re.MULTILINE)
_CHANGED_LINE = re.compile(rb"^[-+].*", re.MULTILINE)


def changed_by_author(git: Git, commit: str, email: str, since: int) -> set[str]:
    author = ("--fixed-strings", f"--author=<{email}>", f"--since=@{since} +0000")
    return names_in(git, *_PLAIN_LOG, *_PLAIN_DIFF, *author, commit)


def fingerprints_of(git: Git, base: str | None, commit: str, paths: list[str]) -> dict[str, str]:
    """The marks of each file's work up to `commit`."""
    marks: dict[str, list[str]] = {}
    for batch in batches(paths):
        whole = _changes(git, ("diff-tree", "-r", base, commit), batch) if base else []
        recent = (*_PLAIN_LOG, _RECENT, "--since=30.days", commit)
        latest = dict(reversed(_changes(git, recent, batch)))
        for path, found in (*whole, *latest.items()):
            marks.setdefault(path, []).extend(found)
    return {path: " ".join(dict.fromkeys(found)) for path, found in marks.items()}


def has_work(git: Git, tip: str, path: str, commit: str, marks: str) -> bool:
    """Whether the history of `tip` holds a file's work, in its own commit or in another."""
    if commit and git.succeeds("merge-base", "--is-ancestor", commit, tip):
        return True
    return bool(found_in(git, tip, path, marks))


def found_in(git: Git, tip: str, path: str, marks: str) -> list[str]:
    """Those of a file's marks that the history of `tip` holds."""
    if not (marks and git.resolve(tip)):
        return []
    history = _changes(git, (*_PLAIN_LOG, _RECENT, tip), [path])
    return [mark for mark in marks.split() if any(mark in found for _, found in history)]


def _changes(git: Git, command: tuple[str, ...], paths: list[str]) -> list[tuple[str, list[str]]]:
    """Each change that a diff or log shows, in order, as its file and marks."""
    command = (*command, *_PLAIN_DIFF)
    raw = git.raw(*command, "--raw", "-z", "--no-abbrev", "--", *paths, ok=AS_FAR_AS_KNOWN)
    patch_options = ("--patch", "--unified=0", "--full-index", "--diff-algorithm=myers")
    patch = git.raw(*command, *patch_options, "--", *paths, ok=AS_FAR_AS_KNOWN)
    line_hashes = {}
    for section in patch.split(b"\ndiff --git "):
        header, _, hunks = section.partition(b"\n@@")
        if hunks and (blobs := _BLOBS.search(header)):
            lines = b"\n".join(_CHANGED_LINE.findall(hunks))
            line_hashes[blobs.groups()] = sha256(lines).hexdigest()
    changes = []
    for old, new, path in _RAW_ENTRY.findall(raw):
        found = [new.decode() if new.strip(b"0") else "", line_hashes.get((old, new), "")]
        changes.append((os.fsdecode(path), [mark[:_MARK_CHARS] for mark in found if mark]))
    return changes
