"""The tables that never leave this clone, and how their rows age."""

from refcoord.core import limits
from refcoord.view.database import Database

# The column that dates each table's rows.
_DATED = {"commands": "started", "commits": "at", "notices": "at", "told": "at"}
_OWN_SESSIONS = "SELECT session FROM sessions WHERE clone = ''"

TABLES = ("conversations", *_DATED)


def drop_aged(db: Database, now: float) -> None:
    """Drop old rows, and what was kept for sessions that are gone."""
    for table, column in _DATED.items():
        db.run(f"DELETE FROM {table} WHERE {column} < ?", now - limits.HISTORY_KEPT)
    for table in ("comparisons", "answers"):
        db.run(f"DELETE FROM {table} WHERE at < ?", now - limits.COMPARISON_KEPT)
    db.run(f"DELETE FROM conversations WHERE session NOT IN ({_OWN_SESSIONS})")
    for prefix in ("waiter ", "branch ", "tree ", "prompt "):
        statement = f"DELETE FROM meta WHERE key LIKE ? AND substr(key, ?) NOT IN ({_OWN_SESSIONS})"
        db.run(statement, prefix + "%", len(prefix) + 1)
