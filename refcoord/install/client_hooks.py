"""Installing refcoord's hooks in the settings of coding clients."""

import json
import os
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from refcoord.core.errors import RefcoordError
from refcoord.git.run import Git
from refcoord.git.worktree import Worktree
from refcoord.install.files import content_of, exclude, rewrite, stop_excluding, template
from refcoord.install.settings_json import Hooks, SettingsFile, mentions_ours
from refcoord.system.paths import account_path


class Scope(StrEnum):
    """Whom a settings file reaches."""

    TEAM = "team"  # committed; missed by an agent that starts in a subdirectory
    CLONE = "clone"  # every folder and worktree of one clone
    USER = "user"  # every agent of this account


class _Layout(NamedTuple):
    folder: str
    file: str
    clone_file: str
    user_folder_variable: str
    write_event: str


_LAYOUTS = {
    "claude": _Layout(
        folder=".claude",
        file="settings.json",
        clone_file=".claude/settings.local.json",
        user_folder_variable="CLAUDE_CONFIG_DIR",
        write_event="PreToolUse",
    ),
    "codex": _Layout(".codex", "hooks.json", "", "CODEX_HOME", "PreToolUse"),
    "gemini": _Layout(".gemini", "settings.json", "", "", "BeforeTool"),
}
CLIENTS = tuple(_LAYOUTS)


def folder_of(client: str) -> str:
    return _LAYOUTS[client].folder


def scopes_of(client: str) -> list[Scope]:
    """Only Claude Code has a settings file for one clone."""
    return [scope for scope in Scope if scope is not Scope.CLONE or _LAYOUTS[client].clone_file]


def settings_path(client: str, scope: Scope, tree: Worktree | None) -> Path:
    layout = _LAYOUTS[client]
    if scope is Scope.USER:
        folder = os.environ.get(layout.user_folder_variable) or Path.home() / layout.folder
        return Path(folder, layout.file)
    if tree is None:
        raise RefcoordError("This is not a git repository. Run this inside one.")
    if scope is Scope.TEAM:
        return Path(tree.root, layout.folder, layout.file)
    return _main_root(tree) / layout.clone_file


def install_client(client: str, scope: Scope, tree: Worktree | None) -> Path | None:
    """Add or upgrade our entries. Returns the file if it changed."""
    path = settings_path(client, scope, tree)
    content = content_of(path)
    settings = SettingsFile(path, content)
    if tree and scope is Scope.CLONE:
        exclude(tree, _LAYOUTS[client].clone_file)
    current = _current_hooks(client)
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
        original, theirs = content_of(backup), settings.with_ours({})
        as_installed = SettingsFile(backup, original).with_ours(_current_hooks(client))
        changed_by_user = theirs != SettingsFile(backup, as_installed).with_ours({})
        rewrite(path, theirs if changed_by_user else original)
        with suppress(OSError):  # the folder holds something else
            path.parent.rmdir()
    rewrite(backup, None)
    # What the user added to an ignored file must not turn up in their next commit.
    if tree and scope is Scope.CLONE and not changed_by_user:
        stop_excluding(tree, _LAYOUTS[client].clone_file)
    return path if settings.our_hooks() else None


def installed_scopes(client: str, tree: Worktree) -> list[Scope]:
    """Those whose file has hooks of ours, current or not."""
    paths = {scope: settings_path(client, scope, tree) for scope in scopes_of(client)}
    return [scope for scope, path in paths.items() if mentions_ours(content_of(path))]


def is_shared_with_team(client: str, tree: Worktree) -> bool:
    """Whether our hooks for this client have been committed."""
    layout = _LAYOUTS[client]
    committed = f"HEAD:{layout.folder}/{layout.file}"
    return mentions_ours(Git(tree.root).raw("cat-file", "blob", committed, ok=(0, 128)))


def installed_command(client: str, scope: Scope, tree: Worktree | None) -> str | None:
    """The command that guards writes, if all our hooks are in the file and current."""
    ours = _read(settings_path(client, scope, tree)).our_hooks()
    if ours != _current_hooks(client):
        return None
    return str(ours[_LAYOUTS[client].write_event][0]["hooks"][0]["command"])


def hooks_disabled_by(client: str, tree: Worktree | None) -> Path | None:
    """The settings file that switches all hooks off. The narrowest one with an opinion wins."""
    for scope in (Scope.CLONE, Scope.TEAM, Scope.USER) if tree else (Scope.USER,):
        if scope not in scopes_of(client):
            continue
        path = settings_path(client, scope, tree)
        disabled = _read(path).values.get("disableAllHooks")
        if disabled is not None:
            return path if disabled else None
    return None


def _read(path: Path) -> SettingsFile:
    return SettingsFile(path, content_of(path))


def _current_hooks(client: str) -> Hooks:
    hooks: Hooks = json.loads(template(f"{client}/{_LAYOUTS[client].file}"))["hooks"]
    return hooks


def _main_root(tree: Worktree) -> Path:
    """The main worktree, or this one where the git directory does not tell, as in a bare clone."""
    common = Path(tree.common_dir)
    is_linked = tree.git_dir != tree.common_dir
    return common.parent if is_linked and common.name == ".git" else Path(tree.root)


def _backup_path(client: str, scope: Scope, tree: Worktree | None) -> Path:
    name = f"{client}-{scope}-settings.original"
    return Path(tree.state_path(name) if tree and scope is not Scope.USER else account_path(name))
