import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refcoord.core.errors import RefcoordError
from refcoord.install.client_hooks import (
    Scope,
    hooks_disabled_by,
    install_client,
    installed_command,
    settings_path,
    uninstall_client,
)
from refcoord.install.settings_json import with_member, without_member
from tests.install.support import snapshot
from tests.support.systems import needs_permissions

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "refcoord who # é"}]}
ORIGINALS = {
    "empty": b"",
    "empty object": b"{ }",
    "empty hooks": b'{"hooks": {}}\n',
    "empty event": b'{"hooks": {"PreToolUse": [], "Stop": [{"matcher": ""}]}}\n',
    "one line": json.dumps({"hooks": {"PreToolUse": [THEIRS]}, "model": "x"}).encode(),
    "windows": '\ufeff{\r\n\t"env": {"NAME": "Zoë \\u00e9"},\r\n\t"n": 1.50\r\n}'.encode(),
    "half a pair": b'{"hooks": {"Stop": [{"hooks": [{"command": "\\ud800"}]}]}}',
}


@pytest.fixture
def team_file(repo):
    path = repo.path / ".claude/settings.json"
    path.parent.mkdir()
    return path


def install(repo, scope=Scope.TEAM):
    return install_client("claude", scope, repo.tree)


def uninstall(repo, scope=Scope.TEAM):
    return uninstall_client("claude", scope, repo.tree)


def command(repo, scope=Scope.TEAM):
    return installed_command("claude", scope, repo.tree)


def test_all_scopes_get_the_same_portable_hooks_and_leave_no_trace(repo):
    before = snapshot(repo.path, repo.machine.home)
    [content] = {install(repo, scope).read_text() for scope in Scope}
    assert str(repo.machine.home) not in content
    assert sys.prefix not in content
    assert [install(repo, scope) for scope in Scope] == [None] * 3
    assert repo.git("status", "--porcelain", "-uall").out == "?? .claude/settings.json\n"
    assert all(uninstall(repo, scope) for scope in Scope)
    assert [uninstall(repo, scope) for scope in Scope] == [None] * 3
    assert snapshot(repo.path, repo.machine.home) == before
    assert not (repo.path / ".claude").exists()
    assert not (repo.machine.home / ".claude").exists()


@pytest.mark.parametrize("original", ORIGINALS.values(), ids=ORIGINALS)
def test_uninstall_restores_the_original_bytes(repo, team_file, original):
    team_file.write_bytes(original)
    assert command(repo) is None
    assert install(repo) == team_file
    assert command(repo)
    assert uninstall(repo) == team_file
    assert team_file.read_bytes() == original


def test_the_rest_of_the_file_keeps_its_bytes_and_ours_takes_its_style(repo, team_file):
    team_file.write_bytes(ORIGINALS["windows"])
    installed = install(repo).read_bytes()
    kept = ORIGINALS["windows"].removesuffix(b"\r\n}")
    assert installed.startswith(kept + b',\r\n\t"hooks": {\r\n\t\t"SessionStart"')
    assert installed.count(b"\n") == installed.count(b"\r\n")
    assert installed.endswith(b"\r\n}")


def test_later_changes_survive_uninstall(repo):
    file = install(repo)
    settings = json.loads(file.read_text()) | {"model": "x"}
    settings["hooks"]["PreToolUse"].append(THEIRS)
    settings["hooks"]["SessionEnd"][0]["hooks"] += THEIRS["hooks"]
    file.write_text(json.dumps(settings))
    assert install(repo) is None
    uninstall(repo)
    assert json.loads(file.read_bytes()) == {
        "hooks": {"PreToolUse": [THEIRS], "SessionEnd": [{"hooks": THEIRS["hooks"]}]},
        "model": "x",
    }
    assert "é" in file.read_bytes().decode()


def test_a_teammate_without_the_original_removes_only_our_entries(repo, team_file):
    team_file.write_bytes(ORIGINALS["windows"])
    install(repo)
    [backup] = (repo.path / ".git/refcoord").iterdir()
    backup.unlink()
    uninstall(repo)
    assert team_file.read_bytes() == ORIGINALS["windows"]


def test_entries_of_another_version_are_replaced(repo, team_file):
    team_file.write_bytes(ORIGINALS["one line"])
    current = install(repo).read_bytes()
    team_file.write_bytes(current.replace(b"exit 0", b"true").replace(b"SubagentStop", b"Retired"))
    assert command(repo) is None
    assert install(repo).read_bytes() == current
    uninstall(repo)
    assert team_file.read_bytes() == ORIGINALS["one line"]


@pytest.mark.parametrize(
    "content",
    [
        b"{",
        b"\xff",
        b"[]",
        b'{"hooks": []}',
        b'{"hooks": {"Stop": {}}}',
        b'{"hooks": {"Stop": [1]}}',
    ],
)
@pytest.mark.parametrize("action", [install, command])
def test_a_broken_file_is_named_and_nothing_changes(repo, content, action):
    repo.write(".claude/settings.local.json", content)
    before = snapshot(repo.path)
    with pytest.raises(RefcoordError, match=r"^[^\n]*settings\.local\.json[^\n]*Fix it"):
        action(repo, Scope.CLONE)
    assert uninstall(repo, Scope.CLONE) is None  # it holds nothing of ours
    assert snapshot(repo.path) == before


def test_a_clone_file_that_the_user_replaced_stays_ignored(repo):
    install(repo, Scope.CLONE).write_text('{"env": {"TOKEN": "private"}}')
    uninstall(repo, Scope.CLONE)
    assert repo.git("status", "--porcelain").out == ""


@needs_permissions
def test_a_private_file_behind_a_link_stays_so(repo, team_file):
    target = repo.machine.home / "dotfile.json"
    target.write_text("{}")
    target.chmod(0o600)
    team_file.symlink_to(target)
    before = snapshot(team_file, target)
    install(repo)
    assert "refcoord" in target.read_text()
    [backup] = (repo.path / ".git/refcoord").iterdir()
    assert {file.stat().st_mode & 0o777 for file in (target, backup)} == {0o600}
    uninstall(repo)
    assert snapshot(team_file, target) == before


def test_the_clones_file_is_in_the_main_worktree(repo):
    assert install(repo.add_worktree(), Scope.CLONE) == repo.path / ".claude/settings.local.json"
    assert repo.git("status", "--porcelain").out == ""


def test_an_ignored_file_needs_no_exclusion(repo):
    repo.write(".gitignore", "*.local.json\n")
    before = repo.read(".git/info/exclude")
    install(repo, Scope.CLONE)
    assert repo.read(".git/info/exclude") == before


def test_a_clones_file_that_the_user_adopted_stays_ignored(repo):
    file = install(repo, Scope.CLONE)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"model": "x"}))
    uninstall(repo, Scope.CLONE)
    assert json.loads(file.read_text()) == {"model": "x"}
    assert repo.git("status", "--porcelain").out == ""


def test_user_scope_needs_no_repository_and_follows_the_variable(repo, monkeypatch):
    folder = repo.machine.home / "elsewhere"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder))
    assert install_client("claude", Scope.USER, None) == folder / "settings.json"
    assert installed_command("claude", Scope.USER, None)
    assert hooks_disabled_by("claude", None) is None
    uninstall_client("claude", Scope.USER, None)
    assert not folder.exists()


def test_the_narrowest_file_decides_whether_hooks_are_disabled(repo):
    for scope, disabled in {Scope.USER: True, Scope.TEAM: False, Scope.CLONE: True}.items():
        path = settings_path("claude", scope, repo.tree)
        repo.write(path, json.dumps({"disableAllHooks": disabled}))
        assert hooks_disabled_by("claude", repo.tree) == (path if disabled else None)


TRICKY_TEXT = st.text('{}[],:"\\ \né', max_size=4)
VALUES = st.recursive(
    st.none() | st.integers() | TRICKY_TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TRICKY_TEXT, inner),
    max_leaves=4,
)


@given(st.dictionaries(TRICKY_TEXT, VALUES), TRICKY_TEXT, VALUES, st.sampled_from([None, 0, "\t"]))
def test_editing_json_text_agrees_with_editing_its_value(members, name, value, indent):
    text = with_member(json.dumps(members, indent=indent), name, value)
    assert json.loads(text) == members | {name: value}
    members.pop(name, None)
    assert json.loads(without_member(text, name)) == members
