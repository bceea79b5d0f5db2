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

from refcoord.system.fast import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__))
# Beside the package: inside, it would outlast an uninstall and leave a folder that still imports.
_SITE = os.path.dirname(_PACKAGE_FOLDER)
_CACHE = os.path.join(_SITE, "__pycache__", f"refcoord.{sys.implementation.cache_tag}")
_PACKAGE_FILE = "__init__.py"
_INDEX_SIZE_BYTES = 4
# More than imports allocate, so that only a process that lives long ever collects.
_ALLOCATIONS_PER_COLLECTION = 200_000

# For each module: its source's name, size and time, and where its code starts and ends.
_Index = dict[str, tuple[str, tuple[int, int], int, int]]


def run_and_exit(job: "Callable[[], int]") -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    sys.meta_path.insert(0, cache := CodeCache())
    cache.add_empty_packages()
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
            self._index, self._start = _read_header(self._file)
        except (OSError, EOFError, ValueError, TypeError, LookupError):
            self._index = {}
        self._is_stale = not self._index

    def add_empty_packages(self) -> None:
        """Register the packages that hold no code, without importing them.

        Importing one takes as long as importing a module, though there is nothing to run.
        """
        for name, (file, stamp, start, end) in self._index.items():
            parent, _, child = name.rpartition(".")
            if start == end and parent in sys.modules and _stamp(_PACKAGE_FOLDER + file) == stamp:
                package = sys.modules.setdefault(name, type(sys)(name))
                package.__path__ = [_PACKAGE_FOLDER + file.removesuffix(os.sep + _PACKAGE_FILE)]
                setattr(sys.modules[parent], child, package)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._index:
            return None
        file, stamp, start, end = self._index[name]
        source = _PACKAGE_FOLDER + file
        if _stamp(source) != stamp:
            self._is_stale = True
            return None
        return ModuleSpec(name, self, origin=source) if start < end else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: object) -> None:
        namespace = vars(module)
        file, _, start, end = self._index[namespace["__name__"]]
        namespace["__file__"] = _PACKAGE_FOLDER + file
        self._file.seek(self._start + start)
        exec(marshal.loads(self._file.read(end - start)), namespace)

    def renew_if_stale(self) -> None:
        """Rewrite the cache if a source has changed.

        Where it cannot be written, hooks are only a little slower.
        """
        if self._is_stale and os.access(_SITE, os.W_OK):
            from contextlib import suppress

            from refcoord.system.files import write_atomically

            with suppress(OSError, SyntaxError):
                write_atomically(_CACHE, _compiled_package(), durable=True)


def _read_header(file: FileIO) -> tuple[_Index, int]:
    size = int.from_bytes(file.read(_INDEX_SIZE_BYTES))
    index, length = marshal.loads(file.read(size))
    start = _INDEX_SIZE_BYTES + size
    if os.fstat(file.fileno()).st_size != start + length:
        raise ValueError("cut short")
    if index[__name__][1] != _stamp(__file__):
        raise ValueError("written by another release of this module")
    return index, start


def _stamp(source: str) -> tuple[int, int] | None:
    try:
        status = os.stat(source)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _compiled_package() -> bytes:
    from importlib.machinery import SourceFileLoader
    from pathlib import Path

    index = {}
    codes = bytearray()
    for source in sorted(Path(_PACKAGE_FOLDER).rglob("*.py"), key=lambda path: len(path.parts)):
        parts = source.relative_to(_PACKAGE_FOLDER).with_suffix("").parts
        name = ".".join(["refcoord", *parts]).removesuffix(".__init__")
        stamp = _stamp(str(source))
        start = len(codes)
        code = SourceFileLoader(name, str(source)).get_code(name)
        if source.name != _PACKAGE_FILE:
            codes += marshal.dumps(code)
        elif name == "refcoord.hooks" or not (code and code.co_names == ("__doc__",)):
            continue  # a package with code or data files needs the usual loader
        index[name] = (str(source).removeprefix(_PACKAGE_FOLDER), stamp, start, len(codes))
    header = marshal.dumps((index, len(codes)))
    return len(header).to_bytes(_INDEX_SIZE_BYTES) + header + codes
