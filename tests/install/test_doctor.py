"""`doctor`: what it proves, what it admits, and that it leaves no trace."""

import json

from tests.install.support import record, write_script
from tests.support.systems import needs_permissions, needs_posix_clients
from tests.support.world import PAYLOADS

ALL_CLIENTS = ("--client", "claude", "--client", "codex", "--client", "gemini")


def findings(checkout, status, code=0):
    """All that is said with this status, by subject."""
    found = {}
    for check in checkout.refcoord("doctor", "--json", code=code).json["checks"]:
        if check["status"] == status:
            found[check["subject"]] = found.get(check["subject"], "") + check["detail"]
    return found


@needs_permissions
def test_it_names_each_fault_and_init_repairs_the_hooks(world, alice):
    (alice.path / ".git/hooks/pre-push").unlink()
    for settings in (alice.path / ".claude").glob("settings*.json"):
        settings.unlink()
    (alice.machine.home / ".config/refcoord/key").chmod(0o644)
    alice.git("remote", "set-url", "origin", world.root / "gone.git")
    found = findings(alice, "problem", code=1)
    assert found.keys() == {"git hooks", "clients", "identity", "remote"}

    alice.run("sh", "-c", found["identity"].partition("Run: ")[2])
    alice.git("remote", "set-url", "origin", world.url)
    alice.refcoord("init")
    assert findings(alice, "problem") == {}


def test_a_client_that_was_never_set_up_is_left_out(solo):
    solo.write(".gemini/settings.json", "// a comment\n{}\n")
    said = solo.refcoord("doctor").out
    assert "codex" not in said
    assert "gemini" not in said
    assert "Cursor and Copilot CLI" in said


@needs_posix_clients
def test_each_client_is_tried_and_told_apart_from_having_really_run(solo):
    solo.refcoord("init", *ALL_CLIENTS)
    clients = ("claude", "codex", "gemini")
    proven, notes = findings(solo, "ok"), findings(solo, "note")
    assert all("refused a write" in proven[client] for client in clients)
    assert all("has not run its hooks" in notes[client] for client in clients)
    assert "/hooks" in notes["codex"]
    assert "subdirectory" in notes["gemini"]

    start = json.loads((PAYLOADS / "codex/SessionStart-startup.json").read_text())
    solo.run("refcoord-hook", stdin=json.dumps(start | {"cwd": str(solo.path)}))
    proven = findings(solo, "ok")
    assert [client for client in clients if " ago" in proven[client]] == ["codex"]


def test_a_hook_that_lets_the_write_pass_is_a_problem(solo):
    solo.refcoord("init", *ALL_CLIENTS)
    solo.write(solo.machine.home / ".config/refcoord/launcher", "exit 0\n")
    assert findings(solo, "problem", code=1).keys() == {"git hooks", "claude", "codex", "gemini"}


@needs_posix_clients
def test_outdated_hooks_in_any_scope_come_with_their_repair(solo):
    solo.refcoord("init", "--user", "--client", "codex")
    file = solo.machine.home / ".codex/hooks.json"
    file.write_text(file.read_text().replace("apply_patch|", ""))
    solo.run("sh", "-c", findings(solo, "problem", code=1)["codex"].split("`")[1])
    assert findings(solo, "problem") == {}


def test_it_runs_none_of_the_users_hooks_and_leaves_no_session(world):
    alice = world.found()
    folder = alice.machine.home / "hooks"
    for hook in ("post-index-change", "reference-transaction", "pre-commit", "pre-push"):
        # The remote is on this machine too, and its hooks are not the clone's.
        write_script(folder / hook, f'[ "$PWD" = "{world.remote}" ] || {record(hook)}')
    alice.git("config", "--global", "core.hooksPath", folder)
    alice.refcoord("init", *ALL_CLIENTS)
    (alice.machine.home / "ran").write_text("")

    alice.refcoord("doctor")

    assert (alice.machine.home / "ran").read_text() == ""
    assert alice.sql("SELECT * FROM sessions") == alice.sql("SELECT * FROM claims") == []
