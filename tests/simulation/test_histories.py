"""A quick share of the histories, and proof that the simulation can fail."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from refcoord.claims import contests, settle
from refcoord.inbox import reservations as reserving
from refcoord.sync import exchange
from tests.simulation import member
from tests.simulation.history import EVENTS, MISHAPS, History, play
from tests.simulation.network import FaultyLink

QUICK = range(150)
INVARIANTS = [
    "no accepted state has two holders",
    "of two holders the lower wins",
    "the loser is told",
    "a confirmed claim ends for a cause: outranked after damage",
    "a fragment lands once",
    "a directive is delivered once, to its addressee",
    "views agree at rest",
]


def test_the_quick_share_meets_every_fault_and_keeps_every_invariant():
    counts = Counter()
    for history in map(play, QUICK):
        assert not history.failure, history.story()
        counts += history.counts

    faults = [name for group, name in counts if group == "fault"]
    assert [k for k in (*MISHAPS, *EVENTS) if not any(f.startswith(k) for f in faults)] == []
    assert [check for check in INVARIANTS if not counts["check", check]] == []


def test_fifty_clones_keep_every_invariant():
    history = play(next(seed for seed in range(10_000) if History(seed).size == 50))
    assert not history.failure, history.story()


@pytest.mark.parametrize(
    ("owner", "name", "broken", "violated"),
    [
        (FaultyLink, "lease_holds", lambda *_: True, "a new claim overlaps no live one"),
        (settle, "contest", lambda *_, **__: contests.Move.SUCCEED, "any other takeover follows"),
        (exchange.Exchange, "_lost_records", lambda _: {}, "views agree at rest"),
        (settle.messages, "outranked", lambda *_: "nothing", "the loser is told"),
        (reserving, "is_beaten", lambda *_: False, "one clone folds a fragment"),
        (member, "repeated", lambda *_: set(), "a fragment lands once"),
    ],
    ids=["compare-and-swap", "expiry", "restoring", "telling", "reserving", "push guard"],
)
def test_a_deliberate_break_is_caught(monkeypatch, owner, name, broken, violated):
    monkeypatch.setattr(owner, name, broken)
    assert any(play(seed).failure.startswith(violated) for seed in QUICK)


def test_a_seed_replays_identically_in_another_process():
    script = (
        "from tests.simulation.history import play; print(*(play(s).story() for s in (3, 7, 9)))"
    )
    elsewhere = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert elsewhere.stdout == " ".join(play(seed).story() for seed in (3, 7, 9)) + "\n"
    assert "the remote accepts claims" in elsewhere.stdout
