"""Runs the benchmarks named on the command line, or all, and prints Markdown tables.

`interfaces` takes filters after colons: a shape, words of a case's name, or both, as in
`interfaces:large:peers`. `release` takes a number of rounds, as in `release:20`.
"""

import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from tests.tools.bench.stage import install_refcoord

BENCHMARKS = ["write_hook", "interfaces", "commit", "network", "replay", "inbox", "release"]

scripts = install_refcoord()
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for argument in sys.argv[1:] or BENCHMARKS:
    name, *filters = argument.split(":")
    benchmark = importlib.import_module(f"tests.tools.bench.{name}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        benchmark.run(Path(scratch).resolve(), scripts, *filters)
