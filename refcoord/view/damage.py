"""Telling whether a clone's view or store is damaged, and saving what can be saved."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress

from refcoord.core.errors import DamagedViewError
from refcoord.system.files import remove_tree, replace
from refcoord.system.sqlite import failure_name
from refcoord.view.database import VERSION, Database, is_missing, placeholders

# These say nothing against the file.
_CIRCUMSTANCES = ("BUSY", "LOCKED", "READONLY", "IOERR", "FULL", "CANTOPEN", "PERM", "NOMEM")


def shows_damage(error: Exception) -> bool:
    return isinstance(error, DamagedViewError) or failure_name(error) in ("CORRUPT", "NOTADB")


def require_sound_view(db: Database) -> None:
    """Check the whole file, since a damaged index gives wrong answers without any error."""
    if db.value("PRAGMA integrity_check(1)") != "ok":
        raise DamagedViewError


def is_view_damaged(path: str) -> bool:
    if is_missing(path):
        return True
    try:
        with closing(Database(path)) as db:
            require_sound_view(db)
    except (DamagedViewError, sqlite3.DatabaseError, UnicodeDecodeError) as error:
        return failure_name(error) not in _CIRCUMSTANCES
    return False


def salvage(damaged: str, db: Database, tables: Iterable[str]) -> None:
    """Take this clone's own rows from each of these tables that is still sound."""
    if is_missing(damaged):
        return
    with closing(sqlite3.connect(damaged)) as old:
        for table in tables:
            with suppress(sqlite3.DatabaseError, UnicodeDecodeError), db:
                _copy_own_rows(old, db, table)


def _copy_own_rows(old: sqlite3.Connection, db: Database, table: str) -> None:
    checks = ("user_version", f"quick_check({table})")
    if [old.execute(f"PRAGMA {check}").fetchone()[0] for check in checks] != [VERSION, "ok"]:
        return
    columns = db.column("SELECT name FROM pragma_table_info(?)", table)
    own = "clone = ''" if "clone" in columns else "1"
    db.run(f"DELETE FROM {table} WHERE {own}")
    for row in old.execute(f"SELECT * FROM {table} NOT INDEXED WHERE {own}"):
        db.run(f"REPLACE INTO {table} VALUES ({placeholders(row)})", *row)


def discard_store(path: str) -> None:
    """Delete the store. It is moved aside first, so that a kill leaves no half of it in place."""
    remove_tree(path + ".damaged")
    replace(path, path + ".damaged")
    remove_tree(path + ".damaged")
