"""The wheel holds every package. An editable install, as the tests use, would hide a gap."""

import tomllib
from pathlib import Path

PROJECT = Path(__file__).parents[2]


def test_every_package_is_listed_for_the_wheel():
    settings = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = (file.parent for file in (PROJECT / "refcoord").rglob("__init__.py"))
    packages = {".".join(folder.relative_to(PROJECT).parts) for folder in folders}
    assert packages - set(settings["tool"]["setuptools"]["packages"]) == set()
