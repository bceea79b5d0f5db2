"""`refcoord-hook`: the entry point for coding clients and git.

It runs on every tool call, and imports are nearly all of its cost. Nothing on this path may load
typer, dulwich, cryptography, `re`, `json`, `typing` or `subprocess` before it needs them.
"""

import gc
import os
import sys

from refcoord.errors import DONE, REFUSED


def main() -> None:
    gc.disable()
    job = sys.argv[1] if len(sys.argv) > 1 else None
    if probe := os.environ.get("REFCOORD_PROBE"):
        # `doctor` only wants to know that we were called.
        with open(probe, "a", encoding="utf-8") as file:
            file.write(f"{job or 'client'}\n")
        code = REFUSED if job else DONE
    elif job == "await":
        from refcoord.clients.agent import wake_client

        code = wake_client(sys.stdin.buffer.read())
    elif job:
        from refcoord.clients.git import answer_git

        code = answer_git(job)
    else:
        from refcoord.clients.agent import answer_client

        sys.stdout.write(answer_client(sys.stdin.buffer.read()))
        code = DONE
    sys.stdout.flush()
    sys.stderr.flush()
    # Everything is committed. Tearing the interpreter down would only take time.
    os._exit(code)
