"""A write that would conflict is stopped once, and its neighbour passes in silence."""

import pytest

from tests.support.branches import NOTES, branch, catch_up, changed, edit_line, share


@pytest.fixture
def team(alice, bob):
    share(alice, bob)
    alice.git("switch", "-c", "mine")
    return alice, bob


def stopped_once(agent, number, *words):
    """Check that a line far off is free, and that this one is stopped once. Returns the stop."""
    assert edit_line(agent, number + 10).silent
    stop = edit_line(agent, number).denied
    assert all(word in stop for word in (f"line {number}:", *words)), stop
    assert edit_line(agent, number).silent
    return stop


def command_after(text, words):
    return text.partition(words + ": ")[2].partition("\n")[0]


def test_a_pushed_branch_stops_the_same_line_with_commands_that_work(team):
    alice, bob = team
    branch(bob, "theirs", 5, push=True)
    catch_up(alice)
    stop = stopped_once(alice.agent(), 5, '"Bob"', "pushed branch theirs")
    assert "+line 5 by theirs" in alice.run("sh", "-c", command_after(stop, "their change")).out
    alice.git("restore", "notes")
    alice.run("sh", "-c", command_after(stop, "build on that branch"))
    assert edit_line(alice.agent(), 6).silent


@pytest.mark.parametrize(("number", "is_stopped"), [(3, False), (4, True), (6, True), (7, False)])
def test_an_adjacent_line_conflicts_as_in_git(team, number, is_stopped):
    alice, bob = team
    branch(bob, "theirs", 5, push=True)
    catch_up(alice)
    assert bool(edit_line(alice.agent(), number).denied) == is_stopped


def test_what_main_has_gained_stops_until_it_is_taken_in(team):
    alice, bob = team
    bob.commit({"notes": changed(NOTES, 5, "Bob")})
    bob.git("push")
    catch_up(alice)
    agent = alice.agent()
    stop = edit_line(agent, 5).denied
    assert 'on main by "Bob"' in stop
    alice.run("sh", "-c", command_after(stop, "rebase onto it"))
    assert edit_line(alice.agent(), 6).silent


def test_another_machines_uncommitted_lines_stop_and_their_writer_hears_once(team):
    alice, bob = team
    theirs = bob.agent()
    edit_line(theirs, 5)
    catch_up(bob, alice)
    ours = alice.agent()
    stopped_once(ours, 5, theirs.name, "uncommitted")
    catch_up(alice, bob)
    assert "notes, line 5:" in theirs.prompt().context
    catch_up(alice, bob)
    assert theirs.prompt().silent
    assert ours.prompt().silent


def test_a_persons_unpushed_commit_stops_although_the_bases_differ(team):
    alice, bob = team
    bob.commit({"notes": "new\n" * 7 + NOTES})
    bob.git("push")
    branch(bob, "theirs", 20)
    catch_up(bob, alice)
    agent = alice.agent()
    assert edit_line(agent, 27).silent
    stopped_once(agent, 20, '"Bob"', "branch theirs", "not pushed")


def test_another_worktree_stops_before_and_after_its_commit(solo):
    solo.commit({"notes": NOTES})
    solo.git("worktree", "add", "-b", "theirs", "../there")
    there = solo.at(solo.path.parent / "there")
    theirs = there.agent()
    theirs.write("notes", changed(changed(NOTES, 5, "them"), 8, "them"))
    stop = stopped_once(solo.agent(), 5, theirs.name, "uncommitted")
    assert "+line 5 by them" in solo.run("sh", "-c", command_after(stop, "their change")).out
    theirs.refcoord("commit", "-m", "Theirs")
    assert "local branch theirs" in solo.agent().replace("notes", "line 8\n", "other\n").denied


def test_the_same_change_is_no_conflict(team):
    alice, bob = team
    branch(bob, "theirs", 5, push=True)
    catch_up(alice)
    assert alice.agent().write("notes", bob.read("notes")).silent


def test_a_branch_is_free_of_its_own_commits_and_those_that_it_builds_on(team):
    alice, bob = team
    branch(bob, "theirs", 5, push=True)
    catch_up(alice)
    alice.git("merge", "origin/theirs")
    alice.commit({"notes": changed(alice.read("notes"), 20, "Alice")})
    alice.git("push", "-u", "origin", "mine")
    bob.commit({"notes": changed(bob.read("notes"), 30, "Bob")})
    bob.git("push")
    catch_up(alice)
    agent = alice.agent()
    assert agent.replace("notes", "5 by theirs", "5 again").silent
    assert agent.replace("notes", "20 by Alice", "20 again").silent
    assert edit_line(agent, 30).denied


def test_the_loser_of_a_merge_is_told_to_rebase_and_the_others_hear_nothing(world, alice, bob):
    cleo = world.clone("Cleo")
    share(alice, bob, cleo)
    agents = [checkout.agent() for checkout in (alice, bob, cleo)]
    for checkout, name, number in ((alice, "one", 5), (bob, "two", 5), (cleo, "three", 20)):
        branch(checkout, name, number, push=True)
    catch_up(alice, bob, cleo)
    first, second, third = (agent.prompt().context for agent in agents)
    assert ("branch two" in first, "branch one" in second, third) == (True, True, "")
    cleo.git("push", "origin", "origin/one:refs/heads/main", ":one")
    catch_up(alice, bob, cleo)
    first, second, third = (agent.prompt().context for agent in agents)
    assert (first, "To rebase onto it" in second, third) == ("", True, "")


def test_a_person_hears_at_the_commit_and_is_not_blocked(team):
    alice, bob = team
    branch(bob, "theirs", 5, push=True)
    catch_up(alice)
    assert "conflict" not in alice.commit({"notes": changed(NOTES, 20, "Alice")}).text
    said = alice.commit({"notes": changed(alice.read("notes"), 5, "Alice")}).text
    assert "notes, line 5:" in said
    assert "conflict" not in alice.git("push", "-u", "origin", "mine").text


def test_a_commit_that_was_pushed_after_its_clone_last_spoke_leaves_nothing_behind(team):
    alice, bob = team
    bob.commit({"notes": changed(NOTES, 5, "Bob")})
    catch_up(bob)
    bob.git("push")
    alice.git("pull", "origin", "main")
    catch_up(alice)
    assert alice.agent().replace("notes", "5 by Bob", "5 again").silent


def test_a_stop_that_was_heeded_does_not_hide_a_later_conflict(team):
    alice, bob = team
    branch(bob, "theirs", 5, push=True)
    catch_up(alice)
    agent = alice.agent()
    assert edit_line(agent, 5).denied
    assert agent.bash("sed -i 's/^line 5$/by a script/' notes").silent
    catch_up(alice)
    assert "notes, line 5:" in agent.prompt().context


def test_with_notes_only_the_write_passes_and_is_told_once(team):
    alice, bob = team
    alice.configure('[guard]\noverlap = "note"\n[sync]\nbackground = false\n')
    branch(bob, "theirs", 5, push=True)
    catch_up(alice)
    agent = alice.agent()
    answer = edit_line(agent, 5)
    assert (answer.denied, "notes, line 5:" in answer.context) == ("", True)
    catch_up(alice)
    assert edit_line(agent, 6).silent


def test_resolving_a_merge_is_never_stopped(team):
    alice, bob = team
    branch(bob, "theirs", 5, push=True)
    alice.commit({"notes": changed(NOTES, 5, "Alice")})
    catch_up(alice)
    alice.git("merge", "origin/theirs", code=1)
    assert not alice.agent().write("notes", changed(NOTES, 5, "both")).denied


def test_pushed_work_is_read_from_the_remote_before_presence_says_so(team):
    alice, bob = team
    bob.git("switch", "-c", "theirs")
    theirs = bob.agent()
    theirs.write("notes", changed(NOTES, 5, "Bob"))
    theirs.write("kept-back", "Bob's\n")
    catch_up(bob)
    theirs.refcoord("commit", "-m", "Notes", "notes")
    bob.git("push", "--no-verify", "origin", "theirs")
    catch_up(alice)
    agent = alice.agent()
    assert "pushed branch theirs" in edit_line(agent, 5).denied
    assert "uncommitted" in agent.write("kept-back", "Alice's\n").denied
