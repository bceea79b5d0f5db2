"""Runs the benchmarks named on the command line, or all, and prints Markdown tables.

`interfaces` takes filters after colons: a shape, words of a case's name, or both, as in
`interfaces:large:peers`. `write_hook` and `release` take a number of rounds, as in `release:20`.
`history:REPO[,REPO...][:CASES[:apart|touching]]` and `merges:REPO[,REPO...][:FILES]` run only when
named: they need repositories.
"""

import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from tests.tools.bench.stage import install_refcoord

BENCHMARKS = [
    *("write_hook", "interfaces", "conflicts", "commit"),
    *("network", "replay", "inbox", "release"),
]


def main(arguments):
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    chosen = [argument.split(":") for argument in arguments or BENCHMARKS]
    is_timed = any(name not in ("history", "merges") for name, *_ in chosen)
    scripts = install_refcoord() if is_timed else None
    for name, *filters in chosen:
        benchmark = importlib.import_module(f"tests.tools.bench.{name}")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            benchmark.run(Path(scratch).resolve(), scripts, *filters)


if __name__ == "__main__":
    main(sys.argv[1:])
