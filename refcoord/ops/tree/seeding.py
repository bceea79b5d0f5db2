"""Ownership for a session that was at work before the hooks were installed."""

from refcoord.ops.tree.ownership import examine_locked, journal_lock
from refcoord.rules.lines.sheets import seeded
from refcoord.rules.model import Actor
from refcoord.storage.clone import Clone
from refcoord.storage.state.journal import Page
from refcoord.storage.state.sheet_files import save_sheet
from refcoord.storage.state.transcripts import PastEdit, past_edits
from refcoord.storage.system.locations import real_path


def seed_from_transcript(clone: Clone, actor: Actor, transcript: str, now: float) -> None:
    """Give the session the unowned changes in the files that it edited since their last commit."""
    edits: dict[str, list[PastEdit]] = {}
    for edit in past_edits(transcript):
        if "\0" not in edit.file and (path := clone.tree.relative(real_path(edit.file))):
            edits.setdefault(path, []).append(edit)
    if not edits:
        return
    with journal_lock(clone):
        for path, file in examine_locked(clone, now, list(edits), every_line=True).items():
            committed_at = int(clone.git.maybe("log", "-1", "--format=%ct", "--", path) or 0)
            texts = [
                edit.text for edit in edits[path] if edit.at is None or edit.at >= committed_at
            ]
            if file.sheet and texts:
                file.sheet.weave = seeded(file.sheet.weave, actor.session, "\n".join(texts))
                save_sheet(Page(clone.tree, path), file.sheet, [])
        examine_locked(clone, now, list(edits))
