"""The journal stays within its bounds, and vanished work goes last."""

import os

from refcoord.core import limits
from tests.support.journal import entries, is_kept, journal_bytes, tidy
from tests.support.sharing import owners


def build(agent, times, size=100_000):
    for _ in range(times):
        agent.checkout.write("../binary", b"\0" + os.urandom(size))
        agent.bash("cp ../binary program")


def test_old_versions_go_but_not_what_a_step_or_the_ownership_needs(solo):
    agent = solo.agent()
    agent.write("replayed", "earlier draft\n")
    agent.write("replayed", "today\n")
    agent.bash("make --version || true")
    solo.refcoord("status")
    agent.write("unreplayed", "waiting\n")
    tidy(solo, later=2 * limits.DAY)
    assert is_kept(solo, "earlier draft")
    assert not list(solo.path.glob(".git/refcoord/journal/*/*/seen-*"))
    tidy(solo, later=limits.HISTORY_KEPT + 1)
    assert not is_kept(solo, "earlier draft")
    (solo.path / "unreplayed").unlink()
    agent.refcoord("rescue")
    assert owners(solo) == {"replayed": {agent.name}, "unreplayed": {agent.name}}


def test_a_history_goes_with_its_last_version(solo):
    agent = solo.agent()
    agent.write("new", "text\n")
    agent.refcoord("commit", "-m", "New")
    solo.refcoord("status")
    tidy(solo, later=limits.HISTORY_KEPT + 1)
    assert [*solo.path.glob(".git/refcoord/journal/*/*/*")] == []
    assert journal_bytes(solo) == 0


def test_binaries_go_before_a_fresh_loss_and_soon_after_they_are_stored(solo, monkeypatch):
    agent = solo.agent()
    tidy(solo)
    agent.write("precious", "work\n")
    build(agent, 4)
    (solo.path / "precious").unlink()
    monkeypatch.setattr(limits, "JOURNAL_BYTES", 600_000)
    tidy(solo, interval=limits.HOUR)
    assert journal_bytes(solo) > limits.JOURNAL_BYTES
    monkeypatch.setattr(limits, "JOURNAL_GROWTH_BYTES", 200_000)
    tidy(solo, interval=limits.HOUR)
    assert journal_bytes(solo) <= limits.JOURNAL_BYTES
    assert "dropped" not in solo.refcoord("rescue").text
    assert solo.read("precious") == "work\n"
    assert owners(solo) == {"precious": {agent.name}, "program": {agent.name}}


def test_the_person_is_told_if_vanished_work_must_go(solo, monkeypatch):
    build(solo.agent(), 1)
    (solo.path / "program").unlink()
    monkeypatch.setattr(limits, "JOURNAL_BYTES", 50_000)
    tidy(solo)
    assert journal_bytes(solo) <= limits.JOURNAL_BYTES
    assert "cannot be rescued: program" in solo.refcoord("status").err
    assert entries(solo) == []


def test_versions_go_once_git_ignores_their_file(solo):
    agent = solo.agent()
    agent.write("settings", "hunter2\n")
    agent.write("other", "harmless\n")
    solo.write(".git/info/exclude", "settings\n")
    tidy(solo)
    assert (is_kept(solo, "hunter2"), is_kept(solo, "harmless")) == (False, True)
