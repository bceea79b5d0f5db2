"""Overriding `core.hooksPath` for one clone, without changing anybody's value of it.

The override is a file that the clone's configuration includes last. So it outlasts a tool that
sets the value again, as husky does at every `npm install`, and it lapses if the file is deleted.
"""

import os
import re
from pathlib import Path

from refcoord.git.run import Git
from refcoord.git.worktree import Worktree
from refcoord.install.files import rewrite

_FOLDER = "refcoord/forwarding-hooks"
_OVERRIDE = "refcoord/hooks-path.config"
_ABSOLUTE = "hooks-path-absolute.config"
_RELATIVE = "hooks-path-relative.config"
# The condition always holds. It earns the entry a section of its own, at the end of the file.
_INCLUDE = "includeIf.gitdir:**.path"


def forwarding_folder(tree: Worktree) -> Path:
    return Path(tree.common_dir, _FOLDER)


def active_folder(tree: Worktree) -> Path:
    """Find where git looks for this worktree's hooks."""
    return Path(tree.root, Git(tree.root).text("rev-parse", "--git-path", "hooks"))


def overridden_folder(tree: Worktree) -> Path:
    """Find where git would look without the override."""
    settings = _settings(tree)
    return Path(tree.root, settings[-1]) if settings else Path(tree.common_dir, "hooks")


def is_set_by_others(tree: Worktree) -> bool:
    """Whether any configuration file of any worktree moves the hooks folder."""
    return bool(_settings(tree) or _worktree_configs_that_set_it(tree))


def is_set_by_environment(tree: Worktree) -> bool:
    setting = Git(tree.root).maybe("config", "--show-scope", "--get", "core.hooksPath")
    return (setting or "").startswith("command\t")


def add_override(tree: Worktree) -> None:
    _write_override(tree)
    _remove_includes(tree)
    override = Path(tree.common_dir, _OVERRIDE)
    for config in (Path(tree.common_dir, "config"), *_worktree_configs_that_set_it(tree)):
        relative = Path(os.path.relpath(override, config.parent)).as_posix()
        Git(tree.root).raw("config", "--file", str(config), "--add", _INCLUDE, relative)


def remove_override(tree: Worktree) -> None:
    _remove_includes(tree)
    override = Path(tree.common_dir, _OVERRIDE)
    for file in (override, override.with_name(_ABSOLUTE), override.with_name(_RELATIVE)):
        file.unlink(missing_ok=True)


def _write_override(tree: Worktree) -> None:
    """Write the files that point git at the forwarding folder.

    A wrong path would silence every hook. Linked worktrees need the absolute path, and a clone
    that has moved needs the relative one.
    """
    override = Path(tree.common_dir, _OVERRIDE)
    here = re.sub(r"[][*?\\]", r"\\\g<0>", Path(tree.common_dir).as_posix())
    includes = {here: _ABSOLUTE, f"{here}/": _ABSOLUTE}
    if Path(tree.common_dir).name == ".git":
        includes = {"**/.git": _RELATIVE} | includes
    files = {
        _ABSOLUTE: f"[core]\n\thooksPath = {_quote(forwarding_folder(tree).as_posix())}\n",
        _RELATIVE: f"[core]\n\thooksPath = .git/{_FOLDER}\n",
        override.name: "".join(
            f"[includeIf {_quote(f'gitdir:{pattern}')}]\n\tpath = {name}\n"
            for pattern, name in includes.items()
        ),
    }
    for name, content in files.items():
        rewrite(override.with_name(name), os.fsencode(content))


def _quote(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _remove_includes(tree: Worktree) -> None:
    nothing_to_unset = 5
    for config in (Path(tree.common_dir, "config"), *_worktree_configs(tree)):
        unset = ("config", "--file", str(config), "--unset-all", _INCLUDE, f"{_OVERRIDE}$")
        Git(tree.root).raw(*unset, ok=(0, nothing_to_unset))


def _settings(tree: Worktree) -> list[str]:
    """List others' values in this worktree's configuration files, the winning one last."""
    query = ("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
    fields = os.fsdecode(Git(tree.root).raw(*query, ok=(0, 1))).split("\0")[:-1]
    return [
        value
        for scope, value in zip(fields[::2], fields[1::2], strict=True)
        if scope != "command" and not value.endswith(_FOLDER)
    ]


def _worktree_configs(tree: Worktree) -> list[Path]:
    common = Path(tree.common_dir)
    return [*common.glob("config.worktree"), *common.glob("worktrees/*/config.worktree")]


def _worktree_configs_that_set_it(tree: Worktree) -> list[Path]:
    return [
        config
        for config in _worktree_configs(tree)
        if Git(tree.root).succeeds("config", "--file", str(config), "--get", "core.hooksPath")
    ]
