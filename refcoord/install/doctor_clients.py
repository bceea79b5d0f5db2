"""Finding out whether a coding client's hooks work, and whether the client really runs them."""

import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import closing

from refcoord.clone.clone import OWN_CONFIG, Clone
from refcoord.clone.conversations import forget_visits
from refcoord.core.text import shell_word, span
from refcoord.git.run import Git
from refcoord.git.worktree import TEAM_CONFIG, Worktree, find_worktree
from refcoord.install.client_hooks import (
    Scope,
    hooks_disabled_by,
    installed_command,
    installed_scopes,
    settings_path,
)
from refcoord.install.diagnosis import (
    DECOY_PATH,
    NOTE,
    OK,
    PROBLEM,
    Findings,
    decoy_claim,
    run_in_shell,
)
from refcoord.install.hook_entries import SETUPS
from refcoord.system.files import write_atomically

_CONVERSATION = "refcoord-doctor"


def examine_clients(clone: Clone) -> dict[str, Findings]:
    """Examine each client that was set up. Returns the findings by subject."""
    scopes = {client: installed_scopes(client, clone.tree) for client in SETUPS}
    found = {
        client: _examine_client(clone, client, scopes[client])
        for client in SETUPS
        if scopes[client]
    }
    return found | {"clients": _in_general(list(found))}


def client_advice(client: str, tree: Worktree | None) -> list[str]:
    """Say what only the person can do to make this client heed its hooks."""
    advice = SETUPS[client].advice
    state_folder = shell_word(tree.state_dir) if tree else "CLONE/.git/refcoord"
    return advice(state_folder) if advice else []


def _examine_client(clone: Clone, client: str, scopes: list[Scope]) -> Findings:
    setup = SETUPS[client]
    commands = {scope: installed_command(client, scope, clone.tree) for scope in scopes}
    for scope in (scope for scope in scopes if not commands[scope]):
        init = "refcoord init --user" if scope is Scope.USER else "refcoord init"
        repair = f"{init} --client {client}"
        path = settings_path(client, scope, clone.tree)
        yield PROBLEM, f"The hooks in {path} are outdated or incomplete. Run `{repair}`."
    if disabler := hooks_disabled_by(client, clone.tree):
        yield PROBLEM, f"{setup.off_switch} is set. Remove it from {disabler}."
    if sys.platform == "win32" and not setup.runs_on_windows:
        yield PROBLEM, "Its hooks need a POSIX shell, which it lacks on Windows. Run it under WSL."
    elif command := next(filter(None, commands.values()), None):
        yield _try_a_write(client, command)
    yield _last_run(clone, client)
    if scopes == [Scope.TEAM] and (cure := setup.cure_for_subdirectories):
        yield NOTE, f"An agent started in a subdirectory is not guarded. Run `{cure}`."
    yield from ((NOTE, advice) for advice in client_advice(client, clone.tree))


def _try_a_write(client: str, command: str) -> tuple[str, str]:
    """Have the hook judge a write to a claimed file.

    This happens in a scratch repository, so that the made-up session is never seen or published.
    """
    with tempfile.TemporaryDirectory() as scratch:
        git = Git(os.path.realpath(scratch))
        git.raw("init", "--template=")
        write_atomically(os.path.join(git.folder, TEAM_CONFIG), b"")
        tree = find_worktree(git.folder)
        assert tree
        clone = Clone(tree)
        write_atomically(tree.state_path(OWN_CONFIG), b"sync.background = false\n")
        write = SETUPS[client].trial_write(DECOY_PATH)
        payload = write | {"session_id": _CONVERSATION, "cwd": tree.root}
        with closing(clone.db), decoy_claim(clone):
            said = run_in_shell(git, command, json.dumps(payload))
    forget_visits(_CONVERSATION)
    if '"deny"' in said and DECOY_PATH in said:
        return OK, "The installed hook refused a write to a claimed file."
    return PROBLEM, f"The hook let a claimed file be written. Run `refcoord init`. {said}".strip()


def _last_run(clone: Clone, client: str) -> tuple[str, str]:
    if ran := clone.state.hooks_ran_at(client):
        return (
            OK,
            f"The client last started a session with its hooks {span(time.time() - ran)} ago.",
        )
    return NOTE, "The client has not run its hooks here yet. Give it a prompt, then ask again."


def _in_general(clients: list[str]) -> Findings:
    if not clients:
        choices = ", ".join(SETUPS)
        yield PROBLEM, f"None has the hooks. Run `refcoord init --client NAME` with: {choices}."
        return
    yield from ((NOTE, note) for client in clients for note in SETUPS[client].general_notes)
    if sys.platform == "win32" or shutil.which("pwsh"):
        yield NOTE, "PowerShell commands are checked only after they run."
