"""The lines that each side of a conflict removes and adds, where their content can be had."""

from __future__ import annotations

from refcoord.conflicts import ranges
from refcoord.conflicts.contents import Pair
from refcoord.conflicts.forecast import Conflict
from refcoord.conflicts.parties import rivals_of
from refcoord.conflicts.scene import Scene
from refcoord.core.model import Struct
from refcoord.core.work import UNPUSHED, Hunk, Work


class Excerpt(Struct):
    """Each side's hunks as the lines of a diff. None if its content is no text, or is not here."""

    ours: list[str] | None = None
    theirs: list[str] | None = None


def excerpt_of(scene: Scene, work: Work, conflict: Conflict) -> Excerpt:
    """Show the hunks that meet. Of a `file` conflict, that is all of them."""
    path = conflict.path
    party = (conflict.party.key, conflict.party.source)
    rivals = (r for r in rivals_of(scene, work, [path]) if (r.party.key, r.party.source) == party)
    rival = next(rivals, None)
    if rival is None or conflict.kind not in (ranges.LINES, ranges.FILE):
        return Excerpt()
    base = scene.contents.in_commit(rival.since, [path])[path]
    ours = (base, scene.content_of(work, [path])[path])
    theirs = (rival.old, rival.new)
    between = (base, rival.old)
    sides = scene.contents.sides([ours, theirs, between])
    our_hunks = sides[ours].hunks
    if conflict.kind == ranges.LINES:
        starts = {first - 1 for first, _ in conflict.lines}
        our_hunks = [hunk for hunk in our_hunks if hunk.new_start in starts]
    if conflict.party.source == UNPUSHED:
        return Excerpt(ours=_as_diff(scene, ours, our_hunks))
    clash = ranges.compare(sides[ours], sides[theirs], sides[between])
    met = {hunk.start: hunk for _, hunk in clash.pairs} if clash else {}
    their_hunks = list(met.values()) or sides[theirs].hunks
    return Excerpt(
        ours=_as_diff(scene, ours, our_hunks), theirs=_as_diff(scene, theirs, their_hunks)
    )


def _as_diff(scene: Scene, pair: Pair, hunks: list[Hunk]) -> list[str] | None:
    if not pair[1]:
        return ["@@ deleted or renamed"]
    contents = scene.contents.read(pair)
    old, new = (contents.get(name) for name in pair)
    if old is None or new is None:
        return None
    before, after = (data.decode(errors="replace").split("\n") for data in (old, new))
    lines = []
    for hunk in hunks:
        lines.append(f"@@ line {hunk.new_start + 1}")
        lines += (f"-{line}" for line in before[hunk.start : hunk.end])
        lines += (f"+{line}" for line in after[hunk.new_start : hunk.new_end])
    return [line.removesuffix("\r") for line in lines]
