"""Counting what one command does: its git processes, and the signatures that it verifies."""

import re
import tempfile
from collections import Counter
from pathlib import Path

_COUNTING = """
import os, sys
from refcoord.cli.main import run
from refcoord.protocol import sshsig

def signer_of(*arguments, real=sshsig.signer_of):
    with open(os.environ["GIT_TRACE"], "a") as trace:
        trace.write("verified\\n")
    return real(*arguments)

sshsig.signer_of = signer_of
sys.exit(run(sys.argv[1:]))
"""
_GIT_COMMAND = re.compile(r"trace: built-in: git (\S+)")


def tally(checkout, *args, code=0):
    """How often each git command ran, such as "fetch" and "push", and "verified" and "code"."""
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace")
        trace.touch()
        env = {"GIT_TRACE": str(trace)}
        done = checkout.run("python", "-c", _COUNTING, *args, env=env, code=code)
        lines = trace.read_text(errors="replace")
    counts = Counter(_GIT_COMMAND.findall(lines))
    counts.update(verified=lines.splitlines().count("verified"), code=done.code)
    return counts
