"""Carrying the ownership of lines to a file's new name."""

from refcoord.ops.tree.ownership import examine_locked, journal_lock
from refcoord.rules.lines.sheets import renamed
from refcoord.rules.model import Actor
from refcoord.storage.clone import Clone
from refcoord.storage.state.journal import Page
from refcoord.storage.state.sheet_files import save_sheet


def follow_moves(
    clone: Clone, actor: Actor, moves: tuple[tuple[str, str], ...], now: float
) -> None:
    """For an editing tool that says which files it moved."""
    pairs = ((clone.tree.relative(old), clone.tree.relative(new)) for old, new in moves)
    inside = {old: new for old, new in pairs if old and new}
    follow_renames(clone, inside, dict.fromkeys(inside.values(), actor.session), now)


def follow_renames(clone: Clone, moves: dict[str, str], movers: dict[str, str], now: float) -> None:
    """`moves` maps old names to new ones, and `movers` new ones to who moved them."""
    with journal_lock(clone):
        files = examine_locked(clone, now, [*moves, *moves.values()], quietly=True)
        for old, new in moves.items():
            source, destination = (files[p].sheet if p in files else None for p in (old, new))
            if source and destination:
                renamed(source, destination, movers[new], now)
                save_sheet(Page(clone.tree, old), source, [])
                save_sheet(Page(clone.tree, new), destination, [])
        examine_locked(clone, now, [*moves, *moves.values()])
