"""Every shape of repository again, with the newest git."""

import os

import pytest

from tests.real.harness.tools import conda_program
from tests.shapes.test_shapes import *  # noqa: F403


@pytest.fixture(autouse=True)
def newest_git(tmp_path_factory, monkeypatch):
    """Alone in its folder, so that nothing else of conda's gets ahead on the PATH."""
    folder = tmp_path_factory.mktemp("git")
    (folder / "git").symlink_to(conda_program("git"))
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
