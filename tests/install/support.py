"""Recording hooks, and a stand-in for refcoord's hook program that records too."""

import os
import shlex
import shutil

from refcoord.git.worktree import find_worktree
from refcoord.install.git_hooks import git_hook_problems, install_git_hooks, uninstall_git_hooks
from tests.support.world import Checkout

STAND_IN = """\
if [ -n "${REFCOORD_PROBE-}" ]; then echo "$1" >>"$REFCOORD_PROBE"; exit 3; fi
echo "ours $1" >>"$HOME/ran"
if [ "$1" = pre-push ]; then { echo "$@"; cat; } >"$HOME/ours-received"; fi
exit "${OUR_EXIT-0}"
"""
OURS = ["ours pre-commit", "ours prepare-commit-msg", "ours post-commit", "ours pre-push"]


def record(label):
    return f'echo {shlex.quote(label)} >>"$HOME/ran"'


def write_script(path, body, shebang="#!/bin/sh"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"{shebang}\n{body}\n".encode())
    path.chmod(0o755)


def snapshot(*paths):
    """The content and mode of every file at or under these paths, and where each link leads."""
    return {
        file: os.readlink(file) if file.is_symlink() else (file.read_bytes(), file.stat().st_mode)
        for path in paths
        for file in (path, *path.rglob("*"))
        if file.is_symlink() or file.is_file()
    }


def path_without_refcoord():
    folders = os.environ["PATH"].split(os.pathsep)
    return os.pathsep.join(f for f in folders if not shutil.which("refcoord-hook", path=f))


def act_as(machine, monkeypatch):
    """Give this process the machine's environment, for calling the installers directly."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in machine.env.items():
        monkeypatch.setenv(name, value)


class HookedCheckout(Checkout):
    """A checkout whose hooks log to `$HOME/ran`."""

    @classmethod
    def create(cls, world, monkeypatch, folder="shop"):
        plain = world.repository("Alice", folder)
        plain.git("init", "--bare", world.remote)
        plain.git("remote", "add", "origin", world.url)
        checkout = cls(plain.machine, plain.path)
        checkout.launcher.parent.mkdir(parents=True)
        checkout.launcher.write_bytes(STAND_IN.encode())
        act_as(checkout.machine, monkeypatch)
        return checkout

    @property
    def launcher(self):
        return self.machine.home / ".config/refcoord/launcher"

    @property
    def hooks(self):
        return self.path / ".git/hooks"

    @property
    def tree(self):
        return find_worktree(str(self.path))

    def install(self):
        install_git_hooks(self.tree)
        problems = self.problems()
        assert not problems, problems

    def uninstall(self):
        uninstall_git_hooks(self.tree)

    def problems(self):
        problems = git_hook_problems(self.tree)
        assert self.ran() == [], "the probe set off a hook"
        return problems

    def hook_files(self):
        return snapshot(self.hooks, self.path / ".git/config", self.path / ".git/refcoord")

    def add_worktree(self):
        path = self.path.with_name("linked")
        self.git("worktree", "add", path)
        return HookedCheckout(self.machine, path)

    def move(self):
        return HookedCheckout(self.machine, self.path.rename(self.path.with_name("moved")))

    def ran(self):
        """The hooks that have run since the last call."""
        log = self.machine.home / "ran"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return lines

    def commit_and_push(self, **options):
        self.ran()
        self.commit({"counter": self.head()}, **options)
        self.git("push", "origin", "HEAD", **options)
        return self.ran()
