"""The benchmark that replays a repository's history still runs, and can tell a wrong commit."""

from tests.support.world import World
from tests.tools.bench import history


def tiny_history(world, files):
    source = world.repository(folder="source")
    text = "".join(f"def f{n}():\n    return {n}\n\n\n" for n in range(4))
    for old, new in [("", ""), ("return 0", "return 10"), ("def f3", "@cache\ndef f3")]:
        text = text.replace(old, new)
        source.commit({f"m{n}.py": text for n in range(files)})
    return source.path


def outcomes(world, source):
    results = history.measure(World(world.root / "bench"), source, 6)
    return {way: [outcome for outcome, _ in found] for way, found in results.items()}


def test_every_way_commits_a_tiny_history_exactly(world):
    found = outcomes(world, tiny_history(world, 6))
    assert found == {way: [history.EXACT] * 2 for way in (*history.WAYS, history.COMMAND_LINE)}


def test_a_commit_that_differs_counts_as_wrong(world, monkeypatch):
    monkeypatch.setattr("refcoord.lines.share.only", lambda weave, names: ["something else"])
    found = outcomes(world, tiny_history(world, 2))
    assert found[history.EDITS] == [history.WRONG, history.NOT_REACHED]
