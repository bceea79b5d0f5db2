"""What leaves the machine."""

import socket

from tests.peers.support import say, send, sync


def published_bytes(world):
    """Every object in the history of our refs, unpacked, and the names of the refs."""
    server = world.server()
    objects = server.git("rev-list", "--objects", "--no-object-names", "--glob=refs/coord/*").out
    refs = server.git("for-each-ref", "refs/coord").out
    return refs + server.git("cat-file", "--batch", stdin=objects).out


def test_no_prompt_content_absolute_path_or_host_name_is_published(world, alice, bob):
    agent = alice.agent()
    steps = [
        lambda: say(agent, "/sprint PROMPTWORD for F-004, with the key PROMPTKEY-12-ab"),
        lambda: say(agent, f"{alice.path}/src/app.py PROMPTWORD"),
        lambda: say(agent, "/PROMPTWORD"),
        lambda: agent.send(
            "PreToolUse-Write",
            tool_name="Skill",
            tool_input={"skill": "evals", "args": "PROMPTWORD"},
        ),
        lambda: agent.write("docs/plan.md", "# FILECONTENT\n"),
        lambda: agent.write("build/IGNOREDNAME.md", "FILECONTENT\n"),
        lambda: agent.write(world.root / "OUTSIDENAME.md", "FILECONTENT\n"),
        lambda: agent.bash("echo FILECONTENT | tee src/app.py IGNOREDNAME.log # COMMANDWORD"),
        lambda: agent.refcoord("claim", alice.path / "src/auth.py"),
        lambda: agent.refcoord("announce", "--doc", alice.path / "docs/plan.md"),
        lambda: send(agent, "all", "stop", "--path", alice.path / "src"),
        lambda: send(bob, agent.name, "status"),
        lambda: agent.refcoord("commit", "-m", "COMMITWORD", "--release"),
        agent.stop,
        agent.end,
    ]
    for step in steps:
        step()
        sync(alice)

    published = published_bytes(world)
    for fact in ("F-004", "sprint", "evals", "docs/plan.md", "src/auth.py", "files changed"):
        assert fact in published
    secrets = ["PROMPTWORD", "PROMPTKEY", "FILECONTENT", "COMMANDWORD", "COMMITWORD"]
    secrets += ["IGNOREDNAME", "OUTSIDENAME", world.root.name, agent.id, "/home/"]
    # A short name would turn up in a signature by chance.
    host = socket.gethostname()
    secrets += [host] if len(host) > 7 else [f"@{host}>", f'@{host}"', f'"{host}"']
    assert [secret for secret in secrets if secret.lower() in published.lower()] == []
