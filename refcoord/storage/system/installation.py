"""Noticing, in a process that lives long, that refcoord was upgraded or removed under it."""

import refcoord
from refcoord.storage.system.files import stamp

_AT_START = stamp(refcoord.__file__)


def is_replaced() -> bool:
    """From then on, modules imported late would not fit those already loaded."""
    return stamp(refcoord.__file__) != _AT_START
