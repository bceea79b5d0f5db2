"""The team's settings file: where a clone gets it, and whether the set-up has been committed."""

import os
import uuid
from contextlib import suppress

from refcoord.core.errors import RefcoordError, RemoteError
from refcoord.core.text import shell_word
from refcoord.git.branches import DefaultBranch, fetch_default_branch, known_default_branch
from refcoord.git.config import GitConfig
from refcoord.git.run import Git
from refcoord.git.transport import NetworkOptions, Transport
from refcoord.git.worktree import TEAM_CONFIG, Worktree
from refcoord.install.client_hooks import (
    Scope,
    installed_scopes,
    is_shared_with_team,
    settings_path,
)
from refcoord.install.files import template
from refcoord.install.hook_entries import SETUPS
from refcoord.system.files import read_bytes, write_atomically
from refcoord.system.paths import with_slashes


def write_team_config(tree: Worktree, config: GitConfig, network: NetworkOptions) -> str:
    """Give the repository an id, unless a teammate has. Returns the file's path."""
    path = tree.absolute(TEAM_CONFIG)
    repository = uuid.uuid4().hex
    if own := read_bytes(path):
        newline = "\r\n" if b"\r\n" in own else "\n"
        content = f'repository = "{repository}"{newline}{own.decode("utf-8-sig")}'.encode()
    else:
        content = _adopted_config(tree, config, network) or _fresh_config(repository)
    write_atomically(path, content)
    return path


def is_as_written(tree: Worktree) -> bool:
    content = read_bytes(tree.absolute(TEAM_CONFIG)) or b""
    repository = content.partition(b'repository = "')[2].partition(b'"')[0]
    return content == _fresh_config(repository.decode(errors="replace"))


def is_config_committed(tree: Worktree) -> bool:
    return Git(tree.root).succeeds("cat-file", "-e", f"HEAD:{TEAM_CONFIG}")


def never_committed(tree: Worktree) -> list[str]:
    """List the files of the set-up that teammates cannot get yet."""
    config = tree.absolute(TEAM_CONFIG)
    files = [config] if os.path.exists(config) and not is_config_committed(tree) else []
    return files + [
        str(settings_path(client, Scope.TEAM, tree))
        for client in SETUPS
        if Scope.TEAM in installed_scopes(client, tree) and not is_shared_with_team(client, tree)
    ]


def as_typed(files: list[str], folder: str) -> list[str]:
    return list(dict.fromkeys(with_slashes(os.path.relpath(file, folder)) for file in files))


def commit_command(paths: list[str]) -> str:
    words = " ".join(map(shell_word, paths))
    return f"git add -f {words} && git commit -m 'Adopt refcoord' {words}"


def _adopted_config(tree: Worktree, config: GitConfig, network: NetworkOptions) -> bytes:
    """Read the default branch's file. On an older branch, a copy of it will merge cleanly."""
    # A partial clone may have yet to download it.
    git = Git(tree.root).using(GIT_NO_LAZY_FETCH="0")
    default = _newest_default_branch(git, config, network)
    if not default.tip:
        return b""
    content = git.raw("cat-file", "blob", f"{default.tip}:{TEAM_CONFIG}", ok=(0, 128))
    is_behind = (
        git.maybe("branch", "--show-current") == default.name
        and not is_config_committed(tree)
        and not git.succeeds("merge-base", "--is-ancestor", default.tip, "HEAD")
    )
    if content and is_behind:
        # Files written now would stand in the way of that very pull.
        raise RefcoordError(
            f"the remote's {shell_word(default.name)} already has the team's set-up. "
            "Get that first: git pull && refcoord init"
        )
    return content


def _newest_default_branch(git: Git, config: GitConfig, network: NetworkOptions) -> DefaultBranch:
    remote = config.code_remote()
    with suppress(RemoteError):  # the first sync will report it
        if remote:
            transport = Transport(git.folder, config, network)
            if (fetched := fetch_default_branch(git, transport, remote)).tip:
                return fetched
    return known_default_branch(git, remote, "")


def _fresh_config(repository: str) -> bytes:
    return template("config.toml").format(repository=repository).encode()
