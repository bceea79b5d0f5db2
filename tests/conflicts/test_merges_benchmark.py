"""The benchmark that replays a repository's merges still runs, and can tell a wrong forecast."""

import pytest

from tests.support.branches import NOTES, changed
from tests.support.world import World
from tests.tools.bench import merges


@pytest.fixture
def source(world):
    """One merge, whose sides change lines that touch, lie apart and are the same."""
    source = world.repository(folder="source")
    source.commit(dict.fromkeys(("touching", "apart", "same"), NOTES))
    source.git("branch", "topic")
    for name, number in (("topic", 5), ("main", 6)):
        source.git("switch", name)
        files = {
            "touching": changed(NOTES, number, name),
            "apart": changed(NOTES, 2 * number, name),
            "same": changed(NOTES, 5, "both"),
            "added": name,
        }
        source.commit(files)
    source.git("merge", "--strategy=ours", "--no-edit", "topic")
    return source


def test_each_way_is_counted_and_other_kinds_are_listed(world, source):
    counts, remarks = merges.measure(World(world.root / "bench"), source.path, 10)
    assert counts == {
        merges.BOTH_PUSHED: {merges.FOUND: 1, merges.CLEAN: 2},
        merges.ONE_UNPUSHED: {merges.FOUND: 1, merges.CLEAN: 1, merges.IDENTICAL: 1},
        merges.BY_FILE: {merges.FOUND: 1, merges.FALSE_ALARM: 2},
    }
    assert remarks == [f"file, git conflicts: {source.head()[:12]} added (added)"]


def test_a_conflict_that_is_not_forecast_counts_as_missed(world, source, monkeypatch):
    monkeypatch.setattr("refcoord.conflicts.ranges.touching", lambda ours, theirs: [])
    counts, remarks = merges.measure(World(world.root / "bench"), source.path, 10)
    assert counts[merges.BOTH_PUSHED] == {merges.MISSED: 1, merges.CLEAN: 2}
    assert f"missed, both pushed: {source.head()[:12]} touching" in remarks
