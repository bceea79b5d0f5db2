"""Our git hooks beside the real husky, lefthook, pre-commit framework and Git LFS."""

import os
from pathlib import Path

import pytest

from tests.install.support import OURS, HookedCheckout, act_as, record, snapshot, write_script

TOOLS = Path(__file__).parents[2] / ".tools"
PRE_COMMIT_CONFIG = """\
repos:
  - repo: local
    hooks:
      - {id: commit, name: commit, entry: ./log commit, stages: [pre-commit], <<: &always {
          language: system, always_run: true, pass_filenames: false}}
      - {id: push, name: push, entry: ./log push, stages: [pre-push], <<: *always}
"""
LEFTHOOK_CONFIG = """\
pre-commit: {commands: {log: {run: ./log commit}}}
pre-push: {commands: {log: {run: ./log push}}}
"""
# For each manager, its committed files and the command that installs its hooks.
MANAGERS = {
    "husky": ({".husky/pre-commit": "./log commit", ".husky/pre-push": "./log push"}, ["husky"]),
    "lefthook": ({"lefthook.yml": LEFTHOOK_CONFIG}, ["lefthook", "install"]),
    "pre-commit": (
        {".pre-commit-config.yaml": PRE_COMMIT_CONFIG},
        ["pre-commit", "install", "-t", "pre-commit", "-t", "pre-push"],
    ),
}
BOTH = [OURS[0], "commit", *OURS[1:], "push"]


def path_with_tools(machine, newest_git):
    folders = [TOOLS / "npm/node_modules/.bin", TOOLS / "pre-commit/bin", machine.env["PATH"]]
    folders.insert(0 if newest_git else len(folders), TOOLS / "conda/bin")
    return os.pathsep.join(map(str, folders))


@pytest.fixture(params=["system git", "newest git"])
def repo(request, world, monkeypatch):
    repo = HookedCheckout.create(world, monkeypatch)
    repo.machine.env["PATH"] = path_with_tools(repo.machine, request.param == "newest git")
    act_as(repo.machine, monkeypatch)
    write_script(repo.path / "log", 'echo "$1" >>"$HOME/ran"')
    repo.git("add", "log")
    repo.git("commit", "-m", "Add a logger")
    repo.git("push", "-u", "origin", "main")
    return repo


def adopt(repo, manager):
    files, install = MANAGERS[manager]
    repo.commit(files)
    repo.ran()
    repo.run(*install)


def reinstall(repo, manager):
    repo.run(*MANAGERS[manager][1])


def assert_both_run_or_init_repairs_it(repo):
    if problems := repo.problems():
        assert all("refcoord init" in line for line in problems)
        assert [line for line in repo.commit_and_push() if line not in OURS] == ["commit", "push"]
        repo.install()
    assert repo.commit_and_push() == BOTH


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_manager_installed_first(repo, manager):
    adopt(repo, manager)
    before = repo.hook_files(), snapshot(repo.path / ".husky")
    repo.install()
    assert repo.commit_and_push() == BOTH
    reinstall(repo, manager)
    assert bool(repo.problems()) == (manager == "lefthook")
    assert_both_run_or_init_repairs_it(repo)
    repo.uninstall()
    assert (repo.hook_files(), snapshot(repo.path / ".husky")) == before


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_manager_installed_later(repo, manager):
    repo.install()
    adopt(repo, manager)
    assert bool(repo.problems()) == (manager != "pre-commit")
    assert_both_run_or_init_repairs_it(repo)
    reinstall(repo, manager)
    assert_both_run_or_init_repairs_it(repo)
    repo.uninstall()
    assert repo.commit_and_push() == ["commit", "push"]
    assert not any(b"# >>> refcoord" in content for content, _ in repo.hook_files().values())


def test_lefthook_reinstalled_into_the_forwarding_folder_runs_once(repo):
    write_script(repo.hooks / "post-commit", "", "#!/usr/bin/env node")
    adopt(repo, "lefthook")
    repo.install()
    reinstall(repo, "lefthook")
    assert_both_run_or_init_repairs_it(repo)


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_real_claim_stops_a_commit_beside_a_manager(alice, bob, manager):
    bob.machine.env["PATH"] = path_with_tools(bob.machine, newest_git=True)
    write_script(bob.path / "log", "exit 0")
    files, install = MANAGERS[manager]
    bob.commit(files)
    bob.run(*install)
    bob.refcoord("init")
    bob.refcoord("doctor")
    alice.refcoord("claim", "src/auth.py")
    bob.refcoord("sync")
    assert "Alice" in bob.commit({"src/auth.py": "auth = 2\n"}, code=1).text


def test_husky_in_a_fresh_clone_needs_no_second_init(repo):
    repo.commit(MANAGERS["husky"][0])
    repo.install()
    repo.run("husky")
    assert repo.commit_and_push() == BOTH


@pytest.mark.parametrize("order", ["ours first", "framework first"])
def test_the_framework_keeps_the_users_older_hook_and_ours(repo, order):
    write_script(repo.hooks / "pre-commit", record("older"))
    if order == "ours first":
        repo.install()
    adopt(repo, "pre-commit")
    repo.install()
    reinstall(repo, "pre-commit")
    assert repo.commit_and_push() == [BOTH[0], "older", *BOTH[1:]]
    repo.git("commit", "--allow-empty", "-m", "No", env={"OUR_EXIT": "3"}, code=1)
    repo.run("pre-commit", "uninstall", "-t", "pre-commit", "-t", "pre-push")
    assert repo.commit_and_push() == [OURS[0], "older", *OURS[1:]]


@pytest.mark.parametrize("order", ["ours first", "lfs first"])
def test_git_lfs_still_uploads(world, repo, order):
    if order == "ours first":
        repo.install()
    repo.git("lfs", "install", "--skip-repo")
    repo.git("lfs", "track", "*.bin")
    repo.commit({"large.bin": "large"})
    repo.ran()
    if order == "ours first":
        assert ["git lfs update --force" in line for line in repo.problems()] == [True]
        repo.git("lfs", "update", "--force")
    repo.install()
    assert repo.commit_and_push() == OURS
    assert any(world.remote.glob("lfs/objects/*/*/*"))


@pytest.mark.parametrize("repo", ["newest git"], indirect=True)
def test_hooks_defined_in_configuration_run_once_and_never_for_the_probe(repo):
    repo.git("config", "hook.log.event", "pre-commit")
    repo.git("config", "hook.log.command", "./log commit")
    repo.install()
    assert sorted(repo.commit_and_push()) == sorted([*OURS, "commit"])
