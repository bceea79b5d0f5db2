"""Where this machine account keeps what belongs to no repository."""

import os


def account_path(*names: str) -> str:
    """A path in refcoord's folder, which sits beside git's own on every system."""
    home = os.environ.get("HOME") or os.path.expanduser("~")
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
    return os.path.join(base, "refcoord", *names)
