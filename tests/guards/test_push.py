"""What `git push` meets."""

REFUSAL = "this push is refused"


def test_a_claim_made_after_the_commit_stops_the_push_until_its_release(alice, bob):
    bob.git("mv", "src/auth.py", "src/login.py")
    bob.git("commit", "-m", "Rename")
    bob.git("tag", "-am", "Version", "v1")
    alice.refcoord("claim", "src/auth.py")
    for refspec in ("main", "HEAD:refs/heads/no\N{NO-BREAK SPACE}break", "v1"):
        said = bob.git("push", "origin", refspec, code=1).err
        assert REFUSAL in said
        assert bob.head()[:10] in said
    alice.refcoord("release", "--all")
    bob.git("push")


def test_backing_the_change_out_or_deleting_a_branch_passes(bob, held):
    bob.commit({"src/auth.py": "auth = 2\n"}, "--no-verify")
    bob.git("revert", "--no-edit", "HEAD")
    assert "refcoord" not in bob.git("push", "origin", "HEAD:topic").err
    assert "refcoord" not in bob.git("push", "origin", ":topic").err


def test_an_agent_cannot_push_what_its_sibling_holds_but_their_person_can(alice):
    holder, other = alice.agent(), alice.agent()
    other.bash("echo auth = 2 > src/auth.py && git commit -am Auth")
    holder.refcoord("claim", "src/auth.py")
    assert REFUSAL in other.git("push", code=1).err
    assert "it is your own clone" in alice.git("push").err


def test_the_same_email_in_another_clone_is_not_the_holder(world, alice):
    laptop = world.clone("Alice", folder="laptop")
    alice.refcoord("claim", "src/auth.py")
    laptop.refcoord("sync")
    laptop.commit({"src/auth.py": "auth = 2\n"}, code=1)
    laptop.git("commit", "--no-verify", "-m", "Anyway")
    assert REFUSAL in laptop.git("push", code=1).err


def test_a_reviewers_fix_passes_on_the_holders_branch_only(alice, bob, ci):
    alice.git("switch", "-c", "tokens")
    alice.refcoord("claim", "src/auth.py")
    bob.refcoord("sync")
    bob.git("switch", "-c", "tokens")
    assert "the holder's branch" in bob.commit({"src/auth.py": "auth = 2\n"}).err
    bob.git("push", "origin", "HEAD:main", code=1)
    assert "the holder's branch" in bob.git("push", "origin", "tokens").err
    check = ("check", "--base", "origin/main", "--head")
    assert "the holder's branch" in ci.refcoord(*check, "origin/tokens").out
    ci.refcoord(*check, bob.head(), "--branch", "tokens")
    ci.refcoord(*check, bob.head(), code=3)


def test_free_paths_pass_commit_push_and_ci(world):
    alice, bob = world.found(config='[paths]\nfree = ["**/*.lock"]\n'), world.clone("Bob")
    alice.refcoord("claim", "src")
    bob.refcoord("sync")
    assert bob.commit({"src/deps.lock": "1"}).err == ""
    assert "refcoord" not in bob.git("push", "origin", "HEAD:topic").err
    assert bob.refcoord("check", "--base", "origin/main").out == "Checked 1 commit: clear.\n"
