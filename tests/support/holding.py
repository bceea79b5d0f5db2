"""A commit whose hook waits to be let go, so that a test can act in the middle of it."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.world import eventually

PAUSE = 'touch "$HOME/paused"; until [ -e "$HOME/go" ]; do sleep 0.1; done'
GO_FILE = 'package shop\n\nimport (\n\t"fmt"\n)\n\nfunc Old() {\n\tfmt.Println()\n}\n'
NEW_FUNCTION = "\nfunc New() {\n\tos.Exit(0)\n}\n"


def add_hook(tree, commands, event="pre-commit"):
    script = tree.path / ".git/hooks" / event
    script.write_text(f"{script.read_text() if script.exists() else '#!/bin/sh'}\n{commands}\n")
    script.chmod(0o755)


@contextmanager
def paused(tree, action):
    """Run an action up to its hook's pause, and let it finish afterwards."""
    home = tree.machine.home
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(action)
        try:
            eventually(lambda: outcome.done() or (home / "paused").exists(), 90)
            assert not outcome.done(), outcome.result()
            yield outcome
        finally:
            (home / "go").touch()
        outcome.result()


def committing(agent, tool, name, **fields):
    """The action of committing one file through the agent's shell."""
    add = f"git add {shlex.quote(name)} && " if tool == "git" else ""
    return lambda: agent.bash(f"{add}{tool} commit -m Mine", **fields)


def change_go_file(agent):
    """Add an import, then append a function. Returns the file's text."""
    agent.replace("shop.go", '\t"fmt"\n', '\t"fmt"\n\t"os"\n')
    agent.replace("shop.go", "Println()\n}\n", "Println()\n}\n" + NEW_FUNCTION)
    return agent.checkout.read("shop.go")
