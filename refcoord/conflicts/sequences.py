"""Whether two new files take one place in a sequence, by number or by parent (spec M11)."""

from __future__ import annotations

import re

from refcoord.core.model import Struct

# `0008_a`, `1.2.3`, `2024_01_05_120000_a` and Flyway's `V8__a`, but not `2fa`.
_NUMBERED = re.compile(r"(?:V(?=[\d._]+__))?(\d+(?:[-_.]\d+)*)(?![^-_. ])([^.]*)", re.ASCII)
# Many things may happen on one day.
_DAY = re.compile(r"\d{4}[-_.]\d\d[-_.]\d\d")
_DIRECTION = re.compile(r"[-_](?:up|down|undo|rollback)$")
_ALEMBIC = re.compile(r"^down_revision\b[^=\n]*=\s*(\([^)]*\)|\[[^]]*\]|[^#\n]*)", re.MULTILINE)
_DJANGO = re.compile(r"^[ \t]+dependencies\b[^=\n]*=\s*\[([^]]*)\]", re.MULTILINE)
_QUOTED = re.compile(r"""["']([^"'\n]+)["']""")
_DEPENDENCY = re.compile(r"""\(\s*["'](\w+)["']\s*,\s*["'](\w+)["']""")


class Step(Struct):
    """A numbered file or folder. `0008_a.up.sql` and `0008_a.down.sql` are the same step."""

    folder: str
    # As it is written, and without leading zeros.
    spelled: str
    number: str
    title: str


def step_of(path: str) -> Step | None:
    """The step that a file is, or that its folder is, as with `0008_a/up.sql`."""
    folder, _, name = path.rpartition("/")
    outer, _, inner = folder.rpartition("/")
    return _step(folder, name) or _step(outer, inner)


def is_next_free(number: str, names: list[str]) -> bool:
    """Whether a folder with these entries lacks a number, and has given none out twice."""
    titles: dict[str, str] = {}
    for name in names:
        if (step := _step("", name)) and titles.setdefault(step.number, step.title) != step.title:
            return False
    return number not in titles


def parents_in(path: str, text: str) -> list[str]:
    """The migrations that an Alembic revision, or a Django migration in its own app, follows."""
    if revision := _ALEMBIC.search(text):
        return _QUOTED.findall(revision[1])
    folders = path.split("/")[:-1]
    if folders[-1:] == ["migrations"] and (listed := _DJANGO.search(text)):
        return [name for app, name in _DEPENDENCY.findall(listed[1]) if [app] == folders[-2:-1]]
    return []


def _step(folder: str, name: str) -> Step | None:
    found = _NUMBERED.match(name)
    if not found or _DAY.fullmatch(found[1]):
        return None
    number = found[1].lstrip("0")
    return Step(folder=folder, spelled=found[1], number=number, title=_DIRECTION.sub("", found[2]))
