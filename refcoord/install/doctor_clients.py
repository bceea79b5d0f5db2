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
from refcoord.core.model import CLAUDE, CODEX, GEMINI
from refcoord.core.text import shell_word, span
from refcoord.git.run import Git
from refcoord.git.worktree import TEAM_CONFIG, Worktree, find_worktree
from refcoord.install.client_hooks import (
    CLIENTS,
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
from refcoord.system.files import write_atomically

_CONVERSATION = "refcoord-doctor"
# How each client asks to write the decoy.
_WRITES = {
    CLAUDE: {
        "hook_event_name": "PreToolUse",
        "tool_name": "Write",
        "tool_input": {"file_path": DECOY_PATH, "content": ""},
    },
    CODEX: {
        "hook_event_name": "PreToolUse",
        "turn_id": "1",
        "tool_name": "apply_patch",
        "tool_input": {"command": f"*** Begin Patch\n*** Add File: {DECOY_PATH}\n*** End Patch\n"},
    },
    GEMINI: {
        "hook_event_name": "BeforeTool",
        "timestamp": "1970-01-01T00:00:00Z",
        "tool_name": "write_file",
        "tool_input": {"file_path": DECOY_PATH, "content": ""},
    },
}
# With the team's file alone, these miss an agent that starts in a subdirectory.
_CURES_FOR_SUBDIRECTORIES = {
    CLAUDE: "refcoord init",
    GEMINI: "refcoord init --user --client gemini",
}


def examine_clients(clone: Clone) -> dict[str, Findings]:
    """By subject. A client that was never set up is left out."""
    scopes = {client: installed_scopes(client, clone.tree) for client in CLIENTS}
    found = {client: _client(clone, client, scopes[client]) for client in CLIENTS if scopes[client]}
    return found | {"clients": _in_general(list(found))}


def client_advice(client: str, tree: Worktree | None) -> list[str]:
    """What only the person can do to make this client heed its hooks."""
    if client == CODEX:
        folder = shell_word(tree.state_dir) if tree else "CLONE/.git/refcoord"
        return [
            "Codex skips hooks that are new or changed until you approve them there with /hooks.",
            "Codex's sandbox makes .git read-only. To let its agent claim and send, start it "
            f"with: codex --add-dir {folder}",
        ]
    if client == GEMINI:
        return ["Gemini CLI runs a repository's hooks only in a folder that you have it trust."]
    return []


def _client(clone: Clone, client: str, scopes: list[Scope]) -> Findings:
    commands = {scope: installed_command(client, scope, clone.tree) for scope in scopes}
    for scope in (scope for scope in scopes if not commands[scope]):
        repair = f"refcoord init {'--user ' * (scope is Scope.USER)}--client {client}"
        path = settings_path(client, scope, clone.tree)
        yield PROBLEM, f"The hooks in {path} are outdated or incomplete. Run `{repair}`."
    if client == CLAUDE and (disabler := hooks_disabled_by(client, clone.tree)):
        yield PROBLEM, f"disableAllHooks is set. Remove it from {disabler}."
    if sys.platform == "win32" and client != CLAUDE:
        yield PROBLEM, "Its hooks need a POSIX shell, which it lacks on Windows. Run it under WSL."
    elif command := next(filter(None, commands.values()), None):
        yield _try_a_write(client, command)
    yield _last_run(clone, client)
    if scopes == [Scope.TEAM] and (cure := _CURES_FOR_SUBDIRECTORIES.get(client)):
        yield NOTE, f"An agent started in a subdirectory is not guarded. Run `{cure}`."
    yield from ((NOTE, advice) for advice in client_advice(client, clone.tree))


def _try_a_write(client: str, command: str) -> tuple[str, str]:
    """In a scratch repository, so that the made-up session is never seen or published."""
    with tempfile.TemporaryDirectory() as scratch:
        git = Git(os.path.realpath(scratch))
        git.raw("init", "--template=")
        write_atomically(os.path.join(git.folder, TEAM_CONFIG), b"")
        tree = find_worktree(git.folder)
        assert tree
        clone = Clone(tree)
        write_atomically(tree.state_path(OWN_CONFIG), b"sync.background = false\n")
        payload = _WRITES[client] | {"session_id": _CONVERSATION, "cwd": tree.root}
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
        choices = ", ".join(CLIENTS)
        yield PROBLEM, f"None has the hooks. Run `refcoord init --client NAME` with: {choices}."
        return
    if CLAUDE in clients:
        yield NOTE, "Cursor and Copilot CLI also run Claude Code's hooks. Both are untested."
    if sys.platform == "win32" or shutil.which("pwsh"):
        yield NOTE, "PowerShell commands are checked only after they run."
