"""The private bare repository that holds the coordination refs and their objects (spec R1-R4)."""

import os
import re
import shutil
import stat
from collections.abc import Mapping
from pathlib import Path

from dulwich.errors import ObjectFormatException
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree
from dulwich.refs import Ref
from dulwich.repo import Repo

from refcoord.rules import limits
from refcoord.rules.records import BadRecordError
from refcoord.storage.git import Git

FETCHED = "refs/fetched"

_AUTHOR = b"refcoord <refcoord@invalid>"
_FILE_MODE = stat.S_IFREG | 0o644
_LOOSE_OBJECTS, _PACKS = 1000, 20


class Store:
    """Only one process at a time may use it: callers hold the sync lock."""

    def __init__(self, path: str, object_format: str) -> None:
        self.path = path
        if not os.path.exists(path):
            _create(path, object_format)
        # Whoever left these was killed.
        for lock in [*Path(path).glob("*.lock"), *Path(path, "refs").rglob("*.lock")]:
            lock.unlink()
        self._repo = Repo(path, bare=True)

    def close(self) -> None:
        self._repo.close()

    def reopen(self) -> None:
        """Notice the packs and packed refs that git has written."""
        self.close()
        self._repo = Repo(self.path, bare=True)

    def tips(self) -> dict[str, str]:
        """The remote's refs as last seen, named without their prefix."""
        refs = self._repo.refs.as_dict(Ref(FETCHED.encode()))
        return {ref.decode(errors="replace"): commit.decode() for ref, commit in refs.items()}

    def set_tip(self, ref: str, commit: str | None) -> None:
        name = Ref(f"{FETCHED}/{ref}".encode())
        if commit:
            self._repo.refs[name] = ObjectID(commit.encode())
        else:
            del self._repo.refs[name]

    def listing(self, commit: str) -> dict[str, str]:
        entries = self._tree(self._commit(commit)).iteritems()
        return {entry.path.decode(errors="replace"): entry.sha.decode() for entry in entries}

    def read(self, blob: str) -> bytes:
        found = self._object(blob.encode())
        if not isinstance(found, Blob):
            raise BadRecordError("not-a-record")
        return found.data

    def is_long(self, commit: str | None) -> bool:
        """Whether a chain should end here. Chained commits push small, new roots bound history."""
        found = self._usable(commit)
        return found is not None and _depth(found) + 1 >= limits.COMMITS_PER_ROOT

    def commit(
        self, base: str | None, files: Mapping[str, bytes | None], now: float, *, chain: bool
    ) -> str:
        """A commit that changes or removes these files of `base`, and carries all others along."""
        tree, parents, depth = Tree(), [], 0
        tree.object_format = self._repo.object_format
        if previous := self._usable(base):
            for name, mode, blob in self._tree(previous).iteritems():
                tree.add(name, mode, blob)
            if chain:
                parents, depth = [self._id(previous)], _depth(previous) + 1
        for file, content in files.items():
            if content is not None:
                tree.add(file.encode(), _FILE_MODE, self._add(Blob.from_string(content)))
            elif file.encode() in tree:
                del tree[file.encode()]
        commit = Commit()
        commit.tree, commit.parents = self._add(tree), parents
        commit.author = commit.committer = _AUTHOR
        commit.author_time = commit.commit_time = int(now)
        commit.author_timezone = commit.commit_timezone = 0
        # Without the nonce, two racers could push the same commit and both succeed.
        commit.message = (
            f"refcoord [skip ci]\n\ndepth {depth}\nnonce {os.urandom(12).hex()}\n".encode()
        )
        return self._add(commit).decode()

    def tidy(self) -> None:
        """Drop what no ref reaches, once enough has gathered."""
        objects = Path(self.path, "objects")
        sampled_loose = 16 * len(list(objects.glob("?0/*")))
        if sampled_loose > _LOOSE_OBJECTS or len(list(objects.glob("pack/*.pack"))) > _PACKS:
            self.close()
            options = ("--git-dir=.", "-c", f"core.hooksPath={os.devnull}")
            Git(self.path).raw(*options, "gc", "--quiet", "--force", "--prune=now")
            self.reopen()

    def _usable(self, commit: str | None) -> Commit | None:
        try:
            return self._commit(commit) if commit else None
        except BadRecordError:
            return None

    def _commit(self, commit: str) -> Commit:
        found = self._object(commit.encode())
        if not isinstance(found, Commit):
            raise BadRecordError("not-a-record")
        self._tree(found)
        return found

    def _tree(self, commit: Commit) -> Tree:
        found = self._object(commit.tree)
        if not isinstance(found, Tree):
            raise BadRecordError("not-a-record")
        return found

    def _object(self, object_id: bytes) -> ShaFile | None:
        try:
            return self._repo.object_store[ObjectID(object_id)]
        except (KeyError, ObjectFormatException):
            return None

    def _add(self, thing: ShaFile) -> ObjectID:
        self._repo.object_store.add_object(thing)
        return self._id(thing)

    def _id(self, thing: ShaFile) -> ObjectID:
        return ObjectID(thing.get_id(self._repo.object_format))


def _depth(commit: Commit) -> int:
    found = re.search(rb"^depth (\d{1,9})$", commit.message, re.MULTILINE)
    return int(found[1]) if found else limits.COMMITS_PER_ROOT


def _create(path: str, object_format: str) -> None:
    draft = path + ".new"
    shutil.rmtree(draft, ignore_errors=True)
    Repo.init_bare(draft, mkdir=True, default_branch=b"unused", object_format=object_format).close()
    os.rename(draft, path)
