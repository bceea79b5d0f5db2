"""refcoord installed away from its checkout, with its dependencies from the package index."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.world import World

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def source(tmp_path):
    """A copy of what is packaged, so that a build neither reads nor leaves stale files."""
    copy = World(tmp_path).repository("Packager")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, copy.path)
    for name in ("refcoord", "hooks"):
        shutil.copytree(PROJECT / name, copy.path / name, ignore=shutil.ignore_patterns("*.pyc"))
    copy.git("add", "-A")
    copy.git("commit", "-m", "Package")
    return copy.path


def python(*args):
    subprocess.run([sys.executable, *args], check=True)


def wheel(source):
    python("-m", "build", "--wheel", source)
    return next(source.glob("dist/*.whl"))


def files_in(folder):
    return {file.relative_to(folder) for file in folder.rglob("*")}


def git_url(source):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_an_installed_copy_sets_up_working_guards(world, source, requirement):
    environment = world.root / "an environment"
    python("-m", "venv", "--without-pip", environment)
    python("-m", "pip", "--python", environment, "install", "--quiet", requirement(source))
    shutil.rmtree(source)
    world.scripts = environment / "bin"

    [plugin] = environment.glob("lib/*/site-packages/refcoord/hooks/plugin")
    assert files_in(plugin) == files_in(PROJECT / "hooks/plugin")

    alice = world.found()
    assert "`mcp` extra" in alice.refcoord("mcp", code=1).err
    assert alice.refcoord("doctor", "--json").json["healthy"]
    assert str(environment) in (alice.machine.home / ".config/refcoord/launcher").read_text()
