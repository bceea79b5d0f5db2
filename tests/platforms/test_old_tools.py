"""The oldest SQLite that works, and a git that is too old."""

import ast
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import refcoord

AFTER_SQLITE_3_34 = re.compile(
    r"ON CONFLICT\s+DO UPDATE|\bRETURNING\b|\bSTRICT\b|MATERIALIZED|DROP COLUMN|DISTINCT FROM"
    r"|(RIGHT|FULL)( OUTER)? JOIN|PRAGMA table_list"
    r"|\b(unixepoch|concat|concat_ws|unhex|octet_length|string_agg|floor|ceil|pow|json_\w+)\("
)
# Like git 2.34, it lacks what came with 2.36.
OLD_GIT = """#!/bin/sh
case " $* " in
*" --version "*) echo "git version {version}" ;;
*" --batch-command "* | *" hook run "*) echo "error: unknown option" >&2; exit 129 ;;
*) exec "{git}" "$@" ;;
esac
"""

needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")


def test_no_statement_needs_a_sqlite_newer_than_3_34():
    for source in Path(refcoord.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                assert not AFTER_SQLITE_3_34.search(node.value), source


def with_git(checkout, version):
    """The variables that put a stand-in for git on the PATH."""
    program = checkout.machine.home / "old" / "git"
    program.parent.mkdir()
    program.write_text(OLD_GIT.format(version=version, git=shutil.which("git")))
    program.chmod(0o755)
    return {"PATH": os.pathsep.join([str(program.parent), checkout.machine.env["PATH"]])}


@needs_sh
def test_each_command_names_the_git_that_it_needs(alice):
    env = with_git(alice, "2.34.1")
    alice.write("src/app.py", "app = 2\n")
    for command in (["init"], ["doctor"], ["claim", "docs"], ["commit", "-m", "Change"]):
        *from_git, line = alice.refcoord(*command, env=env, code=1).text.splitlines()
        assert from_git == (["error: unknown option"] if "commit" in command else [])
        assert "git 2.39 or later" in line
        assert "2.34.1" in line


@needs_sh
def test_init_changes_nothing_with_an_old_git(world):
    checkout = world.repository("Alice")
    checkout.refcoord("init", env=with_git(checkout, "2.38.5"), code=1)
    assert not checkout.git("status", "--porcelain").out
    assert not (checkout.path / ".git" / "refcoord").exists()


@needs_sh
@pytest.mark.parametrize("version", ["2.39.3 (Apple Git-145)", "2.100.0.windows.1", "3.0.0", "own"])
def test_the_failure_of_a_newer_git_is_not_put_down_to_its_age(solo, version):
    solo.write("src/app.py", "app = 2\n")
    failure = solo.refcoord("commit", "-m", "Change", env=with_git(solo, version), code=1)
    assert "hook failed" in failure.text
