"""A share of the simulated month: a Monday, on which everybody starts at once."""

from statistics import median

from refcoord.core.config import Sync
from refcoord.core.limits import MINUTE
from refcoord.protocol.records import CLAIMS, PRESENCE
from tests.tools.month.__main__ import simulate


def test_a_day_of_twenty_people_stays_within_the_budget(world):
    settings = Sync()
    figures = simulate(str(world.root), clones=20, days=1, settings=settings)
    budget = settings.pushes_per_minute
    assert budget / 2 < figures.mean_rate(PRESENCE) <= figures.peak_rate(PRESENCE) <= budget
    assert 0 < figures.mean_rate(CLAIMS) < 1
    assert median(figures.delays) < 5 * MINUTE
    assert figures.lapsed_edits == 0
    delays = figures.conflicts.delays()
    assert delays.count(0) > 0.8 * len(delays)
    (sizes,) = figures.sizes
    assert sizes.objects < len(figures.pushes[PRESENCE]), "old commits must become unreachable"
