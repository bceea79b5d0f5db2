"""Two sessions on the same thing."""

from tests.peers.support import overview, say, sync
from tests.support.branches import edit_line, share

WARNING = "is also working on"


def conflicts(checkout):
    return [(c["kind"], c["subjects"]) for c in overview(checkout)["conflicts"]]


def test_both_hear_of_a_shared_feature_once_and_of_a_shared_phase_once(alice, bob):
    hers, his = alice.agent(), bob.agent()
    others = {hers: his.name, his: hers.name}
    say(hers, "/design F-004")
    say(his, "/review F-004")
    sync(alice, bob, alice)
    assert conflicts(alice) == conflicts(bob) == [("same feature", ["F-004"])]
    for agent, other in others.items():
        told = agent.prompt().context
        assert told.count(f'{WARNING} "F-004".') == 1
        assert other in told

    assert "same phase (design)" in say(his, "/design").context
    sync(bob, alice)
    assert "same phase (design)" in hers.prompt().context
    assert conflicts(alice) == [("same phase", ["F-004"])]

    assert say(his, "/tdd").silent
    sync(bob, alice)
    assert hers.prompt().silent
    his.end()
    sync(bob)
    assert conflicts(alice) == []


def test_leaving_a_shared_phase_is_no_news(solo):
    first, second = solo.agent(), solo.agent()
    say(first, "/design F-004")
    assert "same phase" in say(second, "/design F-004").context
    assert say(second, "/tdd").silent


def test_other_lines_of_a_shared_file_are_no_conflict_and_no_news(alice, bob):
    share(alice, bob)
    hers, his = alice.agent(), bob.agent()
    hers.refcoord("announce", "--path", "notes", "--doc", "README.md")
    his.refcoord("announce", "--path", "notes", "--doc", "README.md")
    edit_line(hers, 5)
    edit_line(his, 20)
    sync(alice, bob, alice)
    assert conflicts(alice) == conflicts(bob) == []
    assert hers.prompt().silent
    assert his.prompt().silent
    assert "announced notes" in bob.refcoord("peers").out


def test_what_the_write_hook_has_told_is_not_told_again(alice, bob):
    hers, his = alice.agent(), bob.agent()
    hers.write("src/app.py", "app = 2\n")
    sync(alice, bob)
    assert his.write("src/app.py", "app = 3\n").denied
    assert not his.write("src/app.py", "app = 3\n").denied
    sync(bob, alice)
    assert hers.prompt().context.count("src/app.py") == 1
    assert his.prompt().silent


def test_an_announced_path_meets_a_claim_and_no_stop_is_suggested(alice, bob):
    hers, his = alice.agent(), bob.agent()
    his.write("src/app.py")
    his.refcoord("claim", "src/auth.py")
    assert 'holds a claim on "src/auth.py"' in hers.refcoord("announce", "--path", "src").err
    (conflict,) = overview(bob)["conflicts"]
    assert (conflict["kind"], conflict["subjects"]) == ("claimed paths", ["src/auth.py"])
    assert conflict["suggestion"] == "refcoord who src/auth.py"
    assert "under this session's claim" in his.prompt().context


def test_an_edit_that_crossed_a_claim_is_told_to_both_once(alice, bob):
    hers, his = alice.agent(), bob.agent()
    others = {hers: his.name, his: hers.name}
    hers.write("src/app.py")
    his.refcoord("claim", "src")
    sync(alice, bob)
    assert conflicts(alice) == conflicts(bob) == [("claimed paths", ["src/app.py"])]
    for agent, other in others.items():
        assert other in agent.prompt().context
    sync(alice, bob)
    assert hers.prompt().silent
    assert his.prompt().silent


def test_who_has_not_claimed_the_feature_gives_way(solo):
    older, holder = solo.agent(), solo.agent()
    solo.sql("UPDATE sessions SET started = started - 60 WHERE session = ?", older.name)
    say(older, "F-004")
    holder.refcoord("claim", "--feature", "f-004")
    (conflict,) = overview(solo)["conflicts"]
    assert f"send {older.name}@here redirect" in conflict["suggestion"]


def test_free_paths_and_a_persons_own_claim_are_no_conflict(world):
    alice = world.found(config='[paths]\nfree = ["*.lock"]\n')
    bob = world.clone("Bob")
    alice.refcoord("claim", "src")
    hers = alice.agent()
    for agent, path in ((hers, "src/app.py"), (hers, "a.lock"), (bob.agent(), "a.lock")):
        assert not agent.write(path).denied
    sync(alice, bob)
    assert conflicts(alice) == []
