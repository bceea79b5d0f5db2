"""A commit under the real pre-commit framework and lint-staged, beside another session's work."""

import json
import os
from pathlib import Path

import pytest

from tests.support.holding import GO_FILE, PAUSE, add_hook, change_go_file, committing, paused

TOOLS = Path(__file__).parents[2] / ".tools"
PRE_COMMIT_CONFIG = """\
repos:
  - repo: local
    hooks:
      - {id: pause, name: pause, entry: sh pause, language: system}
"""


def adopt(tree, manager):
    folders = ("lint-staged/node_modules/.bin", "npm/node_modules/.bin", "pre-commit/bin")
    paths = [str(TOOLS / folder) for folder in folders]
    tree.machine.env["PATH"] = os.pathsep.join([tree.machine.env["PATH"], *paths])
    files = {"shop.go": GO_FILE, "pause": PAUSE}
    if manager == "pre-commit":
        tree.commit(files | {".pre-commit-config.yaml": PRE_COMMIT_CONFIG})
        tree.run("pre-commit", "install")
        return
    tree.commit(files | {".lintstagedrc.json": json.dumps({"*": "sh pause"})})
    if manager == "lint-staged":
        add_hook(tree, "lint-staged")
    else:
        tree.commit({".husky/pre-commit": "lint-staged\n"})
        tree.run("husky")
        tree.refcoord("init")


@pytest.mark.parametrize("tool", ["git", "refcoord"])
@pytest.mark.parametrize("manager", ["pre-commit", "lint-staged", "husky and lint-staged"])
def test_an_edit_during_anothers_commit_is_turned_back_and_nothing_is_lost(solo, manager, tool):
    adopt(solo, manager)
    ann, ben = solo.agent(), solo.agent()
    # Of a file that both have changed, lint-staged sets aside what is not staged.
    ben.replace("shop.go", "package shop\n", "// The shop.\npackage shop\n")
    if tool == "git":
        ben.bash("git add shop.go")
    ben.write("src/app.py")
    ann.edit("README.md", "Shop", "Store")
    ann.edit("shop.go", "func Old", "func Older")
    whole = change_go_file(ann)
    with paused(solo, committing(ben, tool, "src/app.py")):
        assert "New" not in solo.read("shop.go")
        assert "try again" in ann.replace("shop.go", "Println()", "Println(1)").denied
        assert ann.prompt().silent
    assert solo.git("show", "HEAD:shop.go").out == "// The shop.\n" + GO_FILE
    assert solo.read("shop.go") == whole
    assert ann.prompt().silent
    assert ann.replace("shop.go", "Println()", "Println(1)").silent
    ann.refcoord("commit", "-m", "Theirs")
    assert solo.git("show", "HEAD:shop.go").out == whole.replace("Println()", "Println(1)")
    assert solo.git("status", "--porcelain").out == ""


def test_a_commit_in_a_sandbox_with_its_own_process_ids_holds_those_outside(solo):
    adopt(solo, "pre-commit")
    ann, ben = solo.agent(), solo.agent()
    whole = change_go_file(ann)
    ben.write("src/app.py")
    ben.git("add", "src/app.py")
    sandbox = ("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc")
    with paused(solo, lambda: solo.run(*sandbox, "git", "commit", "-m", "Mine", env=ben.env)):
        assert "try again" in ann.bash("cat shop.go").denied
    assert ann.bash("cat shop.go").result.out == whole
