"""Sharing out the team's push budget."""

import random

import pytest

from refcoord.core.config import Sync
from refcoord.core.limits import HOUR, MINUTE, SESSION_LAPSES
from refcoord.protocol.pacing import Pace, Team, Told

NOW = 1_800_000_000


def pace_among(active, recent_pushes=0):
    pace = Pace(Sync(), random.Random(0))
    pace.observe(Team(NOW, active, frozenset((f"peer{n}", NOW - 1) for n in range(recent_pushes))))
    return pace


def test_only_pressing_news_takes_a_turn_early_and_pays_it_back():
    pace = pace_among(20)
    assert pace.due_at({}, NOW, pressing=False) <= NOW
    pace.spend(NOW)
    assert pace.due_at({}, NOW, pressing=False) == NOW + 5 * MINUTE
    assert pace.due_at({}, NOW, pressing=True) == NOW
    pace.spend(NOW)
    assert pace.due_at({}, NOW, pressing=True) == NOW + 5 * MINUTE
    assert pace.due_at({}, NOW, pressing=False) == NOW + 10 * MINUTE


def test_a_run_of_commands_costs_at_most_one_more_turn():
    pace = pace_among(20)
    for _ in range(50):
        pace.spend(NOW)
    assert pace.due_at({}, NOW, pressing=True) == NOW + 5 * MINUTE


def test_a_clone_waits_while_others_fill_the_budget():
    pace = pace_among(20, recent_pushes=8)
    pace.waiting_since = NOW
    assert pace.due_at({}, NOW, pressing=True) > NOW + 30 * MINUTE
    later = NOW + 3 * MINUTE
    pace.observe(Team(later, 20))
    assert pace.due_at({}, later, pressing=True) <= later


def test_nobody_is_held_for_ever():
    pace = pace_among(20, recent_pushes=8)
    pace.waiting_since = NOW - HOUR
    assert pace.due_at({}, NOW, pressing=False) <= NOW


def test_the_view_from_last_night_shows_no_room():
    morning = NOW + 15 * HOUR
    assert pace_among(1).due_at({}, morning, pressing=True) > morning


@pytest.mark.parametrize(("worked_since", "is_due"), [(True, True), (False, False)])
def test_a_working_session_is_published_before_it_lapses(worked_since, is_due):
    pace, published = pace_among(20, recent_pushes=8), NOW - SESSION_LAPSES + MINUTE
    pace.told = Told({"otter": published})
    live = {"otter": NOW if worked_since else published}
    assert (pace.due_at(live, NOW, pressing=False) <= NOW) == is_due


def test_only_a_large_team_needs_grace():
    assert pace_among(20).grace == 0
    large = pace_among(200)
    assert SESSION_LAPSES + large.grace > 3 * large.turn


def test_a_clock_that_is_set_back_silences_nobody():
    pace = pace_among(20)
    pace.spend(NOW + HOUR)
    assert pace.due_at({}, NOW, pressing=False) <= NOW
