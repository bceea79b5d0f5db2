"""Which files a package manager's command line changes."""

from __future__ import annotations

from refcoord.core.model import Struct
from refcoord.shell.tools import Arguments

_NODE_ADDS = "add a install i in update up upgrade"
_NODE_EDITS = "remove rm r uninstall un unlink version pkg"
# By program: its manifest, its lock files, the subcommands that change both, those that change
# the manifest only if they name a package, and those that change only the lock file.
_MANAGERS = {
    "npm": (
        "package.json",
        "package-lock.json npm-shrinkwrap.json",
        f"{_NODE_EDITS} init audit",
        _NODE_ADDS,
        "dedupe prune shrinkwrap",
    ),
    "pnpm": (
        "package.json",
        "pnpm-lock.yaml",
        f"{_NODE_EDITS} init update up upgrade",
        _NODE_ADDS,
        "dedupe import",
    ),
    "yarn": ("package.json", "yarn.lock", f"{_NODE_EDITS} init", _NODE_ADDS, "dedupe"),
    "bun": ("package.json", "bun.lock bun.lockb", f"{_NODE_EDITS} init update", _NODE_ADDS, ""),
    "uv": ("pyproject.toml", "uv.lock", "add remove", "version", "lock sync"),
    "poetry": ("pyproject.toml", "poetry.lock", "add remove", "version", "install lock update"),
    "pdm": ("pyproject.toml", "pdm.lock", "add remove update", "", "install lock"),
    "pipenv": ("Pipfile", "Pipfile.lock", "uninstall", "install update upgrade", "lock"),
    "cargo": ("Cargo.toml", "Cargo.lock", "add remove rm upgrade", "", "update generate-lockfile"),
    "go": ("go.mod", "go.sum go.work.sum", "get mod", "", ""),
    "bundle": ("Gemfile", "Gemfile.lock", "add remove", "", "install lock update"),
    "composer": (
        "composer.json",
        "composer.lock",
        "require req r remove rm bump",
        "",
        "install i update u upgrade",
    ),
}
# Subcommands that only read, unless one of these words follows.
_CHANGES_WITH = {"audit": "fix", "pkg": "set delete fix", "mod": "tidy edit init download vendor"}
_INSTALLS_WHEN_BARE = ("yarn", "bundle")
_LEAVES_FILES = "-g --global --no-save"
_LEAVES_LOCK = "--frozen --locked --frozen-lockfile --immutable --check --no-package-lock"
# By program: the options that say where it works, and those that name a member of the workspace.
PLACE_OPTIONS = {
    "npm": ("--prefix -C", "-w --workspace"),
    "pnpm": ("--dir -C", "-F --filter"),
    "yarn": ("--cwd", ""),
    "bun": ("--cwd", "-F --filter"),
    "uv": ("--directory --project", "--package"),
    "poetry": ("--directory -C --project -P", ""),
    "pdm": ("--project -p", ""),
    "cargo": ("--manifest-path -C", "-p --package"),
    "go": ("-C", ""),
    "bundle": ("--gemfile", ""),
    "composer": ("--working-dir -d", ""),
}
_ALL_MEMBERS = {"npm": "--workspaces --ws", "pnpm": "-r --recursive"}
_VALUED = "--registry --cache --loglevel --reporter --omit --include --python --color"


class PackageChange(Struct):
    manifest: str
    locks: list[str]
    changes_manifest: bool
    # Where it starts to look for the manifest, from the shell's folder.
    folder: str
    # The workspace's packages that it works on instead, by name or by folder. `*` is a wildcard.
    members: list[str]


def package_change(name: str, rest: list[str]) -> PackageChange | None:
    """Read a command line. None unless it is a package manager's, and changes its files."""
    if name not in _MANAGERS:
        return None
    manifest, locks, edits, adds, relocks = _MANAGERS[name]
    folder_options, member_options = PLACE_OPTIONS.get(name, ("", ""))
    arguments = Arguments(rest, f"{folder_options} {member_options} {_VALUED}")
    operands = arguments.all_operands
    members = arguments.values(member_options)
    if name == "yarn" and operands[:1] == ["workspace"]:
        members = operands[1:2]
        operands = operands[2:]
    if arguments.has(_ALL_MEMBERS.get(name, "")):
        members = members or ["*"]
    if name in _INSTALLS_WHEN_BARE and not rest:
        operands = ["install"]
    if not operands or operands[0] not in f"{edits} {adds} {relocks}".split():
        return None
    subcommand, *packages = operands
    if subcommand in _CHANGES_WITH and not set(packages) & set(_CHANGES_WITH[subcommand].split()):
        return None
    if name in ("npm", "pnpm", "yarn", "bun") and arguments.has(_LEAVES_FILES):
        return None
    return PackageChange(
        manifest=manifest,
        locks=[] if arguments.has(_LEAVES_LOCK) else locks.split(),
        changes_manifest=subcommand in edits.split()
        or (subcommand in adds.split() and bool(packages)),
        folder="".join(arguments.values(folder_options)[-1:]).removesuffix(manifest),
        members=members,
    )
