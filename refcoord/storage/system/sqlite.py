"""SQLite's C module, without the imports around it that would add a quarter to a hook's time."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import connect as connect
elif "functools" in sys.modules:
    from _sqlite3 import connect as connect
else:
    from _functools import _lru_cache_wrapper

    from refcoord.rules.model import Struct

    # The module imports `functools`, and with it `collections`, only to keep `lru_cache` for its
    # statements. The C half of that function serves as well.
    sys.modules["functools"] = Struct(
        lru_cache=lambda size: lambda function: _lru_cache_wrapper(function, size, False, tuple)
    )
    try:
        from _sqlite3 import connect as connect
    finally:
        del sys.modules["functools"]


def failure_name(error: Exception) -> str:
    """SQLite's word for it, such as BUSY; "" if the error is not SQLite's."""
    name: str = getattr(error, "sqlite_errorname", "SQLITE_")
    return name.split("_")[1]


def is_busy(error: Exception) -> bool:
    return failure_name(error) == "BUSY"
