"""`init` and `uninstall`, and teammates who have run neither."""

import json
import os
import shutil

from tests.support.world import Agent

SETTINGS = ".claude/settings.json"


def published(world):
    return world.server().git("for-each-ref", "refs/coord").out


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
    bob.refcoord("doctor")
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


def test_init_says_what_is_published_and_what_codex_needs(world):
    repository = world.repository()
    said = repository.refcoord("init", "--client", "Codex").out
    for topic in ("summary", "messages", "fragments", "/hooks"):
        assert topic in said
    assert f"--add-dir {repository.path / '.git/refcoord'}" in said


def test_uninstall_undoes_every_client_that_is_not_committed(solo):
    solo.refcoord("init", "--user", "--client", "codex", "--client", "gemini")
    solo.refcoord("uninstall")
    assert solo.git("status", "--porcelain", "--ignored").out == ""
    assert len(solo.refcoord("uninstall", "--user", "--json").json["changed"]) == 2
    assert not list(solo.machine.home.glob(".*/*.json"))


def test_uninstall_leaves_the_settings_of_another_client_unread(solo):
    solo.write(".gemini/settings.json", "// mine\n{}\n")
    solo.refcoord("uninstall", "--team")
    assert solo.read(".gemini/settings.json") == "// mine\n{}\n"


def test_uninstall_changes_nothing_if_it_cannot_finish(solo):
    solo.refcoord("claim", "docs")
    solo.write(SETTINGS, solo.read(SETTINGS) + "}")
    assert "not valid JSON" in solo.refcoord("uninstall", code=1).err
    assert solo.refcoord("list", "--json").json["claims"]


def test_uninstall_keeps_lost_work_and_queued_fragments(alice):
    alice.agent().write("src/app.py", "app = 2\n")
    alice.git("checkout", "src/app.py")
    alice.refcoord("inbox", "add", "README.md", stdin="@@ section: Shop\nOpen late.\n")

    said = alice.refcoord("uninstall").out
    assert "lost work" in said
    assert "queued fragments" in said

    alice.refcoord("init")
    alice.refcoord("rescue")
    assert alice.read("src/app.py") == "app = 2\n"
    alice.refcoord("inbox", "merge")
    assert alice.read("README.md").count("Open late.") == 1


def test_uninstall_keeps_no_copy_of_work_that_is_in_the_tree(solo):
    solo.agent().write("src/app.py")
    assert solo.refcoord("uninstall", "--json").json["kept"] == []
    assert not (solo.path / ".git/refcoord/journal").exists()
