"""One spelling for each place on disk, and where this account keeps its own files."""

import os
import sys

from refcoord.core.paths import normalize


def real_path(*parts: str) -> str:
    """The parts joined, made absolute, with symlinks resolved and names as the disk has them."""
    path = os.path.realpath(os.path.join(*map(native, parts)))
    # Windows has already corrected the letter case.
    return _as_stored(path) if sys.platform == "darwin" else path


def native(path: str) -> str:
    """On Windows, the usual form of a path from Git Bash, or of one with the `\\\\?\\` prefix."""
    if sys.platform != "win32":
        return path
    if path.startswith("\\\\?\\UNC\\"):
        return "\\" + path[7:]
    if path.startswith("\\\\?\\") and path[5:6] == ":":
        return path[4:]
    before, _, rest = path.partition("/")
    mount, _, rest = rest.partition("/")
    if not before and len(mount) == 1 and mount.isascii() and mount.isalpha():
        return f"{mount.upper()}:/{rest}"
    if not before and mount == "tmp" and (temporary := os.environ.get("TEMP")):
        return f"{with_slashes(temporary)}/{rest}"
    return path


def with_slashes(path: str) -> str:
    """Spell a path with forward slashes.

    To git and its shell a backslash is an escape.
    """
    return path.replace(os.sep, "/")


def as_git_names(path: str) -> str:
    """A relative path as git lists it. On macOS it composes accents, whatever the disk holds."""
    if sys.platform == "darwin" and not path.isascii():
        import unicodedata

        return unicodedata.normalize("NFC", path)
    return with_slashes(path)


def home() -> str:
    """The home folder, as git finds it.

    A terminal and git's hooks must agree on one key and one launcher.
    """
    if given := os.environ.get("HOME"):
        return given
    if sys.platform == "win32":
        # An office often puts it on a network drive. Services get System32, which git skips.
        assigned = os.environ.get("HOMEDRIVE", "") + os.environ.get("HOMEPATH", "")
        if os.path.isdir(assigned) and not assigned.lower().endswith("\\system32"):
            return assigned
    return os.path.expanduser("~")


def config_home() -> str:
    return os.environ.get("XDG_CONFIG_HOME") or os.path.join(home(), ".config")


def account_path(*names: str) -> str:
    """A path in refcoord's folder, which sits beside git's own on every system."""
    return os.path.join(config_home(), "refcoord", *names)


def _as_stored(path: str) -> str:
    """Spell a path as the disk stores it.

    macOS opens a file by any letter case or Unicode form, and `realpath` keeps what it got.
    """
    folder, name = os.path.split(path)
    if not name:
        return path
    try:
        names = os.listdir(folder) if os.path.lexists(path) else []
    except OSError:
        names = []
    if name not in names:
        name = next((stored for stored in names if normalize(stored) == normalize(name)), name)
    return os.path.join(_as_stored(folder), name)
