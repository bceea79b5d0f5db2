"""Starting and ending a process in as little time as possible.

A hook loads forty small modules, and finding and opening them takes longer than running them, so
their compiled code is kept in one file. Like a `.pyc`, an entry is used only while its source is
unchanged, and the cache renews itself.
"""

import gc
import marshal
import os
import sys
from io import FileIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__))
# Beside the package: inside, it would outlast an uninstall and leave a folder that still imports.
_SITE = os.path.dirname(_PACKAGE_FOLDER)
_CACHE = os.path.join(_SITE, "__pycache__", f"refcoord.{sys.implementation.cache_tag}")
# The first holds the version, and the second data files.
_LOADED_AS_USUAL = ("refcoord", "hooks")
_HEADER_SIZE_BYTES = 4
# More than imports allocate, so that only a process that lives long ever collects.
_ALLOCATIONS_PER_COLLECTION = 200_000

# `importlib.machinery.ModuleSpec`, without that import.
_ModuleSpec: "Any" = type(sys.__spec__)


def run_and_exit(job: "Callable[[], int]") -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    sys.meta_path.insert(0, cache := CodeCache())
    cache.add_packages()
    code = job()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except BrokenPipeError:
            continue  # whoever was reading has heard enough
    cache.renew_if_stale()
    # Everything is committed. Tearing the interpreter down would only take time.
    os._exit(code)


class CodeCache:
    """An import hook. Whatever it lacks is imported as usual."""

    def __init__(self) -> None:
        try:
            self._file = FileIO(_CACHE)  # unbuffered, because a forked child shares its position
            self._index, self._packages, self._start = _read_header(self._file)
        except (OSError, EOFError, ValueError, TypeError):
            self._index = ""
            self._packages = []
        self._is_stale = not self._index

    def add_packages(self) -> None:
        """Register the packages without importing them, since none holds any code."""
        root = sys.modules["refcoord"]
        for name in self._packages:
            package = sys.modules.setdefault(f"refcoord.{name}", type(sys)(f"refcoord.{name}"))
            package.__path__ = [f"{_PACKAGE_FOLDER}{os.sep}{name}"]
            setattr(root, name, package)

    def find_spec(self, name: str, *_: object) -> "Any":
        if not (entry := self._entry(name)):
            return None
        stamp, start, size = entry
        source = _source_of(name)
        if _stamp(source) != stamp:
            self._is_stale = True
            return None
        return _ModuleSpec(name, self, origin=source, loader_state=(int(start), int(size)))

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: "Any") -> None:
        start, size = module.__spec__.loader_state
        module.__file__ = module.__spec__.origin
        self._file.seek(self._start + start)
        exec(marshal.loads(self._file.read(size)), vars(module))

    def renew_if_stale(self) -> None:
        """Rewrite the cache if a source has changed.

        Where it cannot be written, hooks are only a little slower.
        """
        if self._is_stale and os.access(_SITE, os.W_OK):
            from contextlib import suppress

            from refcoord.system.files import write_atomically

            with suppress(OSError, SyntaxError):
                write_atomically(_CACHE, _compile_package(), durable=True)

    def _entry(self, name: str) -> list[str]:
        found = self._index.find(f"\n{name} ")
        if found < 0:
            return []
        return self._index[found : self._index.index("\n", found + 1)].split()[1:]


def _read_header(file: FileIO) -> tuple[str, list[str], int]:
    """Read the index, the packages' names, and where the code starts."""
    size = int.from_bytes(file.read(_HEADER_SIZE_BYTES))
    writer, index, packages, length = marshal.loads(file.read(size))
    start = _HEADER_SIZE_BYTES + size
    if os.fstat(file.fileno()).st_size != start + length:
        raise ValueError("cut short")
    if writer != _stamp(__file__):
        raise ValueError("written by another release of this module")
    return index, packages, start


def _source_of(module: str) -> str:
    return _SITE + f".{module}".replace(".", os.sep) + ".py"


def _stamp(source: str) -> str:
    try:
        status = os.stat(source)
    except OSError:
        return ""
    return f"{status.st_size}-{status.st_mtime_ns}"


def _compile_package() -> bytes:
    from importlib.machinery import SourceFileLoader
    from pathlib import Path

    # One line for each module, because a text loads faster than a table of hundreds.
    index = "\n"
    packages = []
    codes = bytearray()
    for source in sorted(Path(_PACKAGE_FOLDER).rglob("*.py")):
        parts = source.relative_to(_SITE).with_suffix("").parts
        if source.stem != "__init__":
            name = ".".join(parts)
            stamp = _stamp(str(source))
            code = marshal.dumps(SourceFileLoader(name, str(source)).get_code(name))
            index += f"{name} {stamp} {len(codes)} {len(code)}\n"
            codes += code
        elif parts[-2] not in _LOADED_AS_USUAL:
            packages.append(parts[-2])
    header = marshal.dumps((_stamp(__file__), index, packages, len(codes)))
    return len(header).to_bytes(_HEADER_SIZE_BYTES) + header + codes
