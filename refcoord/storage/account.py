"""Where this machine account keeps what belongs to no repository."""

import os


def home() -> str:
    return os.environ.get("HOME") or os.path.expanduser("~")


def config_home() -> str:
    return os.environ.get("XDG_CONFIG_HOME") or os.path.join(home(), ".config")


def account_path(*names: str) -> str:
    """A path in refcoord's folder, which sits beside git's own on every system."""
    return os.path.join(config_home(), "refcoord", *names)
