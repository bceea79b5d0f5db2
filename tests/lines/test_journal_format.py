"""The journal's files keep their keys, and those of a newer release are left alone."""

import json

import pytest


def header_of(file):
    return json.loads(file.read_bytes().split(b"\n")[1])


def change_facts(file, change):
    path, header, snapshots = file.read_bytes().split(b"\n", 2)
    facts, shapes = json.loads(header)
    change(facts)
    file.write_bytes(b"\n".join([path, json.dumps([facts, shapes]).encode(), snapshots]))


def journal_file(checkout, pattern):
    return min(checkout.path.glob(f".git/refcoord/journal/*/*/{pattern}"))


@pytest.fixture(params=["step-*", "sheet"])
def stored(request, solo):
    """A file of the journal that gives one changed line to the session `otter`."""
    solo.agent(env={"REFCOORD_SESSION": "otter"}).write("src/app.py", "app = 2\n")
    if request.param == "sheet":
        solo.refcoord("diff")
    return journal_file(solo, request.param)


def test_the_keys_are_those_of_the_spec(solo):
    solo.agent().write("src/app.py", "app = 2\n")
    step, _ = header_of(journal_file(solo, "step-*"))
    assert set(step) == {"version", "at", "file", "by", "announced"}
    assert set(step["announced"]) == {"by", "outcome", "hunks"}
    assert set(step["announced"]["by"]) == {"authors", "cause", "aware", "call"}
    solo.git("restore", "src/app.py")
    solo.refcoord("diff")
    ownership, _ = header_of(journal_file(solo, "sheet"))
    assert set(ownership) == {
        *("version", "weave", "losses", "mode_owners", "mode"),
        *("file", "seen_at", "applied", "causes", "folded"),
    }
    assert set(ownership["losses"][0]) == {
        *("session", "weave_id", "file", "traces", "lines", "mode"),
        *("at", "by", "cause", "is_news", "by_itself"),
    }
    assert step["version"] == ownership["version"] == 2


def test_a_file_without_a_version_is_read(solo, stored):
    change_facts(stored, lambda facts: facts.pop("version"))
    assert "+app = 2" in solo.refcoord("diff", "--session", "otter").out


def test_a_file_of_a_newer_version_is_kept(solo, stored):
    stored.write_bytes(newer := b'"src/app.py"\n[{"version":3},"another","layout"]\nbytes')
    assert "Upgrade refcoord" in solo.refcoord("diff", code=1).err
    assert stored.read_bytes() == newer
