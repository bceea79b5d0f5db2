"""What a file's journal holds that has not been replayed yet."""

from __future__ import annotations

import time

from refcoord.core import limits
from refcoord.core.model import Attribution, Struct
from refcoord.lines.journal import STEP, FileJournal, Observation
from refcoord.lines.journal_files import DamagedJournalError, load_observations, load_ownership
from refcoord.lines.owners import UNOWNED, is_certain, joint, sessions_in, uncertain
from refcoord.lines.replay import FileOwnership
from refcoord.lines.tool_edits import ToolEdit

# What replaying a step costs besides its content, in bytes of content.
_STEP_COST = 16 << 10


class Backlog(Struct):
    """A file's saved ownership, and the steps since."""

    ownership: FileOwnership | None = None
    # By name. A step that is already in the ownership, or of no use, has no observations.
    steps: dict[str, list[Observation]]
    is_damaged: bool = False

    @property
    def observations(self) -> list[Observation]:
        return sorted((seen for step in self.steps.values() for seen in step), key=lambda s: s.at)

    @property
    def latest_id(self) -> str:
        """The id of the last version that the journal knows, if any."""
        versions = [self.ownership and self.ownership.version]
        versions += [seen.version for seen in self.observations]
        return versions[-1].id if versions[-1] else ""

    def abandon(self) -> None:
        self.ownership = None
        self.steps = {name: [] for name in self.steps}

    def finished_steps(self, waiting: list[ToolEdit], now: float) -> list[str]:
        """Name all steps but those whose edit may yet be made, as once the person allows it."""

        def still_waits(seen: Observation) -> bool:
            if not seen.announced or now >= seen.at + limits.EDIT_WAITS:
                return False
            return any(edit.by is seen.announced.by for edit in waiting)

        return [name for name, step in self.steps.items() if not any(map(still_waits, step))]


def load_backlog(journal: FileJournal, read_at: float) -> Backlog:
    """Read a journal. What a hook has added since `read_at` waits for the next reader."""
    names = journal.names(STEP)
    try:
        ownership, replayed = load_ownership(journal)
        steps = {n: [] if n in replayed else load_observations(journal, n) for n in names}
    except DamagedJournalError:
        return Backlog(steps={name: [] for name in names}, is_damaged=True)
    # A step from the future is not a later one: the clock was set back.
    now = time.time()
    steps = {n: step for n, step in steps.items() if not (step and read_at < step[-1].at <= now)}
    return Backlog(ownership=ownership, steps=steps)


def within_budget(observations: list[Observation]) -> list[Observation]:
    """Join the older observations, if replaying each would take too long.

    One author's successive changes are joined first, since that costs no certainty.
    """
    if _most_that_fit(observations) == len(observations):
        return observations
    # The last may be an edit that is yet to be made.
    *changes, last = observations
    first, *rest = _join_by_author(changes)
    cut = len(rest) - _most_that_fit(rest)
    older = [_join(rest[:cut])] if cut else []
    return [first, *older, *rest[cut:], last]


def _most_that_fit(observations: list[Observation]) -> int:
    """Count how many of the latest observations one replay can afford. Two always fit."""
    room = limits.REPLAY_BYTES
    for number, seen in enumerate(reversed(observations)):
        version = seen.version
        room -= _STEP_COST + (version.size if version and not version.is_large else 0)
        if room < 0 and number >= 2:
            return number
    return len(observations)


def _join_by_author(observations: list[Observation]) -> list[Observation]:
    """Reduce observations to one for each run of changes by the same authors."""
    announcers: dict[str, Attribution] = {}
    runs: list[Observation] = []
    for seen in observations:
        by = seen.by or (announcers.get(seen.version.id) if seen.version else None)
        if seen.announced and seen.announced.outcome:
            announcers[seen.announced.outcome.id] = seen.announced.by
        last = runs[-1] if runs else None
        if last and last.version and seen.version and last.version.id == seen.version.id:
            continue
        if last and last.by and by and last.by.authors == by.authors:
            runs.pop()
        runs.append(Observation(at=seen.at, version=seen.version, by=by))
    return runs


def _join(changes: list[Observation]) -> Observation:
    """Make one change of several. It is certain only if all were certainly one session's."""
    authors = joint(*(seen.by.authors if seen.by else [UNOWNED] for seen in changes))
    sessions = joint(sessions_in(authors))
    if len(sessions) > 1 or not all(map(is_certain, authors)):
        authors = joint(uncertain(session) for session in sessions if session) or (UNOWNED,)
    by = Attribution(authors=authors, aware=sessions, cause="many edits in a row")
    return Observation(at=changes[-1].at, version=changes[-1].version, by=by)
