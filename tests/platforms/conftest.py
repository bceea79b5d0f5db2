"""Stand-ins for Windows and macOS, each a model of one documented behaviour of that system."""

import ntpath
import os
import posixpath
import sys
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import pytest

from refcoord.claims import arguments
from refcoord.clients import base
from refcoord.clone import clone
from refcoord.git import worktree
from refcoord.install import doctor, doctor_clients
from refcoord.shell import bash, plan
from refcoord.sync import trigger
from refcoord.system import files, paths, streams

_ASK_THE_PLATFORM = (paths, doctor_clients, doctor, files, trigger, paths, streams)
_WORK_WITH_PATHS = (
    paths,
    bash,
    clone,
    doctor,
    paths,
    base,
    plan,
    arguments,
    worktree,
)


def changed(module, **members):
    return SimpleNamespace(**vars(module) | members)


@pytest.fixture
def pretend(monkeypatch):
    """Only our own modules are told, so that the standard library keeps working."""

    class System:
        def __init__(self, platform):
            self.platform = platform

        def __getattr__(self, name):
            return getattr(sys, name)

    def to_be(platform):
        for module in _ASK_THE_PLATFORM:
            monkeypatch.setattr(module, "sys", System(platform))

    return to_be


@pytest.fixture
def windows(pretend):
    pretend("win32")


@pytest.fixture
def drives(windows, monkeypatch):
    """Windows paths, on a disk that has a clone on drive C and another on a share."""
    roots = [r"C:\Users\Bob\shop", r"\\nas\team\shop"]
    inside = [r".git\HEAD", r".refcoord\config.toml", r"src\app.py"]
    stored = [ntpath.join(root, name) for root in roots for name in inside]

    def is_file(path):
        return ntpath.normcase(path) in map(ntpath.normcase, stored)

    def is_folder(path):
        start = ntpath.normcase(ntpath.join(path, ""))
        return bool(path) and any(ntpath.normcase(file).startswith(start) for file in stored)

    def exists(path):
        return is_file(path) or is_folder(path)

    def real(path):
        """Windows corrects the letter case of the part that exists."""
        path = ntpath.normpath(ntpath.join(roots[0], path))
        known = max((ntpath.commonprefix([path.lower(), f.lower()]) for f in stored), key=len)
        return (
            next(f for f in stored if f.lower().startswith(known))[: len(known)]
            + path[len(known) :]
        )

    path = changed(ntpath, isfile=is_file, isdir=is_folder, realpath=real, islink=lambda _: False)
    path.exists = path.lexists = exists
    bash.steps_of("true;", ".")  # loads the grammar, from the real disk
    for module in _WORK_WITH_PATHS:
        monkeypatch.setattr(module, "os", changed(os, path=path, sep="\\", devnull="nul"))
    monkeypatch.setattr(worktree, "read_bytes", lambda _: None)
    for name in ("HOME", "HOMEDRIVE", "HOMEPATH", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("USERPROFILE", r"C:\Users\Bob")
    monkeypatch.setenv("TEMP", r"C:\Users\Bob\Temp")


@pytest.fixture
def macos(pretend, monkeypatch, tmp_path):
    """The scratch folder opens a name in any letter case or Unicode form, as APFS does."""
    if sys.platform == "win32":
        pytest.skip("the stand-in for macOS needs POSIX paths")

    def alike(name):
        return unicodedata.normalize("NFD", name).lower()

    def on_disk(path):
        path = Path(path)
        if os.path.lexists(path):
            return path
        parent = on_disk(path.parent)
        return next((p for p in parent.glob("*") if alike(p.name) == alike(path.name)), path)

    pretend("darwin")
    path = changed(posixpath, lexists=lambda path: os.path.lexists(on_disk(path)))
    lenient = changed(os, path=path, listdir=lambda folder: os.listdir(on_disk(folder)))
    monkeypatch.setattr(paths, "os", lenient)
