"""The entries that make a coding client run refcoord, generated from its declaration.

The plugin needs Claude Code's as a file. To write that again:

    python -m refcoord.install.hook_entries claude > hooks/plugin/hooks/hooks.json
"""

import json
import sys
from typing import Any

from refcoord.clients.declaration import Hook
from refcoord.clients.registry import all_clients
from refcoord.install.settings_json import Hooks

# The clients that `init` can set up, by name.
SETUPS = {client.name: client.setup for client in all_clients() if client.setup}

# Teams have committed these commands, and Codex approves a hook by its hash. Keep every byte.
_IF_INSTALLED = (
    'l="${XDG_CONFIG_HOME:-$HOME/.config}/refcoord/launcher"; [ -r "$l" ] && . "$l"; '
    "command -v refcoord-hook >/dev/null &&"
)
_ANSWER = f"{_IF_INSTALLED} refcoord-hook; exit 0"
_ANSWER_OR_ASK_TO_INSTALL = (
    f"{_IF_INSTALLED} refcoord-hook || echo "
    """'{"systemMessage": "This repository uses refcoord. Install it, then run: refcoord init"}'"""
)
_AWAIT = f"set -- await; {_IF_INSTALLED} exec refcoord-hook await; exit 0"


def hook_entries(client: str) -> Hooks:
    return {hook.event: [_group(hook)] for hook in SETUPS[client].hooks}


def hooks_file(client: str) -> str:
    """Give the text of a settings file that holds only our entries."""
    return json.dumps({"hooks": hook_entries(client)}, indent=2) + "\n"


def _group(hook: Hook) -> dict[str, Any]:
    command = _ANSWER_OR_ASK_TO_INSTALL if hook.asks_to_install else _ANSWER
    handlers = [_handler(command, hook.timeout)]
    if hook.wake_timeout:
        handlers.append(_handler(_AWAIT, hook.wake_timeout) | {"async": True, "asyncRewake": True})
    return {"matcher": hook.matcher, "hooks": handlers} if hook.matcher else {"hooks": handlers}


def _handler(command: str, timeout: int) -> dict[str, Any]:
    return {"type": "command", "command": command, "timeout": timeout}


if __name__ == "__main__":
    sys.stdout.write(hooks_file(sys.argv[1]))
