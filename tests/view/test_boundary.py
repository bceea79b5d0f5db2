"""Only `refcoord.view` speaks SQL or knows the keys of `meta`."""

import ast
import re
from pathlib import Path

import pytest

import refcoord

PACKAGE = Path(refcoord.__file__).parent
# It locks an empty SQLite file of its own, and never opens the view.
FILE_LOCK = PACKAGE / "system" / "locks.py"

SQL = re.compile(
    r"\b(SELECT\s|DELETE\s+FROM|(INSERT|REPLACE)\s.*INTO|UPDATE\s.*SET|PRAGMA\s|CREATE\s+TABLE)",
    re.DOTALL,
)
RAW_METHODS = {"run", "value", "column", "tuples", "rows", "put", "get", "set"}


def reaches_into_the_view(node):
    match node:
        case ast.Constant(value=str(text)):
            return bool(SQL.search(text))
        case ast.Attribute(value=ast.Name(id=owner) | ast.Attribute(attr=owner), attr=method):
            return owner.lstrip("_") in ("db", "database") and method in RAW_METHODS
    return False


def offending_lines(source):
    return [node.lineno for node in ast.walk(ast.parse(source)) if reaches_into_the_view(node)]


def test_no_other_package_reaches_into_the_view():
    others = set(PACKAGE.rglob("*.py")) - {*PACKAGE.glob("view/*.py"), FILE_LOCK}
    found = [f"{path}:{line}" for path in others for line in offending_lines(path.read_bytes())]
    assert others
    assert found == []


@pytest.mark.parametrize(
    "source",
    ["clone.db.run(query)", "db.get('key')", "self._db.rows", "q = f'DELETE FROM {table}'"],
)
def test_raw_access_is_noticed(source):
    assert offending_lines(source) == [1]


@pytest.mark.parametrize(
    "source", ["with clone.db: pass", "Ledger(clone.db).tips()", "git.run('x')", "'Select a file'"]
)
def test_transactions_and_named_methods_pass(source):
    assert offending_lines(source) == []
