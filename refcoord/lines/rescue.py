"""Bringing back uncommitted work that has vanished, without overwriting newer work (spec L7)."""

import os
from dataclasses import dataclass
from itertools import zip_longest

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.model import PERSON, Target
from refcoord.git.blobs import is_large
from refcoord.lines.losses import Loss, put_back
from refcoord.lines.reader import File, converter_for
from refcoord.lines.reassign import changing_owners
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
    """Bring these losses back, and fill in the outcome of each."""
    by_path: dict[str, list[Rescue]] = {}
    for job in wanted:
        by_path.setdefault(job.path, []).append(job)
    # A rescue rewrites its file, so the file's next one needs it examined afresh.
    for one_per_file in zip_longest(*by_path.values()):
        jobs = [job for job in one_per_file if job]
        with changing_owners(clone, now, [job.path for job in jobs]) as files:
            for job in jobs:
                file = files.get(job.path)
                loss = _loss_for(job, file)
                # It may have come back along with the one before.
                job.outcome = _bring_back(clone, file, loss, job) if file and loss else RESTORED
    return wanted


def _loss_for(job: Rescue, file: File | None) -> Loss | None:
    for loss in reversed(file.ownership.losses if file and file.ownership else []):
        if (loss.session, loss.at) == (job.session, job.lost_at):
            return loss
    return None


def _bring_back(clone: Clone, file: File, loss: Loss, job: Rescue) -> str:
    """Merge a loss into the file, or else set it aside. Returns the outcome."""
    assert file.ownership
    path = file.path
    lost = working_text(loss.load_weave())
    converter = converter_for(clone, [path])
    weave = put_back(file.ownership.weave, loss.load_weave(), loss.session)
    merged = None if weave is None else working_text(weave)
    mode = loss.mode or file.mode or file.ownership.mode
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
    return TOO_LARGE if is_large(lost) else SET_ASIDE
