"""`refcoord worktree`."""

from tests.support.sharing import TEXT, dirty, install_hook, owners, sharing, stored, suggested


def test_a_worktree_takes_the_lines_and_its_sessions_hold_the_claim(solo):
    first, second = sharing(solo)
    first.write("src/new.py")
    there = solo.at(first.refcoord("worktree", "fix", "notes", "src", "--json").json["path"])
    assert (solo.read("notes"), dirty(solo)) == (TEXT.replace("two", "TWO"), " M notes\n")
    assert owners(solo) == {"notes": {second.name}}
    assert "claimed" in second.write("src/app.py").denied
    newcomer = there.agent()
    assert not newcomer.write("src/new.py", "more\n").denied
    newcomer.refcoord("commit", "-m", "Fix")
    assert (stored(solo, revision="fix"), dirty(there)) == (TEXT.replace("one", "ONE"), "")


def test_a_refused_claim_leaves_nothing_behind(solo):
    first, second = sharing(solo)
    second.refcoord("claim", "src")
    first.refcoord("worktree", "fix", "notes", "src", code=3)
    assert solo.git("branch", "--list", "fix").out == ""
    assert not (solo.path.parent / "alice-fix").exists()
    assert owners(solo) == {"notes": {first.name, second.name}}


def test_a_failing_checkout_hook_leaves_nothing_behind(solo):
    first, _ = sharing(solo)
    install_hook(solo, "post-checkout", "exit 1")
    first.refcoord("worktree", "fix", code=1)
    assert solo.git("branch", "--list", "fix").out == ""
    assert not (solo.path.parent / "alice-fix").exists()
    assert "ONE" in solo.read("notes")


def test_the_suggested_worktree_leaves_the_other_session_free_to_go_on(solo):
    first, second = sharing(solo)
    refusal = first.bash("git switch -c elsewhere").denied
    first.bash(suggested(refusal))
    assert not second.edit("notes", "four", "FOUR").denied
    second.refcoord("commit", "-m", "Go on")
    assert stored(solo) == "one\nTWO\nthree\nFOUR\n"


def test_a_claim_that_the_session_holds_on_a_carried_file_goes_along(solo):
    agent = solo.agent()
    agent.refcoord("claim", "src")
    agent.write("src/app.py")
    claims = agent.refcoord("worktree", "fix", "--json").json["claims"]
    assert [claim["session"] for claim in claims] == ["fix"]


def _with_feature_branch(solo):
    first, second = sharing(solo)
    first.refcoord("commit", "--branch", "feat", "-m", "Feature")
    return first, second


def test_an_existing_branch_opens_with_the_changes_that_apply(solo):
    first, second = _with_feature_branch(solo)
    first.edit("notes", "four", "FOUR")
    there = solo.at(first.refcoord("worktree", "feat", "--json").json["path"])
    assert (there.head(), there.read("notes")) == (solo.head("feat"), "ONE\ntwo\nthree\nFOUR\n")
    assert (owners(there), owners(solo)) == ({"notes": {"feat"}}, {"notes": {second.name}})
    assert str(there.path) in second.refcoord("worktree", "feat", code=1).err


def test_changes_that_do_not_apply_to_the_branch_stay_where_they_are(solo):
    first, _ = _with_feature_branch(solo)
    first.edit("notes", "one", "uno")
    first.write("new.py")
    refusal = first.refcoord("worktree", "feat", code=3).err
    assert not (solo.path.parent / "alice-feat").exists()
    first.bash(suggested(refusal))
    assert (solo.read("notes"), dirty(solo)) == ("uno\nTWO\nthree\nfour\n", " M notes\n")


def test_a_failure_keeps_a_branch_that_existed_before(solo):
    first, _ = _with_feature_branch(solo)
    tip = solo.head("feat")
    install_hook(solo, "post-checkout", "exit 1")
    first.refcoord("worktree", "feat", code=1)
    assert solo.head("feat") == tip
    assert not (solo.path.parent / "alice-feat").exists()


def test_a_branch_that_only_the_remote_has_opens_and_tracks_it(alice, bob):
    bob.git("switch", "-c", "feat")
    bob.commit({"feature.py": "feature\n"})
    bob.git("push", "origin", "feat")
    agent = alice.agent()
    agent.write("src/app.py")
    there = alice.at(agent.refcoord("worktree", "feat", "--json").json["path"])
    assert there.head() == there.head("@{upstream}") == bob.head()
    assert (dirty(there), dirty(alice)) == (" M src/app.py\n", "")
