"""Committed work in `who`, and in the notes of `claim`."""

import pytest

from tests.support.branches import branch, catch_up, changed, share


@pytest.fixture(autouse=True)
def notes(alice, bob):
    share(alice, bob)


def listed(checkout, *paths):
    return checkout.refcoord("who", *paths, "--json").json["edits"]


def test_a_pushed_branch_is_shown_once_with_its_author(alice, bob):
    branch(alice, "login", 5)
    catch_up(alice, bob)
    (unpushed,) = listed(bob)
    assert (unpushed["state"], unpushed["commit"]) == ("unmerged", None)

    alice.git("push", "origin", "login")  # her presence still lists it
    catch_up(bob)
    (edit,) = listed(bob, "notes")
    assert edit.keys() == unpushed.keys()
    facts = [edit[key] for key in ("state", "holder", "branch", "commit", "clone", "this_clone")]
    assert facts == ["unmerged", "Alice", "login", alice.head(), None, False]
    assert listed(bob, "src") == []
    note = f'"Alice" (pushed, branch login) has it in commit {alice.head()[:10]}'
    assert bob.refcoord("claim", "notes").err.count(note) == 1

    bob.git("merge", "--squash", "origin/login")
    bob.commit({"notes": changed(bob.read("notes"), 30, "Bob")})
    assert "lack" not in bob.refcoord("claim", "notes").err


@pytest.mark.parametrize("fate", ["merged", "squashed", "deleted"])
def test_a_pushed_branch_is_forgotten(alice, bob, fate):
    branch(alice, "login", 5, push=True)
    catch_up(alice, bob)
    assert len(listed(bob)) == 1

    alice.git("switch", "main")
    if fate == "deleted":
        alice.git("push", "origin", ":login")
    else:
        alice.git("merge", "--no-commit", "--no-ff" if fate == "merged" else "--squash", "login")
        alice.git("commit", "-m", "Land it")
        alice.git("push")
    catch_up(alice, bob)
    assert listed(alice) == listed(bob) == []
    assert "lack" not in bob.refcoord("claim", "notes").err


def test_presence_as_an_earlier_release_writes_it_does_not_double_pushed_work(alice, bob):
    branch(alice, "login", 5)
    catch_up(alice, bob)
    alice.git("push", "origin", "login")
    catch_up(bob)
    bob.sql("UPDATE edits SET base = '', ranges = '', commit_id = ?", alice.head())
    assert bob.sql("SELECT state FROM edits") == [("unmerged",)]
    assert len(bob.refcoord("who", "--cached", "--json").json["edits"]) == 1


def test_a_stacked_branch_shows_only_its_own_files(alice, bob):
    branch(alice, "login", 5, push=True)
    alice.git("switch", "-c", "logout")
    alice.commit({"src/app.py": "app = 2\n"})
    alice.git("push", "origin", "logout")
    catch_up(alice, bob)
    found = {(edit["branch"], edit["path"]) for edit in listed(bob)}
    assert found == {("login", "notes"), ("logout", "src/app.py")}


@pytest.mark.parametrize("push", [False, True])
def test_a_persons_own_commits_are_not_in_their_way(alice, push):
    branch(alice, "login", 5, push=push)
    alice.git("switch", "main")
    alice.commit({"notes": changed(alice.read("notes"), 30, "main")})
    assert "lack" not in alice.refcoord("claim", "notes").err
    assert [edit["this_clone"] for edit in listed(alice, "notes")] == [True, True]
