"""The conflicts that merging a branch would raise, and those that one write would add (spec M)."""

from __future__ import annotations

from refcoord.conflicts import ranges
from refcoord.conflicts.contents import Pair
from refcoord.conflicts.exceptions import is_bots, is_routine
from refcoord.conflicts.parties import Party, Rival, rivals_of
from refcoord.conflicts.ranges import Clash, Side
from refcoord.conflicts.scene import Scene
from refcoord.core.model import Struct
from refcoord.core.policy import is_free
from refcoord.core.work import TARGET, UNPUSHED, Work
from refcoord.git.graph import last_author
from refcoord.git.status import with_merge_driver

# No conflict is known: both change the file, and the other's lines cannot be had.
SAME_FILE = "same file"


class Conflict(Struct):
    path: str
    kind: str
    party: Party
    # The first and last number of each stretch, in our version of the file.
    lines: list[tuple[int, int]]
    # What it is about, where the lines do not say: `removed`, a number, a name.
    detail: str = ""
    # For a sequence or a name, the other side's file.
    their_path: str = ""
    # Listed, but no reason to interrupt anyone.
    is_quiet: bool = False

    @property
    def matter(self) -> str:
        """Its file, and its kind where that is no conflict of the file's own text."""
        return f"{self.path} {self.kind}" if self.their_path else self.path

    # The other side is unpushed work whose lines the target has changed since.
    is_overtaken: bool = False


def conflicts_of(scene: Scene, ours: Work, paths: list[str] | None = None) -> list[Conflict]:
    """Forecast a branch's conflicts, in these files or in all. Uncommitted work counts."""
    from refcoord.conflicts.across import conflicts_across  # too heavy for a write

    changed = scene.changed_by(ours)
    wanted = sorted(changed if paths is None else changed.intersection(paths))
    rivals = _rivals(scene, ours, wanted)
    content = scene.content_of(ours, sorted({rival.path for rival in rivals}))
    (found,) = _Comparison(scene, ours, rivals).judge(content)
    across = conflicts_across(scene, ours, set(wanted)) if wanted else []
    return _reported(scene, [conflict for conflict, _ in found.values()] + across)


def conflicts_from_write(scene: Scene, ours: Work, path: str, data: bytes | None) -> list[Conflict]:
    """Forecast the conflicts that giving a file this content would add. None deletes it."""
    contents = scene.contents
    rivals = _rivals(scene, ours, [path])
    if not rivals:
        return []
    current = contents.of_file(scene.trees[ours.tree or ""].absolute(path))
    versions = ({path: current}, {path: contents.of_data(data)})
    before, after = _Comparison(scene, ours, rivals).judge(*versions)
    added = [
        conflict
        for number, (conflict, clash) in after.items()
        if number not in before or _goes_further(clash, before[number][1])
    ]
    return _reported(scene, added)


class _Comparison:
    """Compares versions of our files with their rivals."""

    def __init__(self, scene: Scene, ours: Work, rivals: list[Rival]) -> None:
        self._scene = scene
        self._ours = ours
        self._rivals = rivals
        self._sides: dict[Pair, Side] = {}
        wanted: dict[str, set[str]] = {}
        for rival in rivals:
            for commit in (rival.since, *self._commits_behind(rival)):
                wanted.setdefault(commit, set()).add(rival.path)
        self._trees = {c: scene.contents.in_commit(c, sorted(paths)) for c, paths in wanted.items()}
        for rival in rivals:
            if rival.party.source == UNPUSHED and rival.party.base:
                rival.old = self._trees[rival.party.base][rival.path]

    def judge(self, *versions: dict[str, str]) -> list[dict[int, tuple[Conflict, Clash]]]:
        """For each version, the conflicts by the rival's number. Git is asked once for all."""
        pairs = []
        for rival in self._rivals:
            base = self._trees[rival.since][rival.path]
            pairs += [(base, rival.old), (rival.old, self._other_end(rival))]
            pairs += [(base, version[rival.path]) for version in versions]
        self._sides = self._scene.contents.sides(pairs)
        return [
            {
                number: found
                for number, rival in enumerate(self._rivals)
                if (found := self._judge(rival, version[rival.path]))
            }
            for version in versions
        ]

    def _judge(self, rival: Rival, content: str) -> tuple[Conflict, Clash] | None:
        base = self._trees[rival.since][rival.path]
        ours = self._sides.get((base, content))
        between = self._sides.get((base, rival.old))
        theirs = self._their_side(rival)
        if ours and not ranges.is_change(ours):
            return None
        if not (ours and between and theirs):
            clash: Clash | None = Clash(kind=SAME_FILE, pairs=[])
        else:
            clash = ranges.compare(ours, theirs, between)
        if clash is None:
            return None
        party = rival.party
        gain = self._gain_since(rival)
        is_overtaken = bool(theirs and gain and ranges.compare(theirs, gain, Side(hunks=[])))
        if is_overtaken and theirs and gain and party.edit:
            is_away = party.edit.live_until < self._scene.now
            if is_away or ranges.has_same_places(theirs, gain):
                return None  # most likely it was merged after its clone last spoke
        is_settling = is_overtaken or party.is_conflicted or is_bots(party.branch)
        conflict = Conflict(
            path=rival.path,
            kind=clash.kind,
            party=party,
            lines=clash.lines,
            detail=theirs.action if theirs and clash.kind == ranges.FILE else "",
            is_quiet=is_settling or is_routine(rival.path, clash),
            is_overtaken=is_overtaken,
        )
        return conflict, clash

    def _their_side(self, rival: Rival) -> Side | None:
        edit = rival.party.edit
        if rival.party.source != UNPUSHED or edit is None:
            return self._sides.get((rival.old, rival.new))
        side = ranges.parse(edit.ranges) if edit.base else None
        has_base = rival.old or (side and side.action == ranges.ADDED)
        return side if has_base else None

    def _gain_since(self, rival: Rival) -> Side | None:
        """What the target has done to the file since the base of another machine's work."""
        if self._ours.target_tip not in self._commits_behind(rival)[1:]:
            return None
        return self._sides.get((rival.old, self._other_end(rival)))

    def _commits_behind(self, rival: Rival) -> list[str]:
        """For another machine's work: its base, and our target if that base is part of it."""
        base = rival.party.base
        if rival.party.source != UNPUSHED or not base:
            return []
        return [base] if self._scene.pushed_with(base) else [base, self._ours.target_tip]

    def _other_end(self, rival: Rival) -> str:
        """The content that a rival's base is compared with."""
        if rival.party.source != UNPUSHED:
            return rival.new
        commits = self._commits_behind(rival)
        return self._trees[commits[-1]][rival.path] if commits else rival.old


def _rivals(scene: Scene, ours: Work, paths: list[str]) -> list[Rival]:
    return rivals_of(scene, ours, [p for p in paths if not is_free(p, scene.clone.settings)])


def _goes_further(clash: Clash, earlier: Clash) -> bool:
    """Whether a clash takes in more of their lines than an earlier one, or is of another sort."""
    if clash.kind != earlier.kind or clash.is_only_insertions != earlier.is_only_insertions:
        return True
    met = {theirs.start for _, theirs in earlier.pairs}
    return any(theirs.start not in met for _, theirs in clash.pairs)


def _reported(scene: Scene, found: list[Conflict]) -> list[Conflict]:
    """Keep one conflict for each matter and party, less files that a merge driver resolves."""
    git = scene.clone.git
    driven = with_merge_driver(git, sorted({conflict.path for conflict in found}))
    best: dict[tuple[str, str], Conflict] = {}
    for conflict in sorted(found, key=lambda c: (c.kind == SAME_FILE, c.is_quiet)):
        if conflict.path not in driven:
            best.setdefault((conflict.matter, conflict.party.key), conflict)
    for conflict in best.values():
        if (party := conflict.party).source == TARGET:
            path = conflict.their_path or conflict.path
            party.person = last_author(git, party.base, party.tip, path)
    return sorted(best.values(), key=lambda conflict: conflict.path)
