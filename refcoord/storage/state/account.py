"""Where this machine account keeps what belongs to no repository."""

import os
import sys


def home() -> str:
    """As git finds it, so that a terminal and git's hooks agree on one key and one launcher."""
    if given := os.environ.get("HOME"):
        return given
    if sys.platform == "win32":
        # An office often puts it on a network drive. Services get System32, which git skips.
        assigned = os.environ.get("HOMEDRIVE", "") + os.environ.get("HOMEPATH", "")
        if os.path.isdir(assigned) and not assigned.lower().endswith("\\system32"):
            return assigned
    return os.path.expanduser("~")


def config_home() -> str:
    return os.environ.get("XDG_CONFIG_HOME") or os.path.join(home(), ".config")


def account_path(*names: str) -> str:
    """A path in refcoord's folder, which sits beside git's own on every system."""
    return os.path.join(config_home(), "refcoord", *names)
