"""Replaying more changes than one hook can afford."""

from itertools import cycle, islice

import pytest

from refcoord.core import limits
from refcoord.core.model import Attribution
from refcoord.lines.backlog import within_budget
from refcoord.lines.journal import Observation
from refcoord.lines.versions import Version

SIZE = 1 << 20


def changes(number, *authors):
    """A clean file, and then changes by these authors in turn."""
    return [Observation(at=0, version=None)] + [
        Observation(
            at=at,
            version=Version(mode="100644", id=str(at), size=SIZE),
            by=Attribution(authors=by),
        )
        for at, by in enumerate(islice(cycle(authors), number), 1)
    ]


def test_a_few_changes_are_replayed_one_by_one():
    observations = changes(4, ("a",), ("b",))
    assert within_budget(observations) == observations


@pytest.mark.parametrize(
    ("authors", "oldest"),
    [
        ([("a",)], ("a",)),
        ([("a", "a/x"), ("a", "a/y")], ("a", "a/x", "a/y")),
        ([("a",), ("b",)], ("?a", "?b")),
    ],
)
def test_many_changes_are_joined_and_stay_certain_only_within_a_session(authors, oldest):
    observations = changes(200, *authors)
    kept = within_budget(observations)
    assert len(kept) <= limits.REPLAY_BYTES // SIZE + 3
    assert (kept[0].version, kept[-1]) == (None, observations[-1])
    assert kept[1].by.authors == oldest
