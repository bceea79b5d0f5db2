"""Private modules are used in one place, and only on the Pythons that CI runs."""

import ast
import json
import re
import sys
from pathlib import Path

import pytest

from refcoord.system import fast

PROJECT = Path(__file__).parents[2]


def private_imports(source):
    names = []
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return [name for name in names if re.search(r"(^|\.)_(?!_)", name)]


def test_one_module_alone_imports_private_ones():
    sources = (PROJECT / "refcoord").rglob("*.py")
    assert [source.name for source in sources if private_imports(source)] == ["fast.py"]


def test_they_are_used_on_the_pythons_that_ci_runs():
    workflow = (PROJECT / ".github/workflows/test.yml").read_text()
    [matrix] = re.findall(r"python: (\[.*\])", workflow)
    assert json.loads(matrix) == [f"{major}.{minor}" for major, minor in fast.TESTED_PYTHONS]


@pytest.mark.parametrize(
    ("pretence", "variable", "is_public"),
    [
        ("sys.version_info = (3, 11, 0)", "", False),
        ("sys.version_info = (3, 11, 0)", "1", True),
        ("sys.version_info = (3, 99, 0)", "", True),
        ("sys.implementation.name = 'pypy'", "", True),
    ],
)
def test_any_other_python_gets_the_public_modules(solo, pretence, variable, is_public):
    program = (
        f"import sys; sys.path.append({str(PROJECT)!r}); {pretence}; "
        f"import {fast.__name__}; print('sqlite3' in sys.modules)"
    )
    env = {"REFCOORD_PUBLIC_MODULES": variable}
    assert solo.run(sys.executable, "-ISc", program, env=env).out.strip() == str(is_public)
