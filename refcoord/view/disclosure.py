"""Which of this clone's paths and commits may leave the machine (spec W10, W11).

What is not listed here is withheld, so a push that outruns git's answer gives nothing away.
"""

from __future__ import annotations

from refcoord.core import limits
from refcoord.core.model import RELEASED, UNMERGED, Edit, Struct
from refcoord.view.database import Database
from refcoord.view.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_RECENT = limits.HOUR
_PATH = "path "
_PATHS = "key GLOB 'path *'"


class Disclosure(Struct):
    db: Database

    def allow_paths(self, paths: Iterable[str], now: float) -> None:
        """Allow files that are committed, or that a session's tool or command has named.

        Every write comes here, so a path that was allowed lately takes no write lock.
        """
        for path in paths:
            key = _PATH + ascii(path)
            allowed_at = self.db.get(key)
            if allowed_at is None or not 0 <= now - allowed_at < _RECENT:
                self.db.set(key, now)

    def allows_path(self, path: str) -> bool:
        return self.db.get(_PATH + ascii(path)) is not None

    def allows_edit(self, edit: Edit) -> bool:
        """Whether an edit may be published. Those of committed files always may."""
        is_committed = edit.state == RELEASED or (edit.state == UNMERGED and bool(edit.base))
        return is_committed or self.allows_path(edit.path)

    def forget_paths(self, before: float) -> None:
        self.db.run(f"DELETE FROM meta WHERE {_PATHS} AND value < ?", before)

    def pushed_commits(self) -> set[str]:
        return set(State(self.db).pushed_commits.split())

    def set_pushed_commits(self, commits: Iterable[str]) -> None:
        State(self.db).pushed_commits = " ".join(sorted(commits))
