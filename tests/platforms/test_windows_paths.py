"""Each way that Windows spells a file leads to the repository's one name for it."""

import sys

import pytest

from refcoord.claims.arguments import path_target
from refcoord.clients import claude
from refcoord.core.errors import UsageError
from refcoord.git.worktree import find_worktree
from refcoord.install.diagnosis import NOTE
from refcoord.install.doctor import key_exposure
from refcoord.shell.plan import plans_by_worktree
from refcoord.system.installation import python_command
from refcoord.system.paths import account_path

pytestmark = pytest.mark.usefixtures("drives")

ROOT, SHARE, APP = r"C:\Users\Bob\shop", r"\\nas\team\shop", "src/app.py"
SPELLINGS = {
    r"C:\Users\Bob\shop\src\app.py": ROOT,
    r"c:\users\bob\SHOP\Src\App.py": ROOT,
    "C:/Users/Bob/shop/src/app.py": ROOT,
    "/c/Users/Bob/shop/src/app.py": ROOT,
    r"\\?\C:\Users\Bob\shop\src\app.py": ROOT,
    r"src\app.py": ROOT,
    r".\docs\..\src/app.py": ROOT,
    r"\\nas\team\shop\src\app.py": SHARE,
    "//nas/team/shop/src/app.py": SHARE,
    r"\\?\UNC\nas\team\shop\src\app.py": SHARE,
}


def written_by(script):
    plans = plans_by_worktree(script, ROOT)
    return [(tree.root, tree.relative(w.place)) for tree, plan in plans for w in plan.writes]


@pytest.mark.parametrize(("spelling", "root"), SPELLINGS.items())
def test_a_file_in_a_payload_an_argument_and_a_command(spelling, root, monkeypatch):
    monkeypatch.setattr(claude, "is_responder", lambda *_: True)
    call = {"hook_event_name": "PreToolUse", "tool_name": "Write", "session_id": "1"}
    event = claude.parse(call | {"cwd": "/c/Users/Bob/shop", "tool_input": {"file_path": spelling}})
    tree = find_worktree(event.files[0])

    assert (event.folder, tree.root, tree.relative(event.files[0])) == (ROOT, root, APP)
    assert path_target(tree, spelling).text == APP
    assert written_by(f"rm '{spelling}'") == [(root, APP)]


@pytest.mark.parametrize("spelling", [r"D:\shop\a.py", "/d/a.py", ROOT + r"ping\a.py", SHARE])
def test_an_argument_outside_the_tree_is_named_as_such(spelling):
    with pytest.raises(UsageError, match="outside the working tree"):
        path_target(find_worktree(ROOT), spelling)


def test_the_root_is_the_root_in_any_letter_case():
    assert find_worktree(ROOT).relative(ROOT.lower()) == ""


@pytest.mark.parametrize(
    "script",
    [
        "rm /c/Users/Bob/shop/src/app.py",
        "cd /c/Users/Bob/shop/src && echo 1 > app.py 2>/dev/null",
        r'cd "C:\Users\Bob\shop\src"; sed -i s/a/b/ app.py',
        "echo 1 > ~/shop/src/app.py",
        "at=/c/Users/Bob; echo 1 > $at/shop/src/app.py",
        'bash -c "rm $PWD/src/app.py"',
        'bash -c "rm $(git rev-parse --show-toplevel)/src/app.py"',
        "echo 1 > /tmp/../shop/src/app.py",
        "scratch=$(mktemp -d); touch $scratch/a src/app.py",
        "git.exe -C /c/Users/Bob/shop/src rm app.py",
    ],
)
def test_a_git_bash_command(script):
    assert written_by(script) == [(ROOT, APP)]


def test_the_interpreter_is_spelled_for_git_bash(monkeypatch):
    monkeypatch.setattr(sys, "executable", r"C:\Program Files\Python\python.exe")
    assert python_command("refcoord.hook")[0] == "C:/Program Files/Python/python.exe"


def test_the_key_lies_in_the_private_profile():
    assert account_path("key") == r"C:\Users\Bob\.config\refcoord\key"
    assert not list(key_exposure(account_path("key").lower()))


def test_a_home_on_a_share_is_where_git_has_it_and_doctor_points_at_the_key(monkeypatch):
    monkeypatch.setenv("HOMEDRIVE", r"\\nas\team")
    monkeypatch.setenv("HOMEPATH", "\\")
    assert account_path("key") == r"\\nas\team\.config\refcoord\key"
    ((status, advice),) = key_exposure(account_path("key"))
    assert (status, "icacls" in advice) == (NOTE, True)

    monkeypatch.setenv("HOMEDRIVE", "H:")  # not connected
    assert account_path("key").startswith(r"C:\Users\Bob")
