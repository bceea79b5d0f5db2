"""Loading and saving a file's ownership, and keeping the journal within its bounds."""

from __future__ import annotations

import os

from refcoord.clone.clone import JOURNAL
from refcoord.core import limits
from refcoord.git.worktree import Worktree
from refcoord.lines.journal import OWNERSHIP, SEEN, FileJournal, list_folder
from refcoord.lines.losses import Loss
from refcoord.lines.replay import FileOwnership
from refcoord.lines.weave import Weave
from refcoord.system.files import remove

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def load_ownership(journal: FileJournal) -> tuple[FileOwnership | None, list[str]]:
    """Read a file's ownership and the names of the steps that it already holds.

    Raises `ValueError` if it is damaged.
    """
    found = journal.read(OWNERSHIP)
    if found is None:
        return None, []
    try:
        facts = found[0]
        ownership = FileOwnership(
            weave=_weave(facts["weave"]),
            losses=[_loss(stored) for stored in facts["losses"]],
            mode_owners=tuple(facts["mode_owners"]),
            mode=facts["mode"],
        )
        return ownership, facts["folded"]
    except (KeyError, TypeError) as error:
        raise ValueError("not a file's ownership") from error


def save_ownership(journal: FileJournal, ownership: FileOwnership, replayed: list[str]) -> None:
    """Write a file's ownership, and delete the steps that were replayed into it.

    It names those steps, so that a kill before they are gone repeats none.
    """
    if ownership.owners or ownership.losses:
        facts = {
            "weave": ownership.weave,
            "losses": [_stored_loss(loss) for loss in ownership.losses],
            "mode_owners": ownership.mode_owners,
            "mode": ownership.mode,
            "folded": replayed,
        }
        journal.write(OWNERSHIP, facts, [])
    else:
        journal.remove(OWNERSHIP)
    for name in replayed:
        journal.remove(name)


def trim_journal(tree: Worktree, now: float) -> None:
    """Drop what is past its age, and then the oldest until the rest fits."""
    root = tree.state_path(JOURNAL)
    trees = [os.path.join(root, name) for name in list_folder(root)]
    journals = [os.path.join(folder, name) for folder in trees for name in list_folder(folder)]
    files = []
    for journal in journals:
        try:
            entries = list(os.scandir(journal))
            files += [(e.name.startswith(SEEN), now - e.stat().st_mtime, e) for e in entries]
            # Only long after its last use, or a hook could be about to write into it.
            if not entries and os.stat(journal).st_mtime < now - limits.HOUR:
                os.rmdir(journal)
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
