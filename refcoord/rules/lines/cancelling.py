"""A line that is removed and then put back is no change (spec L3)."""

from __future__ import annotations

from itertools import groupby

from refcoord.rules.lines import diffs
from refcoord.rules.lines.owners import certainty, session_of
from refcoord.rules.lines.weave import ADDED, KEPT, REMOVED, Line, Weave

# The places of a removed line and of an added one that reads the same.
Pair = tuple[int, int]


def cancelled(weave: Weave) -> Weave:
    """First within each session's own stretches, then across those of several."""
    stretches = (list(lines) for _, lines in groupby(weave, key=_sessions))
    weave = [line for lines in stretches for line in _kept(lines, _pairs(lines))]
    runs = (list(lines) for _, lines in groupby(weave, key=lambda line: line[0] == KEPT))
    return [line for run in runs for line in _kept(run, _put_back(run, _pairs(run)))]


def _sessions(line: Line) -> set[str]:
    return set(map(session_of, line[2]))


def _pairs(run: Weave) -> list[Pair]:
    removed, added = ([i for i, line in enumerate(run) if line[0] == m] for m in (REMOVED, ADDED))
    found = diffs.matches([run[i][1] for i in removed], [run[i][1] for i in added])
    return [(removed[i], added[j]) for i, j in found]


def _put_back(run: Weave, pairs: list[Pair]) -> list[Pair]:
    """Leave out lines that only happen to read the same, like the ends of two functions."""
    if not pairs or 2 * len(pairs) == len(run):
        return pairs
    paired = {added for _, added in pairs}
    adding = {line[2] for i, line in enumerate(run) if line[0] == ADDED and i not in paired}
    return [
        (i, j)
        for i, j in pairs
        if min(certainty(run[i][2]), certainty(run[j][2])) < 2
        or (_sessions(run[i]) & _sessions(run[j]) and run[j][2] not in adding)
    ]


def _kept(run: Weave, pairs: list[Pair]) -> Weave:
    """The run with each pair as one unchanged line. Both texts keep their order."""
    if not pairs:
        return run
    result: Weave = []
    last = {REMOVED: -1, ADDED: -1}
    for removed, added in [*pairs, (len(run), len(run))]:
        before = {REMOVED: removed, ADDED: added}
        between = [i for m in last for i in range(last[m] + 1, before[m]) if run[i][0] == m]
        result += [run[i] for i in sorted(between)]
        result += [(KEPT, text, ()) for _, text, _ in run[added : added + 1]]
        last = before
    return result
