"""Files too large to compare by line. One line stands for the whole content."""

from __future__ import annotations

from refcoord.core.model import Version
from refcoord.git.blobs import is_large, to_lines
from refcoord.git.snapshots import Snapshot
from refcoord.lines.replay import FileOwnership, Step
from refcoord.system.files import stamp


def respell(ownership: FileOwnership, timeline: list[Step], version: Version, file: str) -> None:
    """Spell today's version everywhere as the last step does: once committed, by git's id."""
    spelling = timeline[-1].text
    if not is_large(spelling):
        return
    others = _spellings_of(version, file)
    ownership.weave = [
        (mark, spelling[0] if [text] in others else text, owners)
        for mark, text, owners in ownership.weave
    ]
    for step in timeline:
        if step.text in others:
            step.text = spelling


def _spellings_of(version: Version, file: str) -> list[list[str]]:
    """The lines that stand for a large file: by content, and as the first journal had it."""
    names = (version.id, " ".join(map(str, stamp(file)[1:3])))
    return [
        to_lines(Snapshot(mode=version.mode, data=name.encode(), is_large=True)) for name in names
    ]
