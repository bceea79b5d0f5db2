"""Runs the benchmarks named on the command line, or all, and prints Markdown tables."""

import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from tests.bench.stage import install_refcoord

BENCHMARKS = ["write_hook", "shell_hook", "replay", "inbox"]

scripts = install_refcoord()
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        importlib.import_module(f"tests.bench.{name}").run(Path(scratch).resolve(), scripts)
