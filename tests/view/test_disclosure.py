"""The list of paths that may leave the machine."""

from contextlib import closing

import pytest

from refcoord.core.limits import DAY
from refcoord.view.database import Database
from refcoord.view.view import View

NOW = 1_800_000_000


@pytest.mark.parametrize(
    ("path", "later", "writes"),
    [("a.py", 60, False), ("b.py", 60, True), ("a.py", DAY, True), ("a.py", -DAY, True)],
)
def test_only_a_path_allowed_lately_costs_no_write(tmp_path, path, later, writes):
    file = str(tmp_path / "view.db")
    with closing(Database(file)) as db, closing(Database(file)) as onlooker:
        disclosure = View(db).disclosure
        disclosure.allow_paths(["a.py"], NOW)
        before = onlooker.foreign_changes()
        disclosure.allow_paths([path], NOW + later)
        assert (onlooker.foreign_changes() != before) == writes
        assert disclosure.allows_path(path)


def test_a_path_that_is_written_again_is_kept_longer(view):
    view.disclosure.allow_paths(["a.py", "b.py"], NOW)
    view.disclosure.allow_paths(["a.py"], NOW + 2 * DAY)
    view.disclosure.forget_paths(before=NOW + DAY)
    assert view.disclosure.allows_path("a.py")
    assert not view.disclosure.allows_path("b.py")
