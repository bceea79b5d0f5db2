"""Finding the known clients, and which of them is calling."""

from __future__ import annotations

import os

from refcoord.clients.claude import CLIENT as DEFAULT_CLIENT
from refcoord.clients.declaration import SESSION_NAME_VARIABLE, Client
from refcoord.core.model import Caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["DEFAULT_CLIENT", "all_clients", "caller_from_environment", "sender_of"]

# Every other module is a client, or as `CLIENT_PART.py` something that a client loads late.
_SHARED_MODULES = ("base", "declaration", "dispatch", "git", "guest", "patch", "registry")


def all_clients() -> list[Client]:
    """List the clients in this package, in order of name. `pkgutil` is too slow for a hook."""
    files = sorted(os.listdir(os.path.dirname(__file__)))
    names = [file.removesuffix(".py") for file in files if file.endswith(".py")]
    return [
        __import__(f"refcoord.clients.{name}", fromlist=["CLIENT"]).CLIENT
        for name in names
        if name.isalnum() and name not in _SHARED_MODULES
    ]


def sender_of(payload: Any) -> Client | None:
    """Find the client that sent a payload. The default one does not wait for the others to load."""
    if DEFAULT_CLIENT.recognises(payload):
        return DEFAULT_CLIENT
    return next((client for client in all_clients() if client.recognises(payload)), None)


def caller_from_environment(chosen_name: str | None = None) -> Caller:
    """Work out who is running this command or git hook."""
    clients = sorted(all_clients(), key=lambda client: -client.precedence)
    if chosen_name:
        for client in clients:
            if client.session_prefix and chosen_name.startswith(client.session_prefix):
                return client.caller(chosen_name.removeprefix(client.session_prefix))
        return Caller(name=chosen_name)
    for client in clients:
        if client.session_variable and (conversation := os.environ.get(client.session_variable)):
            return client.caller(conversation)
    return Caller(name=os.environ.get(SESSION_NAME_VARIABLE, ""))
