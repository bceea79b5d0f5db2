"""`refcoord commit` under the real pre-commit framework, with a hook that rewrites files."""

import os

from tests.real.harness.tools import TOOLS
from tests.support.sharing import TEXT, owners, stored

CONFIG = """
repos:
  - repo: local
    hooks:
      - {id: fix, name: fix, language: system, files: notes, entry: sh fix.sh}
"""
FIX = """echo run >> .git/runs
! grep -q wrong notes && perl -pi -e 's/(\\w)=(\\w)/$1 = $2/' notes
"""


def sharing_under_a_fixer(solo, own_line):
    env = solo.machine.env
    env["PATH"] = f"{TOOLS / 'pre-commit/bin'}{os.pathsep}{env['PATH']}"
    solo.commit({"notes": TEXT, ".pre-commit-config.yaml": CONFIG, "fix.sh": FIX})
    solo.run("pre-commit", "install")
    first, second = solo.agent(), solo.agent()
    first.edit("notes", "one", own_line)
    second.edit("notes", "two", "b=2")
    return first, second


def test_a_fix_beside_anothers_line_holds_so_that_the_retry_passes(solo):
    first, second = sharing_under_a_fixer(solo, "a=1")
    assert "commit again" in first.bash("refcoord commit -m One", code=1).result.err
    first.bash("refcoord commit -m One")
    assert stored(solo) == TEXT.replace("one", "a = 1")
    assert owners(solo) == {"notes": {second.name}}
    assert "vanished" not in second.prompt().context


def test_a_plain_failure_runs_once_and_leaves_anothers_line_alone(solo):
    first, _ = sharing_under_a_fixer(solo, "wrong")
    first.bash("refcoord commit -m One", code=1)
    assert solo.read(".git/runs") == "run\n"
    assert "b=2" in solo.read("notes")
