"""Sheets in the journal, and keeping the journal within its bounds."""

from __future__ import annotations

import os

from refcoord.rules import limits
from refcoord.rules.lines.losses import Loss
from refcoord.rules.lines.sheets import Sheet
from refcoord.rules.lines.weave import Weave
from refcoord.storage.clone import JOURNAL
from refcoord.storage.repository.worktree import Worktree
from refcoord.storage.state.journal import SEEN, SHEET, Page, list_folder
from refcoord.storage.system.files import remove

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def load_sheet(page: Page) -> tuple[Sheet | None, list[str]]:
    """The sheet, and the sightings already in it. Raises `ValueError` if it is damaged."""
    found = page.read(SHEET)
    if found is None:
        return None, []
    try:
        facts = found[0]
        sheet = Sheet(
            weave=_weave(facts["weave"]),
            losses=[_loss(stored) for stored in facts["losses"]],
            mode_owners=tuple(facts["mode_owners"]),
            mode=facts["mode"],
        )
        return sheet, facts["folded"]
    except (KeyError, TypeError) as error:
        raise ValueError("not a sheet") from error


def save_sheet(page: Page, sheet: Sheet, folded: list[str]) -> None:
    """The sheet names what it has folded, so that a kill before those are gone repeats none."""
    if sheet.owners or sheet.losses:
        facts = {
            "weave": sheet.weave,
            "losses": [_stored_loss(loss) for loss in sheet.losses],
            "mode_owners": sheet.mode_owners,
            "mode": sheet.mode,
            "folded": folded,
        }
        page.write(SHEET, facts, [])
    else:
        page.remove(SHEET)
    for name in folded:
        page.remove(name)


def trim_journal(tree: Worktree, now: float) -> None:
    """Drop what is past its age, and then the oldest until the rest fits."""
    root = tree.state_path(JOURNAL)
    trees = [os.path.join(root, name) for name in list_folder(root)]
    pages = [os.path.join(folder, name) for folder in trees for name in list_folder(folder)]
    files = []
    for page in pages:
        try:
            entries = list(os.scandir(page))
            files += [(e.name.startswith(SEEN), now - e.stat().st_mtime, e) for e in entries]
            # Only long after its last use, or a hook could be about to write into it.
            if not entries and os.stat(page).st_mtime < now - limits.HOUR:
                os.rmdir(page)
        except OSError:
            continue  # a hook is at work on it
    room = limits.JOURNAL_BYTES
    for is_copy, age, entry in sorted(files, key=lambda file: file[:2]):
        room -= entry.stat().st_size
        if room < 0 or age > (limits.JOURNAL_COPY_KEPT if is_copy else limits.JOURNAL_KEPT):
            remove(entry.path)


def _stored_loss(loss: Loss) -> dict[str, object]:
    return {
        "session": loss.session,
        "weave": loss.weave,
        "at": loss.at,
        "is_news": loss.is_news,
        "by_itself": loss.by_itself,
    }


def _loss(stored: Any) -> Loss:
    return Loss(
        session=stored["session"],
        weave=_weave(stored["weave"]),
        at=stored["at"],
        is_news=stored["is_news"],
        by_itself=stored["by_itself"],
    )


def _weave(stored: Any) -> Weave:
    return [(mark, text, tuple(owners)) for mark, text, owners in stored]
