"""Every version of a changed file that a hook has seen: once by content, compressed, private.

Nothing here knows about owners, so no mistake about them can lose a line (spec L7).
"""

from __future__ import annotations

import os
import stat

from refcoord.clone.clone import JOURNAL
from refcoord.core import limits
from refcoord.core.model import Version
from refcoord.git.snapshots import EXECUTABLE_MODE, FILE_MODE, LINK_MODE, Snapshot
from refcoord.git.worktree import Worktree
from refcoord.system import fast
from refcoord.system.files import read_bytes, remove, write_atomically

FOLDER = "versions"
PRIVATE, PRIVATE_FOLDER = 0o600, 0o700

# A file that grows by a byte for each unit stored, so that nobody need add up the store.
_GROWTH, _GROWTH_UNIT = "growth", 16 << 10

# Content whose start shrinks less than this is stored as it is, which is ten times as fast.
_SAMPLE_BYTES, _WORTH_COMPRESSING = 64 << 10, 0.9


def read_file(file: str, most: int = limits.KEPT_FILE_BYTES) -> tuple[Version, bytes | None]:
    """Read a working file. There is no content if it is missing, or over `most` bytes."""
    try:
        status = os.lstat(file)
        if stat.S_ISLNK(status.st_mode):
            mode = LINK_MODE
            data: bytes | None = os.fsencode(os.readlink(file))
        elif stat.S_ISREG(status.st_mode):
            mode = EXECUTABLE_MODE if status.st_mode & stat.S_IXUSR else FILE_MODE
            data = read_bytes(file) if status.st_size <= most else None
        else:
            return Version(mode=""), None
    except (FileNotFoundError, NotADirectoryError):
        return Version(mode=""), None
    version = Version(
        mode=mode,
        id=f"{status.st_size} {status.st_mtime_ns}" if data is None else content_id(data),
        size=status.st_size if data is None else len(data),
        permissions=stat.S_IMODE(status.st_mode),
        # On Windows `st_ctime` is the time of creation.
        changed_at=status.st_mtime if os.name == "nt" else status.st_ctime,
    )
    return version, data


def write_file(file: str, data: bytes, mode: str, permissions: int) -> None:
    """Write a working file or a link. Without `permissions` it gets the usual ones."""
    if mode == LINK_MODE:
        remove(file)
        os.makedirs(os.path.dirname(file), exist_ok=True)
        os.symlink(os.fsdecode(data), file)
        return
    write_atomically(file, data, permissions or (0o777 if mode == EXECUTABLE_MODE else 0o666))
    if permissions:
        os.chmod(file, permissions)  # whatever the umask


def append_privately(file: str, data: bytes) -> None:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    with open(os.open(file, flags, PRIVATE), "ab", 0) as stream:
        stream.write(data)


def content_id(data: bytes) -> str:
    return fast.blake2b(data, digest_size=16).hexdigest()


class VersionStore:
    """The contents, shared by all worktrees of a clone. A file's time is when it was last seen."""

    __slots__ = ("folder",)

    def __init__(self, tree: Worktree) -> None:
        self.folder = os.sep.join((tree.state_dir, JOURNAL, FOLDER))

    def place(self, version_id: str) -> str:
        return self.folder + os.sep + version_id

    def put(self, data: bytes, version_id: str = "") -> str:
        version_id = version_id or content_id(data)
        try:
            os.utime(self.place(version_id))
        except FileNotFoundError:
            os.makedirs(self.folder, PRIVATE_FOLDER, exist_ok=True)
            packed = _compress(data)
            write_atomically(self.place(version_id), packed, PRIVATE)
            if units := len(packed) // _GROWTH_UNIT:
                append_privately(self.place(_GROWTH), b"." * units)
        return version_id

    def drop(self, version_id: str) -> None:
        remove(self.place(version_id))

    def listing(self) -> dict[str, os.stat_result]:
        found = {}
        for name in os.listdir(self.folder) if os.path.isdir(self.folder) else []:
            try:
                found[name] = os.stat(self.place(name))
            except FileNotFoundError:
                continue  # a hook's draft has just been moved into place
        found.pop(_GROWTH, None)
        return found

    def has_grown(self) -> bool:
        """Whether so much has been stored since the last trim that the next should not wait."""
        units = len(read_bytes(self.place(_GROWTH)) or b"")
        return units * _GROWTH_UNIT >= limits.JOURNAL_GROWTH_BYTES

    def reset_growth(self) -> None:
        remove(self.place(_GROWTH))

    def get(self, version_id: str) -> bytes | None:
        """Read a content. None if it was never kept, has been dropped, or is damaged."""
        import zlib

        try:
            return zlib.decompress(read_bytes(self.place(version_id)) or b"")
        except zlib.error:
            return None

    def snapshot(self, version: Version) -> Snapshot | None:
        """Load a version for comparing. None if its content is gone."""
        if not version.mode:
            return Snapshot(mode="")
        if version.is_large:
            return Snapshot(mode=version.mode, data=version.id.encode(), is_large=True)
        data = self.get(version.id)
        return None if data is None else Snapshot(mode=version.mode, data=data)


def _compress(data: bytes) -> bytes:
    import zlib

    sample = zlib.compress(data[:_SAMPLE_BYTES], 1)
    if len(data) <= _SAMPLE_BYTES:
        return sample
    return zlib.compress(data, 1 if len(sample) < _WORTH_COMPRESSING * _SAMPLE_BYTES else 0)
