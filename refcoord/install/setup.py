"""Setting a clone or an account up, and undoing it."""

import os
import shlex
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from refcoord.claims.local import end_claims
from refcoord.clone.clone import ID, JOURNAL, OBSERVER, OFF, STORE, VIEW, Clone, read_settings
from refcoord.core.errors import RefcoordError
from refcoord.git.config import GitConfig
from refcoord.git.run import Git
from refcoord.git.transport import NetworkOptions
from refcoord.git.worktree import TEAM_CONFIG, Worktree
from refcoord.inbox import files as fragment_files
from refcoord.install import team_config
from refcoord.install.client_hooks import (
    Scope,
    install_client,
    installed_command,
    installed_scopes,
    is_shared_with_team,
    scopes_of,
    uninstall_client,
)
from refcoord.install.files import keep_checked_out, template
from refcoord.install.git_hooks import install_git_hooks, uninstall_git_hooks
from refcoord.install.hook_entries import SETUPS
from refcoord.lines.inventory import holds_missing_work
from refcoord.lines.rescue import SET_ASIDE_FOLDER
from refcoord.sync.identity import account_key, identify
from refcoord.sync.run import Outcome, SyncOptions, sync
from refcoord.system.files import remove, remove_tree, write_atomically
from refcoord.system.installation import package_folder, python_command
from refcoord.system.paths import account_path

# What can be made again. The user's own settings are not among them.
_DISPOSABLE = (f"{VIEW}*", f"{STORE}*", JOURNAL, f"{ID}*", "*.lock", OBSERVER)


class Departure(NamedTuple):
    # Of the last sync, if the clone had ever published.
    outcome: Outcome | None
    # The folders that were left because they hold work, each with what it holds.
    kept: dict[str, str]


def set_up_clone(tree: Worktree, clients: list[str], network: NetworkOptions) -> list[str]:
    """Set up a clone's identity, hooks and settings. Returns the files to commit."""
    # Whatever can be wrong with the user's files is found before any is changed.
    config = GitConfig(Git(tree.root))
    config.author()
    account_key()
    folders = [SETUPS[client].folder for client in clients]
    keep_checked_out(tree, [os.path.dirname(TEAM_CONFIG), *folders])
    has_id = bool(read_settings(tree).repository)
    for client in clients:
        for scope in set(scopes_of(client)) - {Scope.USER}:
            installed_command(client, scope, tree)

    shared = [] if has_id else [team_config.write_team_config(tree, config, network)]
    for marker in (OBSERVER, OFF):
        remove(tree.state_path(marker))
    identify(Clone(tree), config, time.time())
    install_launcher()
    install_git_hooks(tree)
    for client in clients:
        if changed := install_client(client, Scope.TEAM, tree):
            shared.append(str(changed))
        if Scope.CLONE in scopes_of(client):
            install_client(client, Scope.CLONE, tree)
    return shared + team_config.never_committed(tree)


def set_up_account(clients: list[str]) -> list[Path]:
    install_launcher()
    return [path for client in clients if (path := install_client(client, Scope.USER, None))]


def observe(tree: Worktree, network: NetworkOptions) -> Outcome | None:
    """Keep enforcing others' claims, publish nothing, and stop the reminders."""
    keep_checked_out(tree, [os.path.dirname(TEAM_CONFIG)])
    if not os.path.exists(tree.absolute(TEAM_CONFIG)):
        raise RefcoordError(
            f"there is no {TEAM_CONFIG}, so nothing to observe. Pull it, or run: refcoord init"
        )
    outcome = _withdraw(tree, network)
    for marker in (ID, OFF):
        remove(tree.state_path(marker))
    write_atomically(tree.state_path(OBSERVER), b"")
    return outcome


def take_down_account() -> list[Path]:
    return [path for client in SETUPS if (path := uninstall_client(client, Scope.USER, None))]


def take_down_clone(tree: Worktree, network: NetworkOptions, *, team: bool) -> Departure:
    """Undo a clone's set-up. The team's files go only on request, or if never committed."""
    # Whatever can be wrong with the user's files is found before any is changed.
    for client in SETUPS:
        for scope in set(installed_scopes(client, tree)) - {Scope.USER}:
            installed_command(client, scope, tree)
    work = {}
    if os.path.isdir(tree.state_dir):
        clone = Clone(tree)
        with closing(clone.db):
            work = folders_with_work(clone)

    outcome = _withdraw(tree, network)
    uninstall_git_hooks(tree)
    is_committed = team_config.is_config_committed(tree)
    for client in SETUPS:
        if Scope.CLONE in scopes_of(client):
            uninstall_client(client, Scope.CLONE, tree)
        if team or not is_shared_with_team(client, tree):
            uninstall_client(client, Scope.TEAM, tree)
    config = tree.absolute(TEAM_CONFIG)
    if (team and is_committed) or (not is_committed and team_config.is_as_written(tree)):
        remove(config)
    # First, since it ends the background sync, whose open files Windows will not delete.
    write_atomically(tree.state_path(OFF), b"")
    for pattern in set(_DISPOSABLE) - work.keys():
        for path in Path(tree.state_dir).glob(pattern):
            remove_tree(str(path))
    if not os.path.exists(config):
        remove(tree.state_path(OFF))
    for folder in (tree.state_dir, os.path.dirname(config)):
        with suppress(OSError):  # it holds something else
            os.rmdir(folder)
    return Departure(outcome, {tree.state_path(name): what for name, what in work.items()})


def install_launcher() -> None:
    """Point every hook of this account at the running installation."""
    interpreter, *arguments = python_command("refcoord.hook")
    fragment = template("launcher.sh").format(
        interpreter=shlex.quote(interpreter),
        # Not the folder itself: a `__pycache__` can keep it there after the package is removed.
        package=shlex.quote(Path(package_folder(), "__init__.py").as_posix()),
        arguments=shlex.join(arguments),
    )
    write_atomically(account_path("launcher"), os.fsencode(fragment))


def folders_with_work(clone: Clone) -> dict[str, str]:
    """Find the state folders that hold work, each with what it holds."""
    found = {}
    if holds_missing_work(clone, time.time()):
        found[JOURNAL] = "copies of lost work (refcoord init && refcoord rescue --list --all)"
    if os.path.isdir(clone.tree.state_path(SET_ASIDE_FOLDER)):
        found[SET_ASIDE_FOLDER] = "the copies that `rescue` set aside"
    if fragment_files.saved_ids(clone.tree):
        found[fragment_files.FOLDER] = "queued fragments (refcoord init && refcoord inbox list)"
    return found


def _withdraw(tree: Worktree, network: NetworkOptions) -> Outcome | None:
    """Release every claim and end every session, so that nobody waits for this clone."""
    if not os.path.exists(tree.state_path(ID)):
        return None
    clone = Clone(tree)
    end_claims(clone, clone.claims.all_here(), "released", time.time())
    with clone.db:
        clone.sessions.end_all_own()
        clone.edits.drop_own_unreleased()
    outcome = sync(clone, SyncOptions(), network)
    clone.db.close()
    return outcome
