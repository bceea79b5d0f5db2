"""What `git commit` meets."""

import re
import sys
import time

from tests.support.systems import needs_any_name
from tests.support.world import Checkout

REFUSAL = "this commit is refused"


def suggested(result, lead):
    return re.search(rf"{lead}[^:]*: (.*)", result.err)[1]


def test_every_way_of_changing_a_claimed_file_is_refused(bob, held):
    for script in (
        "echo x >> src/auth.py && git add src && git commit -m Change",
        "echo x >> src/auth.py && git commit -am Change",
        "echo x >> src/auth.py && cd src && git commit -m Change auth.py",
        "git rm -q src/auth.py && git commit -m Delete",
        "git mv src/auth.py src/login.py && git commit -m 'Move away'",
        "mkdir -p lib && git mv src/app.py lib && git commit -m 'Move in'",
        "mkdir -p LIB && echo x > LIB/new.py && git add LIB && git commit -m 'Other case'",
    ):
        said = bob.run("sh", "-c", script, code=1).err
        for fact in (REFUSAL, '"Alice"', "rotating tokens", " ago", "expires in"):
            assert fact in said, script
        bob.git("reset", "--hard")


def test_a_pathspec_leaves_a_staged_claimed_file_out(bob, held):
    bob.write("src/auth.py", "auth = 2\n")
    bob.git("add", "src")
    assert bob.commit({"README.md": "Mine\n"}, "README.md").err == ""


def test_a_linked_worktree_is_guarded_even_on_a_branch_from_before_the_adoption(bob, held):
    bob.git("worktree", "add", "-b", "old", "../old", "HEAD~")
    assert REFUSAL in bob.at("../old").commit({"src/auth.py": "auth = 2\n"}, code=1).err


@needs_any_name
def test_suggested_commands_work_when_pasted_in_a_subdirectory(alice, bob, held):
    awkward = {"lib/[id]/it's a $page*.tsx": "page\n", "src/auth.py": "auth = 2\n"}
    bob.commit({**awkward, "README.md": "Mine\n"}, code=1)
    docs = bob.at("docs")
    refusal = docs.git("commit", "-m", "All", code=1)

    docs.run("sh", "-c", suggested(refusal, "To commit the rest"))
    docs.git("commit", "-m", "The rest")
    assert bob.git("show", "--format=", "--name-only").out == "README.md\n"

    docs.run("sh", "-c", suggested(refusal, "take it over"))
    bob.commit(awkward)
    docs.run("sh", "-c", suggested(refusal, "wait for the release"))
    assert {claim["holder"] for claim in alice.refcoord("list", "--json").json["claims"]} == {"Bob"}


def test_the_suggestion_works_before_the_first_commit(world):
    fresh = Checkout(world.machine("Alice"), world.root).at("fresh")
    fresh.path.mkdir()
    fresh.git("init")
    world.join(fresh).refcoord("claim", "held.py", "--session", "one")
    two = {"REFCOORD_SESSION": "two"}
    refusal = fresh.commit({"held.py": "", "mine.py": ""}, code=1, env=two)
    fresh.run("sh", "-c", suggested(refusal, "To commit the rest"))
    fresh.git("commit", "-m", "First", env=two)
    assert fresh.git("ls-files").out == "mine.py\n"


def test_only_the_holding_session_commits_and_a_person_is_informed(solo):
    holder, other = solo.agent(), solo.agent()
    name = holder.refcoord("claim", "src/auth.py", "--json").json["session"]
    assert f"session {name}" in solo.commit({"src/auth.py": "1"}, env=other.env, code=1).err
    solo.commit({"src/auth.py": "2"}, env={"REFCOORD_SESSION": "script"}, code=1)
    solo.git("reset", "--hard")
    holder.write("src/auth.py", "3")
    assert holder.git("commit", "-am", "Auth").err == ""
    assert "it is your own clone" in solo.commit({"src/auth.py": "4"}).err


def test_a_persons_claim_lets_their_own_agents_commit(solo):
    solo.refcoord("claim", "src")
    assert solo.agent().bash("echo 1 > src/auth.py && git commit -am Auth").result.err == ""


def test_a_failure_to_check_warns_unless_the_settings_refuse(solo):
    (solo.path / ".git/refcoord/view.db").unlink()
    (solo.path / ".git/refcoord/view.db").mkdir()
    assert "could not check this and let it pass" in solo.commit({"a": ""}).err
    solo.configure('[guard]\non_error = "refuse"\n')
    assert "refused it (guard.on_error)" in solo.commit({"b": ""}, code=1).err


def test_broken_settings_keep_claims_in_force_and_can_be_repaired(bob, held):
    good = bob.read(".refcoord/config.toml")
    bob.write(".refcoord/config.toml", "[paths\n")
    said = bob.commit({"src/auth.py": "1"}, code=1).err
    assert REFUSAL in said
    assert "not valid TOML" in said
    bob.git("reset")
    bob.commit({".refcoord/config.toml": good + "# Repaired\n"})


def test_git_hooks_load_no_heavy_library(bob, held):
    bob.commit({"src/auth.py": "1"}, "--no-verify")
    bob.commit({"src/auth.py": "2"}, code=1)
    update = f"HEAD {bob.head()} refs/heads/main {bob.head('origin/main')}\n"
    hook = (sys.executable, "-X", "importtime", "-c", "from refcoord.hook import main; main()")
    for name, code in (("pre-commit", 3), ("post-commit", 0), ("pre-push", 3)):
        loaded = bob.run(*hook, name, stdin=update, code=code).err.split()
        assert not {"dulwich", "cryptography", "rich", "typer", "dataclasses"} & {*loaded}, name


def test_an_agents_plain_commit_loads_no_slow_module_of_the_standard_library(solo):
    agent = solo.agent()
    agent.write("src/auth.py")
    solo.git("add", "src/auth.py")
    solo.sql("REPLACE INTO meta VALUES ('fetched_at', ?)", time.time())
    hook = (sys.executable, "-X", "importtime", "-c", "from refcoord.hook import main; main()")
    loaded = solo.run(*hook, "pre-commit", env=agent.env).err.partition("| site\n")[2].split()
    assert "refcoord.hook" in loaded
    assert not {"typing", "subprocess", "dataclasses"} & {*loaded}
