"""A short share of the soak. Its invariants hold under any timing, so it asserts nothing else."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="it finds orphans the Linux way")
def test_clones_keep_their_promises_under_lost_connections_and_kills():
    # A process of its own, because it adopts orphans and ends all its children.
    done = subprocess.run(
        [sys.executable, "-m", "tests.tools.soak", "--operations=80", "--clones=3"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "operations: 80\n" in done.stdout
