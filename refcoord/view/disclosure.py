"""Which of this clone's paths and commits may leave the machine (spec W10, W11).

What is not listed here is withheld, so a push that outruns git's answer gives nothing away.
"""

from __future__ import annotations

from refcoord.core.model import RELEASED, Edit, Struct
from refcoord.view.database import Database
from refcoord.view.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_PATH = "path "
_PATHS = "key GLOB 'path *'"


class Disclosure(Struct):
    db: Database

    def allow_paths(self, paths: Iterable[str], now: float) -> None:
        """For files that are committed, or that a session's tool or command has named."""
        for path in paths:
            self.db.set(_PATH + ascii(path), now)

    def allows_path(self, path: str) -> bool:
        return self.db.get(_PATH + ascii(path)) is not None

    def allows_edit(self, edit: Edit) -> bool:
        """Marks and released edits come from history, so their files are committed."""
        return bool(edit.marks) or edit.state == RELEASED or self.allows_path(edit.path)

    def forget_paths(self, before: float) -> None:
        self.db.run(f"DELETE FROM meta WHERE {_PATHS} AND value < ?", before)

    def pushed_commits(self) -> set[str]:
        return set(State(self.db).pushed_commits.split())

    def set_pushed_commits(self, commits: Iterable[str]) -> None:
        State(self.db).pushed_commits = " ".join(sorted(commits))
