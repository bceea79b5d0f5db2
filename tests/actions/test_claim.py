"""Claims through the real commands, between real clones."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.observing import count_pushes, holders
from tests.support.systems import needs_permissions
from tests.support.world import Checkout

OVERLAPPING = ["src/app.py", "src/a*", "src/*.py", "SRC"]


def race(entrants):
    def claim(index):
        checkout, session = entrants[index]
        return checkout.refcoord("claim", OVERLAPPING[index % 4], "--session", session, code=None)

    with ThreadPoolExecutor(len(entrants)) as pool:
        results = list(pool.map(claim, range(len(entrants))))
    codes = [result.code for result in results]
    assert sorted(codes) == [0] + [3] * (len(codes) - 1), {result.text for result in results}
    return entrants[codes.index(0)]


def copy_of(checkout, name):
    return Checkout(checkout.machine, shutil.copytree(checkout.path, checkout.path.parent / name))


def test_twenty_processes_in_one_clone_have_one_winner(alice):
    _, winner = race([(alice, f"racer-{number}") for number in range(20)])
    [claim] = alice.refcoord("list", "--json").json["claims"]
    assert (claim["session"], claim["state"]) == (winner, "claimed")


def test_thirty_two_clones_of_one_person_have_one_winner_whose_release_frees_the_path(alice):
    winner, session = race([(copy_of(alice, f"copy-{number}"), "work") for number in range(32)])
    alice.refcoord("claim", "src/app.py", code=3)
    winner.refcoord("release", "--all", "--session", session)
    alice.refcoord("claim", "src/app.py")


def test_a_claim_is_one_push_and_never_disturbs_its_holders_others(world, alice):
    pushes = count_pushes(world)
    alice.refcoord("claim", "src/app.py")
    assert pushes() == 1
    alice.refcoord("claim", *(f"new/{number}.py" for number in range(100)))
    assert pushes() == 2
    alice.refcoord("claim", "src/app.py")
    assert len(holders(alice, "--cached")) == 101


def test_taking_a_live_claim_needs_force_and_a_reason_and_its_holder_hears(world, alice, bob):
    agent = alice.agent()
    agent.refcoord("claim", "src/app.py")
    bob.refcoord("claim", "src/app.py", code=3)
    bob.refcoord("release", "src/app.py", code=3)
    bob.refcoord("claim", "src/app.py", "--force", code=2)
    pushes = count_pushes(world)
    bob.refcoord("claim", "src/app.py", "--force", "-m", "outage")
    assert pushes() == 1
    alice.refcoord("sync")
    assert 'by force by "Bob"' in agent.prompt().context
    assert agent.write("src/app.py").denied


def test_another_letter_case_and_a_file_yet_to_be_made_are_protected(alice, bob):
    alice.refcoord("claim", "Src/App.py", "src/later.py")
    bob.refcoord("sync")
    agent = bob.agent()
    assert "Alice" in agent.write("src/app.py").denied
    assert "Alice" in agent.write("src/later.py").denied


@pytest.mark.parametrize(
    "bring_in",
    [["merge", "origin/login"], ["merge", "--squash", "origin/login"], ["rebase", "origin/login"]],
    ids=["merge", "squash", "rebase"],
)
def test_released_work_is_pointed_out_until_the_branch_has_it(alice, bob, bring_in):
    alice.git("switch", "-c", "login")
    alice.refcoord("claim", "src/auth.py")
    alice.commit({"src/auth.py": "auth = 2\n"}, "--no-verify")
    alice.git("push", "--no-verify", "origin", "login")
    alice.refcoord("release", "--all")
    assert bob.refcoord("claim", "src/auth.py").err.count("branch login") == 1
    bob.git("fetch")
    bob.git(*bring_in)
    bob.git("commit", "--no-verify", "--allow-empty", "-m", "Bring the login in")
    assert "lack" not in bob.refcoord("claim", "src/auth.py").err


def test_a_copied_clone_leaves_the_claims_to_the_original(alice):
    alice.refcoord("claim", "src/app.py")
    copy = copy_of(alice, "copy")
    assert "another clone" in copy.refcoord("claim", "src/app.py", code=3).err
    copy.refcoord("claim", "docs")
    assert holders(alice).keys() == {"src/app.py", "docs"}


@needs_permissions
def test_the_key_is_private(solo):
    assert (solo.machine.home / ".config/refcoord/key").stat().st_mode & 0o777 == 0o600


def test_a_clone_that_lost_its_database_or_its_key_keeps_its_claims(alice, bob):
    alice.refcoord("claim", "src/app.py")
    bob.refcoord("sync")
    for file in alice.path.glob(".git/refcoord/view.db*"):
        file.unlink()
    alice.refcoord("claim", "docs")
    assert holders(bob).keys() == {"src/app.py", "docs"}
    key = alice.machine.home / ".config/refcoord/key"
    key.unlink()
    alice.refcoord("release", "docs")
    [claim] = bob.refcoord("list", "--json").json["claims"]
    assert (claim["path"], claim["new_key"]) == ("src/app.py", True)


def test_prune_drops_expired_claims_and_no_others(alice, bob):
    alice.refcoord("claim", "src/app.py", "docs")
    bob.refcoord("sync")
    bob.sql("UPDATE claims SET deadline = 1 WHERE text = 'docs'")
    assert "Dropped 1 expired claim" in bob.refcoord("prune").out
    assert holders(alice).keys() == {"src/app.py"}


def test_the_roster_counts_once_it_is_on_the_remotes_default_branch(alice, bob):
    bob.refcoord("claim", "src/app.py")
    alice.commit({".refcoord/allowed_signers": alice.refcoord("key").out}, "--no-verify")
    alice.refcoord("claim", "src/app.py", code=3)
    alice.git("push", "--no-verify")
    alice.refcoord("claim", "src/app.py")
    assert "does not list" in bob.refcoord("sync").err
    bob.refcoord("claim", "docs", code=4)


def test_claims_survive_deletion_a_rewind_and_a_mirror_push(world, alice, bob):
    server, ref = world.server(), "refs/coord/claims"
    alice.refcoord("claim", "docs")
    alice.refcoord("claim", "src/app.py")
    bob.refcoord("sync")
    for checkout, *damage in [
        (server, "update-ref", ref, f"{ref}^"),
        (server, "update-ref", "-d", ref),
        (alice, "push", "--no-verify", "--mirror"),
    ]:
        checkout.git(*damage)
        assert bob.refcoord("sync", "--json").json["restored"] == 1
        server.git("grep", "src/app.py", ref)
