"""Conflicts across files, which git merges without a word: sequences and names (spec M11, M12)."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from refcoord.conflicts import ranges, sequences
from refcoord.conflicts.deeds import Deeds, Reader
from refcoord.conflicts.exceptions import is_bots
from refcoord.conflicts.forecast import Conflict
from refcoord.conflicts.parties import (
    Party,
    last_common,
    other_works,
    party_for,
    rivals_of,
    target_party,
    worktree_party,
)
from refcoord.conflicts.scene import Scene
from refcoord.core import limits
from refcoord.core.model import HERE
from refcoord.core.paths import normalize
from refcoord.core.work import PUSHED, UNPUSHED, Work

# Our file, theirs, the kind, and what it is about.
_Finding = tuple[str, str, str, str]

# The team's view asks about every branch of one scene.
_reader_of = lru_cache(maxsize=1)(Reader)


def conflicts_across(scene: Scene, ours: Work, paths: set[str]) -> list[Conflict]:
    """Forecast the conflicts between these files of a branch and other files of work elsewhere."""
    reader = _reader_of(scene)
    others = [
        (work, last_common(ours, work))
        for work in sorted(other_works(scene, ours), key=lambda work: work.source == PUSHED)
        if work.is_pending or scene.uncommitted(work)
    ]
    whole = reader.stretch_of(ours, ours.start)
    gain = (ours.base, ours.target_tip, None)
    pairs = [
        (reader.stretch_of(ours, common or ours.start), reader.stretch_of(w, common or w.start))
        for w, common in others
    ]
    found = _with_other_machines(scene, reader, ours, paths)
    if not others and ours.base == ours.target_tip:
        return found
    deeds = reader.deeds([whole, gain, *(stretch for pair in pairs for stretch in pair)])
    # What has reached the target is the target's, whatever presence still says.
    found = [conflict for conflict in found if conflict.their_path not in deeds[gain].added]
    for finding in _findings(reader, deeds[whole], deeds[gain], paths):
        found.append(_conflict(finding, target_party(ours)))
    for (work, common), (mine, theirs) in zip(others, pairs, strict=True):
        for finding in _findings(reader, deeds[mine], deeds[theirs], paths):
            if finding[1] in deeds[theirs].working:
                party = worktree_party(scene, work, common, finding[1])
            else:
                party = party_for(work, common)
            found.append(_conflict(finding, party))
    return found


def _with_other_machines(
    scene: Scene, reader: Reader, ours: Work, paths: set[str]
) -> list[Conflict]:
    """Compare numbers with the files that other machines have added. Their content is not known."""
    folders = {step.folder for step in map(sequences.step_of, paths) if step}
    numbered = {
        edit.path
        for folder in folders
        for edit in scene.clone.edits.starting_with(normalize(folder))
        if edit.clone != HERE and sequences.step_of(edit.path)
    }
    seen = set()
    found = []
    for rival in rivals_of(scene, ours, sorted(numbered)) if numbered else []:
        party = rival.party
        if party.source != UNPUSHED or not party.edit or (party.key, rival.path) in seen:
            continue
        seen.add((party.key, rival.path))  # the first is the most current
        side = ranges.parse(party.edit.ranges)
        if side and side.action == ranges.ADDED:
            stretch = reader.stretch_of(ours, rival.since)
            theirs = Deeds((party.base, "", None))
            theirs.add_file(rival.path)
            findings = _same_numbers(reader, reader.deeds([stretch])[stretch], theirs, paths)
            found += [_conflict(finding, party) for finding in findings]
    return found


def _findings(reader: Reader, ours: Deeds, theirs: Deeds, paths: set[str]) -> Iterator[_Finding]:
    yield from _same_numbers(reader, ours, theirs, paths)
    yield from _same_parents(ours, theirs, paths)
    for name, home, users in _lost_names(reader, theirs, ours):
        detail = f"starts to use `{name}`, which is removed from {home}"
        yield from ((user, home, ranges.NAME, detail) for user in users if user in paths)
    for name, home, users in _lost_names(reader, ours, theirs):
        if home in paths:
            detail = f"removes `{name}`, which {users[0]} starts to use"
            yield home, users[0], ranges.NAME, detail


def _same_numbers(
    reader: Reader, ours: Deeds, theirs: Deeds, paths: set[str]
) -> Iterator[_Finding]:
    for folder, number in sorted(ours.steps.keys() & theirs.steps.keys()):
        mine, others = ours.steps[folder, number], theirs.steps[folder, number]
        path, other = min(paths.intersection(mine), default=""), min(others)
        is_shared = {s.title for s in mine.values()} & {s.title for s in others.values()}
        if not path or is_shared:
            continue
        if sequences.is_next_free(number, reader.entries(ours.since, folder)):
            name = other.removeprefix(f"{folder}/")
            detail = f"its number, {mine[path].spelled}, is also that of {name}, added"
            yield path, other, ranges.SEQUENCE, detail


def _same_parents(ours: Deeds, theirs: Deeds, paths: set[str]) -> Iterator[_Finding]:
    for key in sorted(ours.parents.keys() & theirs.parents.keys()):
        mine = paths.intersection(ours.parents[key]) - theirs.added
        others = set(theirs.parents[key]) - ours.added
        if mine and others:
            other = min(others)
            detail = f"its parent, {key[1]}, is also that of {other.rpartition('/')[2]}, added"
            yield min(mine), other, ranges.SEQUENCE, detail


def _lost_names(
    reader: Reader, remover: Deeds, user: Deeds
) -> Iterator[tuple[str, str, list[str]]]:
    """Each name that one side removes and the other starts to use, its file, and those that do."""
    wanted = [(key, users) for key in remover.removed if (users := user.users_of(*key))]
    wanted.sort(key=lambda entry: -len(entry[0][1]))  # a short name is likely to live on elsewhere
    for key, users in wanted[: limits.NAMES_SEARCHED]:
        home = remover.removed[key]
        is_gone = reader.holders(remover, *key) == set()
        # Without the definition on its own side, the user means something else by the name.
        if is_gone and home in (reader.holders(user, *key) or ()):
            yield key[1], home, users


def _conflict(finding: _Finding, party: Party) -> Conflict:
    path, their_path, kind, detail = finding
    return Conflict(
        path=path,
        their_path=their_path,
        kind=kind,
        party=party,
        lines=[],
        detail=detail,
        is_quiet=party.is_conflicted or is_bots(party.branch),
    )
