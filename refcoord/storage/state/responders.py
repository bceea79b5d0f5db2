"""Choosing one responder where a client runs two copies of our hooks for each event."""

import os

from refcoord.storage.state.visits import conversation_path


def is_responder(conversation: str, occasion: str, candidate: str) -> bool:
    """The first to come on each occasion responds, so a copy that goes away leaves no gap."""
    path, key = conversation_path(conversation) + ".responders", f"\n{occasion!a} ".encode()
    name = ascii(candidate).encode()
    try:
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
        # Appends are atomic, so all candidates find the same first line.
        with open(path, "a+b", buffering=0) as file:
            file.seek(0)
            if key not in (lines := file.read()):
                file.write(key + name)
                file.seek(0)
                lines = file.read()
    except OSError:
        return True  # Twice is better than never.
    return lines.partition(key)[2].partition(b"\n")[0] == name
