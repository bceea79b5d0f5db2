"""When a clone polls and pushes, within the team's budget (spec W5-W9, C2)."""

import math
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from refcoord.core import limits
from refcoord.core.config import Sync

_IDLE_AFTER = 5 * limits.MINUTE
_IDLE_SLOWDOWN = 4
_WINDOW_MINUTES = 2
# The rest of the budget covers the pushes that a clone has not seen yet.
_ROOM = 0.75
# The longest hold, in turns, and what is left of it for a clone that has waited a whole turn.
_HOLD, _HOLD_WHEN_LATE = 0.2, 0.1

_SHORTEST_ROUND, _LONGEST_PAUSE = 0.05, 30


@dataclass
class Team:
    """The clones as one of them saw them at its last fetch."""

    fetched_at: float = 0
    # How many have a live session, counting the one that looks.
    active: int = 1
    # Which others pushed presence alone, and when. Only those within `Pace.window` matter.
    pushes: frozenset[tuple[str, float]] = frozenset()


@dataclass
class Told:
    """What peers know of this clone's running sessions."""

    seen: Mapping[str, int] = field(default_factory=dict)
    grace: int = 0
    at: int = 0


@dataclass
class Pace:
    """One clone's account of its turns."""

    settings: Sync
    chance: random.Random = field(default_factory=random.Random)
    team: Team = field(default_factory=Team)
    told: Told = field(default_factory=Told)
    pushed_at: float = 0
    # Since when something has been unsent.
    waiting_since: float | None = None
    # Only a fetch after this can show that there is room again.
    held_until: float = 0
    # How many turns it had spent ahead, just after its last push.
    _owed: float = 0

    @property
    def window(self) -> float:
        """How far back the team's pushes count."""
        return limits.MINUTE * max(_WINDOW_MINUTES, 1 / self.settings.pushes_per_minute)

    @property
    def turn(self) -> float:
        return limits.MINUTE * self.team.active / self.settings.pushes_per_minute

    @property
    def grace(self) -> int:
        """How much later peers must let our sessions lapse, when turns are far apart."""
        return int(min(max(3 * self.turn - limits.SESSION_LAPSES / 2, 0), limits.DAY))

    def poll_interval(self, last_seen: float, now: float) -> float:
        return self.settings.poll_seconds * (_IDLE_SLOWDOWN if now - last_seen > _IDLE_AFTER else 1)

    def observe(self, team: Team) -> None:
        """Take in what a fetch showed, and keep the earlier pushes that it no longer shows."""
        start = team.fetched_at - self.window
        pushes = (
            p
            for p in self.team.pushes | team.pushes
            if start < p[1] <= team.fetched_at + limits.MINUTE
        )
        self.team = Team(team.fetched_at, team.active, frozenset(pushes))

    def spend(self, at: float) -> None:
        repaid = abs(at - self.pushed_at) / self.turn
        self.pushed_at = at
        self._owed = 1 + min(max(self._owed - repaid, 0), 1)
        self.waiting_since = None
        self.held_until = 0

    def turn_at(self, *, pressing: bool) -> float:
        """When this clone's next turn comes.

        Pressing news may take it early, so that a session's start holds up no edit.
        """
        owed = self._owed - 1 if pressing else self._owed
        return self.pushed_at + owed * self.turn

    def due_at(self, live: Mapping[str, int], now: float, *, pressing: bool) -> float:
        """When presence may go, as things stand. `live` says when each session was last seen."""
        if now < self.pushed_at:
            return now  # the clock was set back
        turn_at = self.turn_at(pressing=pressing)
        if turn_at <= now and not self._has_room(now):
            turn_at = math.inf
        return min(turn_at, self._deadline(live, now))

    def _has_room(self, now: float) -> bool:
        """Whether the team's recent pushes leave room for another.

        Turns keep the mean. This keeps the peak, when many clones start or borrow at once.
        """
        fetched_at = self.team.fetched_at
        if abs(now - fetched_at) > self.window + self.settings.poll_seconds * _IDLE_SLOWDOWN:
            return False
        if fetched_at < self.held_until:
            return False
        room = _ROOM * self.settings.pushes_per_minute * self.window / limits.MINUTE
        is_full = len(self.team.pushes) >= room
        if is_full and self.waiting_since is not None:
            # Or all who wait would go at the same moment.
            longest = max(_HOLD * self.turn, min(self.turn, self.window))
            longest *= _HOLD_WHEN_LATE if now - self.waiting_since > self.turn else 1
            self.held_until = fetched_at + self.chance.uniform(0, longest)
        return not is_full

    def _deadline(self, live: Mapping[str, int], now: float) -> float:
        """When presence goes whatever the budget, lest peers take a working session for gone."""
        lapses = [
            seen + limits.SESSION_LAPSES + self.told.grace
            for name, seen in self.told.seen.items()
            if seen < live.get(name, 0)
        ]
        ends: list[float] = [lapse for lapse in lapses if now < lapse]
        if self.waiting_since is not None:
            grace = max(self.grace, self.told.grace)
            ends.append(self.waiting_since + limits.SESSION_LAPSES + grace)
        return min(ends, default=math.inf) - limits.CLOCK_ALLOWANCE


class Backoff:
    """How long to pause after losing a race to push.

    Each rival that got in first stands for more that are still waiting. So the pause starts short
    for a few clones, and grows much faster than by doubling in a crowd, where doubling would waste
    five pushes of each of 32 clones before there was room for all.
    """

    def __init__(self) -> None:
        self._failures = 0
        self._rivals: set[str] = set()
        self._round = _SHORTEST_ROUND

    def note_rivals(self, clones: Iterable[str]) -> None:
        self._rivals.update(clones)

    def note_failure(self, round_seconds: float) -> None:
        """Count a failed round of push and fetch. One may fail early, so the longest counts."""
        self._failures += 1
        self._round = max(self._round, round_seconds)

    @property
    def longest_pause(self) -> float:
        rounds = (self._failures + len(self._rivals)) ** 2
        return min(rounds * self._round, _LONGEST_PAUSE)
