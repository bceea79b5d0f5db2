"""Bringing back uncommitted work that has vanished, without overwriting newer work (spec L7)."""

import os
from dataclasses import dataclass

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.model import PERSON, Target
from refcoord.git.blobs import is_large
from refcoord.lines.journal import FileJournal
from refcoord.lines.journal_files import save_ownership
from refcoord.lines.losses import Loss, restore_loss
from refcoord.lines.ownership import File, converter_for, examine_locked, journal_lock
from refcoord.lines.share import select
from refcoord.lines.weave import working_text
from refcoord.system.files import file_version

RESTORED, SET_ASIDE, TOO_LARGE = "restored", "set aside", "too large to have been kept"


@dataclass
class Rescue:
    path: str
    session: str
    lost_at: float
    outcome: str = ""
    # Where the lost version is, if newer work was in its way.
    copy: str = ""


def losses(context: Context, targets: list[Target]) -> list[Rescue]:
    """What can be rescued: an agent's own work, or for a person everyone's.

    What a session threw away itself, or one that has ended left, counts only if its path is named.
    """
    found = []
    for path, file in select(context, targets).items():
        for loss in reversed(file.ownership.losses if file.ownership else []):
            session = context.clone.sessions.named(loss.session)
            is_orphan = not (session and session.is_live(context.now))
            may_ask = (
                context.actor.kind == PERSON
                or loss.session in context.actor.names
                or (targets and is_orphan)
            )
            if may_ask and (targets or not loss.by_itself):
                found.append(Rescue(path, loss.session, loss.at))
    return found


def rescue(clone: Clone, wanted: list[Rescue], now: float) -> list[Rescue]:
    with journal_lock(clone):
        for job in wanted:
            file = examine_locked(clone, now, [job.path]).get(job.path)
            remaining = file.ownership.losses if file and file.ownership else []
            loss = next(
                (x for x in reversed(remaining) if (x.session, x.at) == (job.session, job.lost_at)),
                None,
            )
            # It may have come back along with the one before.
            job.outcome = _bring_back(clone, file, loss, job) if file and loss else RESTORED
        examine_locked(clone, now, [job.path for job in wanted])
    return wanted


def _bring_back(clone: Clone, file: File, loss: Loss, job: Rescue) -> str:
    assert file.ownership
    path, lost, converter = file.path, working_text(loss.weave), converter_for(clone, [file.path])
    merged, mode = (
        restore_loss(loss, working_text(file.ownership.weave)),
        file.mode or file.ownership.mode,
    )
    location = clone.tree.absolute(path)
    is_safe = file_version(location) == file.version and converter.is_faithful(
        path, working_text(file.ownership.weave), location
    )
    if merged is not None and is_safe and not is_large(merged):
        converter.write(path, merged, mode, clone.tree.root)
        return RESTORED
    if not is_large(lost):
        folder = clone.tree.state_path("rescued", os.urandom(4).hex())
        converter.write(path, lost, mode, folder)
        job.copy = os.path.join(folder, path) if lost else ""
    file.ownership.losses.remove(loss)
    save_ownership(FileJournal(clone.tree, path), file.ownership, [])
    return TOO_LARGE if is_large(lost) else SET_ASIDE
