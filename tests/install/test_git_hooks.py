"""Living with other git hooks, with a stand-in for refcoord's own hook program."""

import shutil
import sys

import pytest

from refcoord.core.errors import RefcoordError
from tests.install.support import (
    OURS,
    HookedCheckout,
    act_as,
    path_without_refcoord,
    record,
    snapshot,
    write_script,
)
from tests.support.systems import needs_permissions

BOTH = [OURS[0], "theirs", *OURS[1:]]
PLACES = ["own folder", "global folder", "tracked folder", "linked folder", "linked scripts"]


def give_hooks(repo, place, scripts):
    """Set the user's hooks up in one of the usual ways. Returns the folder that has them."""
    folder = {"own folder": repo.hooks, "global folder": repo.machine.home / "hooks"}.get(
        place, repo.path / "githooks"
    )
    for name, body in scripts.items():
        write_script(folder / name, body)
    if folder.name == "githooks":
        repo.git("add", folder)
        repo.git("commit", "--allow-empty", "-m", "Share hooks")
    if place == "global folder":
        repo.git("config", "--global", "core.hooksPath", "~/hooks")
    elif place == "tracked folder":
        repo.git("config", "core.hooksPath", "githooks")
    elif place == "linked folder":
        shutil.rmtree(repo.hooks)
        repo.hooks.symlink_to("../githooks")
    elif place == "linked scripts":
        for name in scripts:
            (repo.hooks / name).symlink_to(f"../../githooks/{name}")
    return folder


@pytest.fixture(params=PLACES)
def place(request):
    return request.param


@pytest.fixture(params=["own folder", "global folder"])
def hooked(request, repo):
    """Installed in each of the two ways, beside a pre-commit hook of the user's."""
    give_hooks(repo, request.param, {"pre-commit": record("theirs")})
    repo.install()
    return repo


def test_a_clone_without_hooks_gets_four_scripts_and_no_setting(repo):
    before = repo.hook_files()
    assert len(repo.problems()) == len(OURS)
    repo.install()
    assert repo.commit_and_push() == OURS
    assert len(repo.hook_files().items() - before.items()) == len(OURS)
    repo.uninstall()
    assert repo.hook_files() == before


def test_a_clone_without_a_hooks_folder(repo):
    shutil.rmtree(repo.hooks)
    repo.install()
    assert repo.commit_and_push() == OURS


def test_both_run_once_and_uninstall_restores_every_byte(repo, place):
    folder = give_hooks(repo, place, {"pre-commit": f"{record('theirs')}\nexit 0"})
    before, shared = repo.hook_files(), snapshot(folder, repo.machine.home / ".gitconfig")
    repo.install()
    installed = repo.hook_files()
    repo.install()
    assert repo.hook_files() == installed
    assert repo.commit_and_push() == BOTH
    assert repo.git("status", "--porcelain").out == ""
    if place != "own folder":
        assert snapshot(folder, repo.machine.home / ".gitconfig") == shared
    repo.uninstall()
    assert repo.hook_files() == before
    assert repo.commit_and_push() == ["theirs"]


def test_theirs_keeps_its_name_arguments_and_input(repo, place):
    received = repo.machine.home / "received"
    give_hooks(
        repo,
        place,
        {"pre-push": '{ cd "${0%/*}"; echo "$PWD ${0##*/}"; echo "$@"; cat; } >"$HOME/received"'},
    )
    # More than a pipe holds, and names that a careless shell would expand.
    tags = "".join(f"create refs/tags/$HOME`id`{number} HEAD\n" for number in range(600))
    repo.git("update-ref", "--stdin", stdin=tags)
    repo.git("push", "--dry-run", "--tags")
    before = received.read_text()
    received.unlink()
    repo.install()
    repo.git("push", "--dry-run", "--tags")
    assert received.read_text() == before
    ours = (repo.machine.home / "ours-received").read_text()
    assert ours == "pre-push " + before.partition("\n")[2]


def test_a_push_of_nothing_gives_theirs_no_empty_line(repo, place):
    give_hooks(repo, place, {"pre-push": f"while read -r line; do {record('a ref')}; done"})
    repo.git("push", "origin", "main")
    repo.ran()
    repo.install()
    repo.git("push", "origin", "main")
    assert repo.ran() == ["ours pre-push"]


def test_their_slow_refusal_stands(repo, place):
    give_hooks(repo, place, {"pre-push": "sleep 1; echo 'tests failed' >&2; exit 7"})
    repo.install()
    assert "tests failed" in repo.git("push", "origin", "main", code=1).err
    assert repo.ran() == ["ours pre-push"]


def test_only_exit_code_3_refuses(hooked):
    hooked.git("commit", "--allow-empty", "-m", "No", env={"OUR_EXIT": "3"}, code=1)
    hooked.git("push", "origin", "main", env={"OUR_EXIT": "3"}, code=1)
    for code in ("1", "2", "127"):
        assert hooked.commit_and_push(env={"OUR_EXIT": code}) == BOTH


@pytest.mark.parametrize("shebang", ["#!/bin/sh -eu", "#!/usr/bin/env bash"])
def test_a_strict_shell_survives_a_broken_refcoord(repo, shebang):
    write_script(repo.hooks / "pre-push", record("theirs"), shebang)
    repo.install()
    assert repo.commit_and_push(env={"OUR_EXIT": "1"}) == [*OURS, "theirs"]


def test_a_removed_refcoord_blocks_nothing_and_is_reported(hooked, monkeypatch):
    hooked.launcher.unlink()
    hooked.machine.env["PATH"] = path_without_refcoord()
    act_as(hooked.machine, monkeypatch)
    assert hooked.commit({"a": "1"}).err == ""
    assert hooked.commit_and_push() == ["theirs"]
    assert ["cannot start refcoord" in line for line in hooked.problems()] == [True] * len(OURS)


@pytest.mark.parametrize(
    "header", [f"#!{sys.executable}", f"#!/bin/sh\n'''exec' '{sys.executable}' \"$0\"\n'''"]
)
def test_a_hook_in_another_language_is_left_as_it_is(repo, header):
    body = "import os; print('theirs', file=open(os.environ['HOME'] + '/ran', 'a'))"
    write_script(repo.hooks / "pre-commit", body, header)
    before = snapshot(repo.hooks)
    repo.install()
    assert repo.commit_and_push() == BOTH
    assert snapshot(repo.hooks) == before


@needs_permissions
def test_a_hook_that_is_switched_off_stays_off(repo):
    write_script(repo.hooks / "pre-commit", record("theirs"))
    (repo.hooks / "pre-commit").chmod(0o644)
    repo.install()
    assert repo.commit_and_push() == OURS


@pytest.mark.parametrize(
    "damage",
    [
        lambda script: script.unlink(),
        pytest.param(lambda script: script.chmod(0o644), marks=needs_permissions),
        lambda script: script.write_bytes(script.read_bytes().replace(b"-ne 3", b"-ne 4")),
    ],
    ids=["deleted", "switched off", "another version"],
)
def test_damage_is_reported_and_repaired(hooked, damage):
    folder = hooked.path / hooked.git("rev-parse", "--git-path", "hooks").out.strip()
    damage(folder / "pre-push")
    assert hooked.problems() == ["Git does not run refcoord's pre-push hook. Run `refcoord init`."]
    hooked.install()
    assert hooked.commit_and_push() == BOTH


def test_commands_added_around_our_block_are_kept(repo):
    repo.install()
    script = repo.hooks / "pre-commit"
    shebang, _, rest = script.read_text().partition("\n")
    write_script(script, f"{record('above')}\n{rest}{record('below')}", shebang)
    assert len(repo.problems()) == 1
    repo.install()
    assert repo.commit_and_push()[:3] == ["ours pre-commit", "above", "below"]
    repo.uninstall()
    assert repo.commit_and_push() == ["above", "below"]


def test_every_hook_of_a_global_folder_keeps_running(repo):
    folder = give_hooks(repo, "global folder", {"commit-msg": record("commit-msg")})
    write_script(repo.hooks / "pre-commit", record("hidden by the setting"))
    repo.install()
    write_script(folder / "prepare-commit-msg", record("added later"))
    assert repo.commit_and_push() == [*OURS[:2], "added later", "commit-msg", *OURS[2:]]

    write_script(folder / "reference-transaction", 'cat >>"$HOME/refs"')
    assert ["your reference-transaction hook" in line for line in repo.problems()] == [True]
    repo.install()
    repo.git("branch", "topic")
    assert "refs/heads/topic" in (repo.machine.home / "refs").read_text()


def test_a_global_hook_that_calls_the_clones_own_does_not_repeat_ours(repo):
    write_script(repo.hooks / "pre-commit", record("theirs"))
    repo.install()
    give_hooks(repo, "global folder", {"pre-commit": "exec .git/hooks/pre-commit"})
    assert len(repo.problems()) == len(OURS)
    repo.install()
    assert repo.commit_and_push() == BOTH


@pytest.mark.parametrize("nowhere", ["", "/dev/null"])
def test_hooks_that_the_setting_switches_off_stay_off(repo, nowhere):
    write_script(repo.hooks / "pre-commit", record("theirs"))
    repo.git("config", "core.hooksPath", nowhere)
    repo.install()
    assert repo.commit_and_push() == OURS


def test_later_changes_of_the_setting_take_effect(repo):
    give_hooks(repo, "global folder", {"pre-commit": record("global")})
    write_script(repo.hooks / "pre-commit", record("own"))
    write_script(repo.path / "other/pre-commit", record("other"))
    repo.install()
    repo.git("config", "core.hooksPath", "other")
    assert repo.commit_and_push() == [OURS[0], "other", *OURS[1:]]
    repo.git("config", "--unset", "core.hooksPath")
    repo.git("config", "--global", "--unset", "core.hooksPath")
    assert repo.commit_and_push() == [OURS[0], "own", *OURS[1:]]
    repo.install()
    assert repo.git("config", "core.hooksPath", code=1).out == ""
    assert repo.commit_and_push() == [OURS[0], "own", *OURS[1:]]


def test_a_setting_included_after_ours_is_reported_and_repaired(repo):
    give_hooks(repo, "global folder", {})
    repo.install()
    write_script(repo.path / "other/pre-commit", record("theirs"))
    repo.write("team.gitconfig", "[core]\nhooksPath = other\n")
    repo.git("config", "include.path", "../team.gitconfig")
    assert len(repo.problems()) == len(OURS)
    repo.install()
    assert repo.commit_and_push() == BOTH


def test_a_setting_in_the_environment_is_reported(repo, monkeypatch):
    for name, value in {"COUNT": "1", "KEY_0": "core.hooksPath", "VALUE_0": "/dev/null"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert ["GIT_CONFIG_" in line for line in repo.problems()] == [True]


def test_a_linked_worktree_is_covered_and_can_install(repo, place):
    give_hooks(repo, place, {"pre-commit": record("theirs")})
    before = repo.hook_files()
    linked = repo.add_worktree()
    linked.install()
    assert linked.commit_and_push() == repo.commit_and_push() == BOTH
    repo.uninstall()
    assert repo.hook_files() == before


def test_a_worktree_with_a_hooks_folder_of_its_own(repo):
    linked = repo.add_worktree()
    write_script(linked.path / "other/pre-commit", record("theirs"))
    linked.git("config", "extensions.worktreeConfig", "true")
    linked.git("config", "--worktree", "core.hooksPath", "other")
    before = snapshot(repo.path / ".git/worktrees/linked/config.worktree")
    repo.install()
    assert linked.commit_and_push() == BOTH
    assert repo.commit_and_push() == OURS
    repo.uninstall()
    assert snapshot(*before) == before


def test_a_moved_clone_keeps_all_hooks(hooked):
    linked = hooked.add_worktree()
    moved = hooked.move()
    assert moved.problems() == []
    assert moved.commit_and_push() == BOTH
    moved.git("worktree", "repair")
    assert "theirs" in linked.commit_and_push()
    moved.install()
    assert linked.commit_and_push() == BOTH


def test_deleting_refcoords_folder_gives_the_users_hooks_back(repo):
    give_hooks(repo, "global folder", {"pre-commit": record("theirs")})
    repo.install()
    shutil.rmtree(repo.path / ".git/refcoord")
    assert repo.commit_and_push() == ["theirs"]


def test_a_clone_with_an_awkward_path(world, monkeypatch, place):
    repo = HookedCheckout.create(world, monkeypatch, "Zoë's [old] $hop; #1")
    give_hooks(repo, place, {"pre-commit": record("theirs")})
    repo.install()
    assert repo.add_worktree().commit_and_push() == repo.commit_and_push() == BOTH


def test_a_hook_installed_into_the_forwarding_folder_is_never_lost(repo):
    give_hooks(repo, "global folder", {"pre-commit": record("theirs")})
    repo.install()
    stray = repo.path / ".git/refcoord/forwarding-hooks/pre-commit"
    write_script(stray, "", "#!/usr/bin/env ruby")
    with pytest.raises(RefcoordError, match="Move it to"):
        repo.install()
    write_script(stray, record("stray"))
    repo.install()
    assert repo.commit_and_push() == [*BOTH[:2], "stray", *BOTH[2:]]
    repo.uninstall()
    assert "stray" in (repo.hooks / "pre-commit").read_text()
