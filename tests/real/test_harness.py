"""The harness without refcoord: what the other tests take for granted about servers and clients."""

import json
import os

from tests.real.harness.claude import claude_code
from tests.real.harness.tools import conda_program
from tests.support.world import Checkout


def publish(world, checkout):
    checkout.git("remote", "add", "origin", world.url)
    checkout.git("push", "origin", "main")


def test_a_writer_pushes_and_another_clones(hosted_world):
    alice = hosted_world.repository("Alice")
    publish(hosted_world, alice)

    assert hosted_world.clone("Bob", init=False).head() == alice.head()


def test_gitea_hides_a_repository_from_strangers(world, gitea):
    gitea.host(world)
    stranger = Checkout(world.machine("Stranger"), world.root)

    refusal = stranger.git("ls-remote", world.url, env={"GIT_TERMINAL_PROMPT": "0"}, code=128)

    assert "could not read Username" in refusal.err


def test_gitea_refuses_a_readers_push(world, gitea):
    gitea.host(world, readers=["Carol"])
    publish(world, world.repository("Alice"))
    carol = world.clone("Carol", init=False)

    refusal = carol.git("push", "origin", "main:refs/any/thing", code=1)

    # Not a 403: Gitea takes the pack, and then refuses from its pre-receive hook.
    assert "permission denied for writing" in refusal.err


def test_gitea_stores_large_files(world, gitea):
    gitea.host(world)
    for machine in map(world.machine, ("Alice", "Bob")):
        machine.env["PATH"] += os.pathsep + str(conda_program("git-lfs").parent)
        Checkout(machine, machine.home).git("lfs", "install", "--skip-repo")
    alice = world.repository("Alice")
    alice.git("lfs", "track", "*.psd")
    alice.git("add", ".gitattributes")
    alice.commit({"logo.psd": "pixels\n"})
    publish(world, alice)

    bob = world.clone("Bob", init=False)

    assert "oid sha256:" in bob.git("show", "HEAD:logo.psd").out
    assert bob.read("logo.psd") == "pixels\n"


def test_two_clients_take_turns_in_one_tree(world):
    tree = world.repository()
    with claude_code(tree) as first, claude_code(tree, env={"ROLE": "second"}) as second:
        first.write("src/app.py", "app = 2\n")
        assert second.bash("cat src/app.py").result == "app = 2"
        tree.write("src/app.py", "app = 3\n")
        assert first.bash("cat src/app.py").result == "app = 3"
        assert second.bash("printenv ROLE CLAUDE_CODE_SESSION_ID").result == f"second\n{second.id}"
        assert first.finish() is None
        assert second.finish() is None


def test_the_client_has_no_route_beyond_loopback(world):
    with claude_code(world.repository()) as claude:
        assert claude.bash("tail -n +2 /proc/net/route | wc -l").result == "0"


def test_one_command_in_every_settings_file_fires_once(world):
    """`init` relies on this to register its hooks in several files."""
    tree = world.repository()
    settings = json.dumps(
        {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo marker"}]}]}}
    )
    tree.write(".claude/settings.json", settings)
    tree.write(".claude/settings.local.json", settings)
    Checkout(tree.machine, tree.machine.home).write(".claude/settings.json", settings)

    with claude_code(tree) as claude:
        assert "marker" in claude.opening.context
        assert claude.hooks_run == ["SessionStart:startup"]
