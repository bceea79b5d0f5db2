"""What the front ends print to."""

import io
import sys


def prepare_output() -> None:
    """Set up standard output and error so that no text fails to print.

    On Windows a pipe gets what agents and Git Bash expect.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if sys.platform == "win32" and not stream.isatty():
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")
