"""Installing refcoord's hooks in the settings of coding clients."""

import os
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from refcoord.core.errors import RefcoordError
from refcoord.git.run import Git
from refcoord.git.worktree import Worktree
from refcoord.install.files import content_of, exclude, rewrite, stop_excluding
from refcoord.install.hook_entries import SETUPS, hook_entries
from refcoord.install.settings_json import SettingsFile, mentions_ours
from refcoord.system.paths import account_path


class Scope(StrEnum):
    """Whom a settings file reaches."""

    TEAM = "team"  # committed; missed by an agent that starts in a subdirectory
    CLONE = "clone"  # every folder and worktree of one clone
    USER = "user"  # every agent of this account


def scopes_of(client: str) -> list[Scope]:
    """List the scopes for which this client reads a settings file."""
    return [scope for scope in Scope if scope is not Scope.CLONE or SETUPS[client].clone_file]


def settings_path(client: str, scope: Scope, tree: Worktree | None) -> Path:
    setup = SETUPS[client]
    if scope is Scope.USER:
        folder = os.environ.get(setup.user_folder_variable) or Path.home() / setup.folder
        return Path(folder, setup.file)
    if tree is None:
        raise RefcoordError("This is not a git repository. Run this inside one.")
    if scope is Scope.TEAM:
        return Path(tree.root, setup.folder, setup.file)
    return _main_root(tree) / setup.clone_file


def install_client(client: str, scope: Scope, tree: Worktree | None) -> Path | None:
    """Add or upgrade our entries. Returns the file if it changed."""
    path = settings_path(client, scope, tree)
    content = content_of(path)
    settings = SettingsFile(path, content)
    if tree and scope is Scope.CLONE:
        exclude(tree, SETUPS[client].clone_file)
    current = hook_entries(client)
    if settings.our_hooks() == current:
        return None
    if not settings.our_hooks():
        # Private, because settings can hold tokens.
        rewrite(_backup_path(client, scope, tree), content, new_mode=0o600)
    rewrite(path, settings.with_ours(current))
    return path


def uninstall_client(client: str, scope: Scope, tree: Worktree | None) -> Path | None:
    """Restore the file, or if the user has changed it since, take only our entries out.

    Returns the file if it changed.
    """
    path, backup = settings_path(client, scope, tree), _backup_path(client, scope, tree)
    content = content_of(path)
    settings = SettingsFile(path, content if mentions_ours(content) else None)
    changed_by_user = content is not None
    if settings.our_hooks():
        original = content_of(backup)
        theirs = settings.with_ours({})
        as_installed = SettingsFile(backup, original).with_ours(hook_entries(client))
        changed_by_user = theirs != SettingsFile(backup, as_installed).with_ours({})
        rewrite(path, theirs if changed_by_user else original)
        with suppress(OSError):  # the folder holds something else
            path.parent.rmdir()
    rewrite(backup, None)
    # What the user added to an ignored file must not turn up in their next commit.
    if tree and scope is Scope.CLONE and not changed_by_user:
        stop_excluding(tree, SETUPS[client].clone_file)
    return path if settings.our_hooks() else None


def installed_scopes(client: str, tree: Worktree) -> list[Scope]:
    """List the scopes whose file has hooks of ours, current or not."""
    paths = {scope: settings_path(client, scope, tree) for scope in scopes_of(client)}
    return [scope for scope, path in paths.items() if mentions_ours(content_of(path))]


def is_shared_with_team(client: str, tree: Worktree) -> bool:
    """Whether our hooks for this client have been committed."""
    setup = SETUPS[client]
    committed = f"HEAD:{setup.folder}/{setup.file}"
    return mentions_ours(Git(tree.root).raw("cat-file", "blob", committed, ok=(0, 128)))


def installed_command(client: str, scope: Scope, tree: Worktree | None) -> str | None:
    """Find the command that guards writes, if all our hooks are in the file and current."""
    ours = _read(settings_path(client, scope, tree)).our_hooks()
    if ours != hook_entries(client):
        return None
    event = SETUPS[client].trial_write("")["hook_event_name"]
    return str(ours[event][0]["hooks"][0]["command"])


def hooks_disabled_by(client: str, tree: Worktree | None) -> Path | None:
    """Find the settings file that switches all hooks off. The narrowest with an opinion wins."""
    off_switch = SETUPS[client].off_switch
    if not off_switch:
        return None
    for scope in (Scope.CLONE, Scope.TEAM, Scope.USER) if tree else (Scope.USER,):
        if scope not in scopes_of(client):
            continue
        path = settings_path(client, scope, tree)
        disabled = _read(path).values.get(off_switch)
        if disabled is not None:
            return path if disabled else None
    return None


def _read(path: Path) -> SettingsFile:
    return SettingsFile(path, content_of(path))


def _main_root(tree: Worktree) -> Path:
    """Find the main worktree, or take this one where nothing tells, as in a bare clone."""
    common = Path(tree.common_dir)
    is_linked = tree.git_dir != tree.common_dir
    return common.parent if is_linked and common.name == ".git" else Path(tree.root)


def _backup_path(client: str, scope: Scope, tree: Worktree | None) -> Path:
    name = f"{client}-{scope}-settings.original"
    return Path(tree.state_path(name) if tree and scope is not Scope.USER else account_path(name))
