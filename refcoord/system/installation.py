"""This installation of refcoord: starting it in a new process, and noticing an upgrade."""

import os
import sys

import refcoord
from refcoord.system.files import stamp
from refcoord.system.paths import with_slashes

_AT_START = stamp(refcoord.__file__)


def package_folder() -> str:
    return os.path.dirname(refcoord.__file__)


def python_command(module: str) -> list[str]:
    """A command that calls `module.main()`.

    `-I -S` skips `site`, a third of Python's start, and keeps the user's files and variables from
    deciding what is imported. The folders that `site` would have added are spelled out instead.
    """
    sites = [p for p in sys.path if os.path.basename(p) in ("site-packages", "dist-packages")]
    folders = list(dict.fromkeys([os.path.dirname(package_folder()), *sites]))
    program = f"import sys; sys.path += {folders!a}; from {module} import main; main()"
    return [with_slashes(sys.executable), "-I", "-S", "-c", program]


def is_replaced() -> bool:
    """Whether refcoord has been upgraded or removed since this process started.

    From then on, modules imported late would not fit those already loaded.
    """
    return stamp(refcoord.__file__) != _AT_START
