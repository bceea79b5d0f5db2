"""Passing the lines that an ended session left in a file to the one that carries on."""

from refcoord.ops.tree.ownership import examine_locked, journal_lock
from refcoord.rules.lines.owners import Owners, joint, session_of
from refcoord.storage.clone import Clone
from refcoord.storage.state.journal import Page
from refcoord.storage.state.sheet_files import save_sheet


def hand_lines_over(clone: Clone, path: str, leavers: set[str], heir: str, now: float) -> None:
    """A change that was only presumed to be the leaver's is only presumed to be the heir's."""

    def inherited(owners: Owners) -> Owners:
        return joint(
            o.removesuffix(session_of(o)) + heir if session_of(o) in leavers else o for o in owners
        )

    with journal_lock(clone):
        file = examine_locked(clone, now, [path]).get(path)
        if file and file.sheet:
            file.sheet.reassign(inherited)
            save_sheet(Page(clone.tree, path), file.sheet, [])
