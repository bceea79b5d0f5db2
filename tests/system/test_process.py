import os
import sys

from refcoord.system.process import run


def test_large_input_and_output_on_every_pipe_do_not_deadlock():
    echo = "import os, sys\nfor line in sys.stdin.buffer: os.write(1, line); os.write(2, line)"
    data = b"a line of text\n" * 100_000
    assert run([sys.executable, "-c", echo], dict(os.environ), data) == (0, data, data)


def test_a_command_may_exit_without_reading():
    command = [sys.executable, "-c", "raise SystemExit(7)"]
    assert run(command, dict(os.environ), bytes(1 << 20)) == (7, b"", b"")
