"""The private bare repository that holds the coordination refs and their objects (spec R1-R4)."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from dulwich.errors import FileFormatException
from dulwich.object_format import get_object_format
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree
from dulwich.refs import DiskRefsContainer, Ref, SymrefLoop

from refcoord.core import limits
from refcoord.core.errors import GitError, RefcoordError
from refcoord.git.config import GitConfig
from refcoord.git.run import Git, failure_line, neutral_environment, require_recent_git
from refcoord.protocol.records import BadRecordError
from refcoord.sync.objects import ObjectReader, UnreadableError
from refcoord.system.files import remove, remove_tree, replace
from refcoord.system.tether import run_tethered

FETCHED = "refs/fetched"

Parsed = TypeVar("Parsed", Commit, Tree)

_HERE = "--git-dir=."
_AUTHOR = b"refcoord <refcoord@invalid>"
_FILE_MODE = stat.S_IFREG | 0o644
_LOOSE_OBJECTS, _PACKS = 1000, 20
_LEFT_BY_A_KILL = ("*.lock", "refs/**/*.lock", "objects/pack/*.keep")
_LARGEST = {"blob": limits.RECORD_BYTES, "tree": limits.TREE_BYTES, "commit": limits.COMMIT_BYTES}
_SIGNS_OF_DAMAGE = (
    *(UnreadableError, FileFormatException, SymrefLoop, KeyError, ValueError, StopIteration),
    *(GitError, FileNotFoundError, NotADirectoryError, IsADirectoryError),
)


class DamagedStoreError(RefcoordError):
    """The local store is broken. It holds nothing that a fetch cannot bring again."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"the store is damaged ({cause}). Delete {path} and run: refcoord sync")


class Store:
    """The refs and objects of the private repository. Callers hold the sync lock.

    What the remote sent and is no record raises `BadRecordError`. Whatever is wrong with the local
    copy raises `DamagedStoreError`.
    """

    def __init__(self, path: str, object_format: str) -> None:
        self.path = path
        self._format = get_object_format(object_format)
        if not os.path.exists(path):
            _create(path, object_format)
        for pattern in _LEFT_BY_A_KILL:
            for file in Path(path).glob(pattern):
                remove(str(file))
        with self._noticing_damage():
            self.config = GitConfig(Git(path), _HERE)
        if self.config.object_format() != object_format:
            raise DamagedStoreError(path, "it has another object format")
        self._objects = ObjectReader(path, object_format)

    def close(self) -> None:
        self._objects.close()

    def tips(self) -> dict[str, str]:
        """The remote's refs as last seen, named without their prefix.

        Git is asked because it reads hundreds in a moment, and fails if one lacks its object.
        """
        with self._noticing_damage():
            return refs_under(FETCHED, Git(self.path).raw(_HERE, "show-ref", ok=(0, 1)))

    def set_tip(self, ref: str, commit: str | None) -> None:
        refs = DiskRefsContainer(self.path)
        name = Ref(os.fsencode(f"{FETCHED}/{ref}"))
        with self._noticing_damage():
            if commit:
                refs[name] = ObjectID(commit.encode())
            else:
                del refs[name]

    def listing(self, commit: str) -> dict[str, str]:
        """Each entry's blob, or "" if it is a folder, a link or a submodule."""
        return {
            name.decode(errors="replace"): blob.decode() if stat.S_ISREG(mode) else ""
            for name, mode, blob in self._tree(self._commit(commit)).iteritems()
        }

    def size(self, blob: str) -> int:
        with self._noticing_damage():
            return self._objects.describe(blob)[1]

    def read(self, blob: str) -> bytes:
        return self._content(blob, "blob")

    def verify(self) -> None:
        """Read what the tips hold. Git builds on it, so damage there can fail a fetch or push."""
        unread = limits.SYNC_BYTES
        for tip in set(self.tips().values()):
            with suppress(BadRecordError):
                for blob in filter(None, self.listing(tip).values()):
                    if (size := self.size(blob)) <= min(unread, limits.RECORD_BYTES):
                        unread -= size
                        self.read(blob)

    def is_long(self, commit: str | None) -> bool:
        """Whether a chain should end here. Chained commits push small, new roots bound history."""
        if not (found := self._usable(commit)):
            return False
        tip, tree = found
        # A root sends the whole tree again, so a small tree is worth only a short chain.
        return _depth(tip) + 1 >= min(limits.COMMITS_PER_ROOT, limits.COMMITS_PER_FILE * len(tree))

    def commit(
        self, base: str | None, files: Mapping[str, bytes | None], now: float, *, chain: bool
    ) -> str:
        """Write a commit that changes or removes these files of `base`, and keeps all others."""
        tree = Tree()
        parents = []
        depth = 0
        tree.object_format = self._format
        if base and (usable := self._usable(base)):
            for name, mode, blob in usable[1].iteritems():
                # A new root is sent whole, so it leaves behind what can be no record.
                if chain or (stat.S_ISREG(mode) and self.size(blob.decode()) <= _LARGEST["blob"]):
                    tree.add(name, mode, blob)
            if chain:
                parents = [ObjectID(base.encode())]
                depth = _depth(usable[0]) + 1
        for file, content in files.items():
            if content is not None:
                tree.add(file.encode(), _FILE_MODE, self._add(Blob.from_string(content)))
            elif file.encode() in tree:
                del tree[file.encode()]
        commit = Commit()
        commit.tree = self._add(tree)
        commit.parents = parents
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
            git = ["git", _HERE, "-c", f"core.hooksPath={os.devnull}"]
            # Left running by a kill, it would prune what the next sync has just written.
            done = run_tethered(
                [*git, "gc", "--quiet", "--force", "--prune=now"], self.path, neutral_environment()
            )
            if done.returncode:
                raise DamagedStoreError(self.path, failure_line(os.fsdecode(done.stderr)))
            self._objects = ObjectReader(self.path, self._format.name)

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        try:
            yield
        except _SIGNS_OF_DAMAGE as error:
            require_recent_git()
            raise DamagedStoreError(self.path, str(error) or type(error).__name__) from None

    def _usable(self, commit: str | None) -> tuple[Commit, Tree] | None:
        with suppress(BadRecordError):
            if commit:
                return (found := self._commit(commit)), self._tree(found)
        return None

    def _commit(self, commit: str) -> Commit:
        return self._parsed(commit, Commit())

    def _tree(self, commit: Commit) -> Tree:
        return self._parsed(commit.tree.decode(), Tree())

    def _parsed(self, object_id: str, thing: Parsed) -> Parsed:
        content = self._content(object_id, thing.type_name.decode())
        thing.object_format = self._format
        try:
            thing.set_raw_string(content)
        except (FileFormatException, ValueError, LookupError, AssertionError):
            raise BadRecordError("not-a-record") from None
        return thing

    def _content(self, object_id: str, kind: str) -> bytes:
        with self._noticing_damage():
            found, size = self._objects.describe(object_id)
            if found != kind:
                raise BadRecordError("not-a-record")
            if size > _LARGEST[kind]:
                raise BadRecordError("too-large")
            return self._objects.content(object_id)

    def _add(self, thing: ShaFile) -> ObjectID:
        """Write a loose object by hand, since dulwich's object store is slow to import."""
        name = thing.get_id(self._format).decode()
        draft = Path(self.path, "objects", "draft")
        folder = Path(self.path, "objects", name[:2])
        with self._noticing_damage():
            draft.write_bytes(thing.as_legacy_object())
            folder.mkdir(exist_ok=True)
            replace(str(draft), str(folder / name[2:]))
        return ObjectID(name.encode())


def refs_under(prefix: str, listing: bytes) -> dict[str, str]:
    """The commits in the output of `show-ref` or `ls-remote`, by ref name less the prefix."""
    lines = re.findall(rf"^([0-9a-f]+)[ \t]{prefix}/(.+)$", os.fsdecode(listing), re.MULTILINE)
    return {ref: commit for commit, ref in lines}


def _depth(commit: Commit) -> int:
    found = re.search(rb"^depth (\d{1,9})$", commit.message or b"", re.MULTILINE)
    return int(found[1]) if found else limits.COMMITS_PER_ROOT


def _create(path: str, object_format: str) -> None:
    from dulwich.repo import Repo

    draft = path + ".new"
    remove_tree(draft)
    with Repo.init_bare(
        draft, mkdir=True, default_branch=b"unused", object_format=object_format
    ) as repo:
        config = repo.get_config()
        # Git streams a larger blob to disk, and never holds it in memory.
        config.set("core", "bigFileThreshold", str(limits.RECORD_BYTES))
        config.write_to_path()
    os.rename(draft, path)
