"""`peers` shows whose work conflicts, wherever it is."""

from tests.peers.support import overview, sync
from tests.support.branches import NOTES, branch, catch_up, changed, edit_line, share


def pairs(checkout, name="session"):
    found = overview(checkout)["merge_conflicts"]
    return [(c["path"], c["kind"], {c["of"][name], c["with"][name]}) for c in found]


def test_edits_that_crossed_are_shown_everywhere_and_no_stop_is_suggested(world, alice, bob):
    carol = world.clone("Carol")
    share(alice, bob, carol)
    hers, his, third = alice.agent(), bob.agent(), carol.agent()
    for agent, number in ((hers, 5), (his, 5), (third, 20)):
        assert not edit_line(agent, number).denied
    sync(alice, bob, carol)
    for checkout in (alice, bob, carol):
        assert pairs(checkout) == [("notes", "lines", {hers.name, his.name})]
    for checkout in (alice, carol):
        shown = checkout.refcoord("peers", "--cached").out
        assert shown.startswith("1 merge conflict\n  notes (line 5): ")
        assert "refcoord send" not in shown

    his.bash("git restore notes")
    sync(bob)
    assert pairs(alice) == pairs(carol) == []


def test_two_other_machines_are_compared_across_bases_until_one_is_merged(world, alice, bob):
    carol = world.clone("Carol")
    share(alice, bob, carol)
    alice.commit({"notes": "new\n" * 7 + NOTES})
    alice.git("push")
    branch(alice, "hers", 20)
    branch(bob, "same-line", 20)
    branch(bob, "same-number", 27)
    sync(alice, bob)
    assert pairs(carol, "branch") == [("notes", "lines", {"hers", "same-line"})]

    alice.git("push", "--no-verify", "origin", "hers:main")
    catch_up(carol)
    assert pairs(carol, "branch") == []


def test_pushed_branches_are_shown_with_no_session_at_work(world, alice):
    bob = world.clone("Bob", init=False)
    share(alice, bob)
    for name, number in (("one", 5), ("two", 5), ("dependabot/x", 5), ("late", 20)):
        branch(bob, name, number, push=True)
    alice.commit({"notes": changed(NOTES, 20, "Alice")})
    alice.git("push")
    catch_up(alice)
    assert [names for _, _, names in pairs(alice, "branch")] == [{"one", "two"}, {"late", "main"}]
    assert "  notes (line 20): late (Bob) and main\n" in alice.refcoord("peers").out
