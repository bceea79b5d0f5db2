"""`init`, `uninstall` and `doctor`, and teammates who have run none of them."""

import json
import os
import shutil

from tests.support.world import Agent

SETTINGS = ".claude/settings.json"


def published(world):
    return world.server().git("for-each-ref", "refs/coord").out


def problems(checkout, code):
    checks = checkout.refcoord("doctor", "--json", code=code).json["checks"]
    return {check["subject"]: check["detail"] for check in checks if check["status"] == "problem"}


def test_init_from_a_subdirectory_is_portable_and_repeatable(world):
    repository = world.repository()
    repository.commit({SETTINGS: '{"model": "opus"}\n'})
    said = repository.at("src").refcoord("init").out
    assert "Never prompts" in said
    repository.at("src").run("sh", "-c", said.partition("Share the set-up: ")[2])

    committed = repository.git("show").out
    assert str(world.root) not in committed
    assert str(world.scripts.parent) not in committed
    assert json.loads(repository.read(SETTINGS))["model"] == "opus"
    assert repository.refcoord("init", "--json").json["to_commit"] == []
    assert repository.git("status", "--porcelain").out == ""


def test_a_teammate_who_only_pulls_is_guarded_unseen_and_reminded(world, alice):
    alice.refcoord("claim", "src/auth.py")
    refs = published(world)
    bob = world.clone("Bob", init=False)
    bob.configure("[sync]\nbackground = false\n")
    bob.refcoord("sync")
    for agent in (Agent(bob), Agent(bob)):
        assert "refcoord init" in str(agent.start())
    assert "Alice" in agent.write("src/auth.py").denied
    assert not agent.write("src/app.py").denied
    bob.refcoord("sync")
    assert published(world) == refs
    assert not (bob.machine.home / ".config/refcoord/key").exists()

    bob.refcoord("init", "--observe")
    assert "refcoord init" not in str(agent.start())
    assert agent.write("src/auth.py").denied
    assert problems(bob, code=0) == {}
    assert published(world) == refs

    bob.refcoord("init")
    assert "refcoord init" not in str(agent.start())
    assert published(world) != refs


def test_there_is_nothing_to_observe_before_the_adoption(world):
    assert "nothing to observe" in world.repository().refcoord("init", "--observe", code=1).err


def test_a_teammate_without_refcoord_gets_one_line_and_is_never_blocked(world, alice):
    alice.refcoord("claim", "src/auth.py")
    bob = world.clone("Bob", init=False)
    folders = bob.machine.env["PATH"].split(os.pathsep)
    without = [folder for folder in folders if not shutil.which("refcoord-hook", path=folder)]
    bob.machine.env["PATH"] = os.pathsep.join(without)
    agent = Agent(bob)
    assert "Install it" in agent.start().warning
    assert agent.prompt().silent
    assert agent.write("src/auth.py").silent


def test_init_user_guards_an_agent_started_elsewhere(alice, bob):
    alice.refcoord("claim", "src/auth.py")
    bob.refcoord("sync")
    outside, settings = bob.at(".."), bob.machine.home / SETTINGS
    outside.refcoord("init", "--user")
    agent = outside.agent(settings=settings)
    assert "Alice" in agent.write("bob/src/auth.py").denied
    assert agent.write("notes.txt").silent
    outside.refcoord("uninstall", "--user")
    assert not settings.exists()


def test_uninstall_releases_and_silences_this_clone_only(alice, bob):
    alice.refcoord("claim", "src/auth.py")
    bob.refcoord("claim", "docs")
    bob.refcoord("uninstall")
    assert bob.git("status", "--porcelain", "--ignored").out == ""
    alice.refcoord("who", "docs")
    assert bob.agent().write("src/auth.py").silent
    assert bob.commit({"src/auth.py": "auth = 2\n"}).err == ""
    bob.refcoord("init")
    bob.refcoord("who", "src/auth.py", code=3)


def test_uninstall_says_when_its_releases_were_not_sent(world, alice):
    alice.refcoord("claim", "docs")
    alice.git("remote", "set-url", "origin", world.root / "gone.git")
    assert "stand until they expire" in alice.refcoord("uninstall", code=4).out


def test_uninstall_takes_the_teams_files_only_if_uncommitted_or_asked(world, solo):
    trial = world.repository(folder="trial")
    trial.refcoord("init")
    trial.refcoord("uninstall")
    assert trial.git("status", "--porcelain", "--ignored").out == ""
    assert not (trial.path / ".git/refcoord").exists()

    solo.refcoord("uninstall", "--team")
    assert solo.git("diff", "HEAD~").out == ""


def test_doctor_names_each_fault_and_init_repairs_the_hooks(world, alice):
    assert problems(alice, code=0) == {}
    assert alice.refcoord("list", "--json").json["claims"] == []

    (alice.path / ".git/hooks/pre-push").unlink()
    for settings in (alice.path / ".claude").glob("settings*.json"):
        settings.unlink()
    key = alice.machine.home / ".config/refcoord/key"
    key.chmod(0o644)
    alice.git("remote", "set-url", "origin", world.root / "gone.git")
    found = problems(alice, code=1)
    assert found.keys() == {"git hooks", "claude", "identity", "remote"}

    alice.run("sh", "-c", found["identity"].partition("Run: ")[2])
    alice.git("remote", "set-url", "origin", world.url)
    alice.refcoord("init")
    assert problems(alice, code=0) == {}
