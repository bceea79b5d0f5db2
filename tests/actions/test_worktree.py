"""`refcoord worktree`."""

from tests.support.sharing import TEXT, dirty, install_hook, owners, sharing, stored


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
