"""What leaves the machine."""

import socket

from tests.peers.support import overview, say, send, sync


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


def depth(world, refs):
    return int(world.server().git("rev-list", "--count", f"--glob=refs/coord/{refs}*").out)


def as_before_the_upgrade(checkout):
    checkout.sql("DELETE FROM meta WHERE key = 'retracted'")


def test_a_prompt_gives_only_ids_of_a_kind_that_the_remote_shows(world, alice, bob):
    alice.git("commit", "--allow-empty", "-m", "SHOP-1: Open the shop")
    alice.git("push", "origin", "HEAD", "HEAD:refs/heads/alice/eng-2-login")
    alice.git("commit", "--allow-empty", "-m", "MRN-1 is not pushed")
    sync(alice)
    agent = alice.agent()
    say(
        agent,
        "/sprint-acquire-acme postgres://app:WINTER-2026@db TOKEN=AB12CD34EF-902211 MRN-483920 "
        "KEY=SHOP-777777 for SHOP-12, ENG-34 and (F-5).",
    )
    sync(alice, bob)

    (session,) = [s for s in overview(bob)["sessions"] if s["session"] == agent.name]
    assert (session["activity"], session["context"]) == ("sprint", "SHOP-12, ENG-34, F-5")
    published = published_bytes(world)
    secrets = ["acquire", "WINTER-", "AB12CD34EF", "MRN-", "SHOP-777777"]
    assert [secret for secret in secrets if secret in published] == []


def test_an_upgrade_takes_words_of_prompts_out_of_the_history(world, alice, bob):
    alice.git("switch", "-c", "eng-7-login")
    agent = alice.agent()
    alice.sql(
        "UPDATE sessions SET activity = 'sprint:acquire-acme', features = 'WINTER-2026 F-4 ENG-7'"
    )
    sync(alice, bob)
    send(bob, agent.name, "status")
    sync(alice)
    assert "feature: WINTER-2026" in published_bytes(world)

    as_before_the_upgrade(alice)
    sync(alice)

    published = published_bytes(world)
    assert "WINTER-" not in published
    assert "acquire-acme" not in published
    assert '"activity":"sprint","features":"F-4 ENG-7"' in published


def test_an_upgrade_starts_one_new_root_without_news(world, alice):
    agent = alice.agent()
    for prompt in ("/design F-1", "/review F-2"):
        say(agent, prompt)
        sync(alice)
    assert depth(world, "presence/") > 1

    as_before_the_upgrade(alice)
    sync(alice)
    assert depth(world, "presence/") == 1

    say(agent, "/debug F-3")
    sync(alice)
    assert depth(world, "presence/") == 2


def test_what_is_announced_right_after_an_upgrade_stays(world, alice):
    as_before_the_upgrade(alice)
    alice.refcoord("announce", "sprint:polish", "On MRN-1")
    sync(alice)
    assert '"activity":"sprint:polish","features":"MRN-1"' in published_bytes(world)
