"""Telling SQLite's failures apart, without importing its exceptions."""


def failure_name(error: Exception) -> str:
    """SQLite's name for a failure, such as BUSY; "" if the error is not SQLite's."""
    name: str = getattr(error, "sqlite_errorname", "SQLITE_")
    return name.split("_")[1]


def is_busy(error: Exception) -> bool:
    return failure_name(error) == "BUSY"
