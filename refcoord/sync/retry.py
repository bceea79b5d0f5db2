"""Doing something again after the damaged view that made it fail has been rebuilt (spec V1)."""

from __future__ import annotations

from refcoord.core.errors import RefcoordError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    from refcoord.git.worktree import Worktree

    T = TypeVar("T")


def with_sound_view(work: Callable[[], T], trees: Callable[[], Iterable[Worktree | None]]) -> T:
    """Do the work. If a damaged view of one of the `trees` fails it, rebuild that and retry."""
    try:
        return work()
    except (RefcoordError, OSError):
        raise
    except Exception as error:
        from refcoord.sync.rebuild import recover

        if not recover(error, filter(None, trees())):
            raise
    return work()
