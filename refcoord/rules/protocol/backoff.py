"""How long a clone pauses after a push that did not land (spec C2)."""

from collections.abc import Iterable

_SHORTEST_ROUND, _LONGEST_PAUSE = 0.05, 30


class Backoff:
    """Each rival that got in first stands for more that are still waiting.

    So the pause starts short for a few clones, and grows much faster than by doubling in a crowd,
    where doubling would waste five pushes of each of 32 clones before there was room for all.
    """

    def __init__(self) -> None:
        self._failures = 0
        self._rivals: set[str] = set()
        self._round = _SHORTEST_ROUND

    def note_rivals(self, clones: Iterable[str]) -> None:
        self._rivals.update(clones)

    def note_failure(self, round_seconds: float) -> None:
        """A round is a push and a fetch. One may fail early, so the longest counts."""
        self._failures += 1
        self._round = max(self._round, round_seconds)

    @property
    def longest_pause(self) -> float:
        rounds = (self._failures + len(self._rivals)) ** 2
        return min(rounds * self._round, _LONGEST_PAUSE)
