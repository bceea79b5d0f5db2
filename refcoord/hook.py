"""`refcoord-hook`: the entry point for coding clients and git.

It runs on every tool call, and imports are nearly all of its cost. Nothing on this path may load
typer, dulwich, cryptography, `re`, `json`, `typing` or `subprocess` before it needs them.
"""

import os
import sys

from refcoord.system.startup import run_and_exit


def main() -> None:
    run_and_exit(lambda: _answer(sys.argv[1] if len(sys.argv) > 1 else None))


def _answer(job: str | None) -> int:
    from refcoord.core.errors import DONE, REFUSED

    if probe := os.environ.get("REFCOORD_PROBE"):
        # `doctor` only wants to know that we were called.
        with open(probe, "a", encoding="utf-8") as file:
            file.write(f"{job or 'client'}\n")
        return REFUSED if job else DONE
    if job == "await":
        from refcoord.clients.dispatch import wake_client

        return wake_client(sys.stdin.buffer.read())
    if job:
        from refcoord.clients.git import answer_git

        return answer_git(job)
    from refcoord.clients.dispatch import answer_client

    sys.stdout.write(answer_client(sys.stdin.buffer.read()))
    return DONE
