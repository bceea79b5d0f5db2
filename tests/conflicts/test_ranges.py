"""Comparing ranges agrees with `git merge-file`, and ranges survive being spelled.

Before git 2.44, `merge-file` compares by Myers' algorithm, and a real merge by histogram. No line
occurs twice in these texts, so both find the same hunks.
"""

import random
import subprocess
from itertools import count

import pytest

from refcoord.conflicts.ranges import ADDED, LINES, REMOVED, Side, compare, parse, spell
from refcoord.core import limits
from refcoord.core.work import WHOLE_FILE, Hunk
from refcoord.git.hunks import hunks_between

CASES = 300
SAME_BASE = Side(hunks=[])


class Texts:
    """Draws texts and changes to them, the same on every run."""

    def __init__(self):
        self.chance = random.Random(0)
        self._numbers = count()

    def lines(self, length):
        return [b"line %d\n" % next(self._numbers) for _ in range(length)]

    def change(self, lines):
        """Insert, delete or replace at one or two places."""
        lines = list(lines)
        for _ in range(self.chance.randint(1, 2)):
            start = self.chance.randint(0, len(lines))
            removed, added = self.chance.choice([(0, 1), (0, 2), (1, 0), (2, 0), (1, 1), (2, 3)])
            lines[start : start + removed] = self.lines(added)
        return lines

    def ending(self, lines):
        """Sometimes leave off the last line break."""
        if lines and self.chance.random() < 0.15:
            return [*lines[:-1], lines[-1].rstrip()]
        return lines


def sides(folder, pairs):
    texts = [(b"".join(old), b"".join(new)) for old, new in pairs]
    return [Side(hunks=hunks) for hunks in hunks_between(texts, str(folder / "scratch"))]


def merged(folder, base, ours, theirs):
    """The lines that git makes of both changes. None if they conflict."""
    files = {"ours": ours, "base": base, "theirs": theirs}
    for name, lines in files.items():
        (folder / name).write_bytes(b"".join(lines))
    command = ["git", "merge-file", "--stdout", *files]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    assert not done.stderr
    return None if done.returncode else done.stdout.splitlines(keepends=True)


def test_from_one_base_the_forecast_is_gits_verdict(tmp_path):
    texts = Texts()
    cases = []
    for _ in range(CASES):
        base = texts.lines(texts.chance.randint(0, 20))
        ours = texts.change(base)
        # A third start from the same change, as a backport does.
        theirs = texts.change(texts.chance.choice([base, base, ours]))
        cases.append([texts.ending(lines) for lines in (base, ours, theirs)])
    our_sides = sides(tmp_path, [(base, ours) for base, ours, _ in cases])
    their_sides = sides(tmp_path, [(base, theirs) for base, _, theirs in cases])
    conflicts = 0
    for case, ours, theirs in zip(cases, our_sides, their_sides, strict=True):
        is_conflict = merged(tmp_path, *case) is None
        conflicts += is_conflict
        assert bool(compare(ours, theirs, SAME_BASE)) == is_conflict, case
        assert bool(compare(theirs, ours, SAME_BASE)) == is_conflict, case
        # Without their content, only an identical change may be taken for a conflict.
        has_identical = bool(identities(ours) & identities(theirs))
        unpushed = compare(ours, parse(spell(theirs)), SAME_BASE)
        assert bool(unpushed) == (is_conflict or has_identical), case
    assert CASES / 4 < conflicts < CASES * 3 / 4


def identities(side):
    return {(hunk.start, hunk.end, hunk.digest) for hunk in side.hunks}


def test_from_different_bases_the_forecast_is_gits_verdict_after_a_rebase(tmp_path):
    texts = Texts()
    cases = []
    for _ in range(CASES):
        old = texts.lines(20)
        new = texts.change(old)
        behind = texts.change(old)
        # A branch that conflicts with its target has no verdict against another.
        if (rebased := merged(tmp_path, old, behind, new)) is not None:
            ahead = texts.change(new)
            is_conflict = merged(tmp_path, new, rebased, ahead) is None
            cases.append((is_conflict, [(old, behind), (new, ahead), (old, new), (new, old)]))
    found = iter(sides(tmp_path, [pair for _, pairs in cases for pair in pairs]))
    for is_conflict, pairs in cases:
        behind, ahead, forward, backward = (next(found) for _ in pairs)
        assert bool(compare(behind, ahead, forward)) == is_conflict, pairs
        assert bool(compare(ahead, behind, backward)) == is_conflict, pairs
    assert len(cases) / 5 < sum(is_conflict for is_conflict, _ in cases) < len(cases) * 4 / 5


def test_spelled_ranges_keep_their_places_and_nothing_of_the_content(tmp_path):
    texts = Texts()
    bases = [texts.lines(length % 20) for length in range(100)]
    for side in sides(tmp_path, [(base, texts.change(base)) for base in bases]):
        assert set(spell(side)) <= set("0123456789- =")
        assert identities(parse(spell(side))) == {(h.start, h.end, None) for h in side.hunks}


@pytest.mark.parametrize("action", [ADDED, REMOVED])
def test_a_new_or_deleted_file_is_spelled(action):
    assert parse(spell(Side(action=action, hunks=[]))).action == action


def test_a_file_that_is_not_merged_by_line_meets_any_change():
    whole = parse(spell(Side(hunks=[Hunk(start=0, end=WHOLE_FILE, digest=1)])))
    assert compare(parse("7-7"), whole, SAME_BASE).kind == LINES
    assert compare(parse(spell(Side(hunks=[]))), whole, SAME_BASE) is None


def test_too_many_ranges_are_not_spelled():
    hunks = [Hunk(start=2 * n, end=2 * n + 1) for n in range(limits.RANGES_PER_FILE + 1)]
    assert len(parse(spell(Side(hunks=hunks[1:]))).hunks) == limits.RANGES_PER_FILE
    assert spell(Side(hunks=hunks)) == ""


@pytest.mark.parametrize(
    "ranges",
    [
        *("", " ", "1", "1-", "-1", "1-2-3", "a-b", "1.0-2", "+1-2", "1_0-20", "²-³"),
        *("1-2 ", "1-2  4-5", "1-2,4-5", "1-2\n", "* 1-2", "2-1", "4-5 1-2", "1-5 3-8"),
    ],
)
def test_malformed_ranges_are_not_read(ranges):
    assert parse(ranges) is None
