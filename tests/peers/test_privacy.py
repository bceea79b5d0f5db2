"""What leaves the machine."""

import json
import socket
import zlib
from hashlib import sha256

import pytest

from refcoord.core import limits
from tests.peers.support import overview, say, send, sync
from tests.support.branches import branch, changed, share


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


def published_edits(world):
    """Every edit in the history of presence."""
    bodies = [line for line in published_bytes(world).splitlines() if '"kind":"presence"' in line]
    documents = (json.JSONDecoder().raw_decode(body, body.index("{"))[0] for body in bodies)
    return [edit for document in documents for edit in document.get("edits", [])]


@pytest.mark.parametrize("start", ["main", "pushed branch", "private branch", "detached"])
def test_ranges_tell_nothing_of_unpushed_content_and_their_base_is_pushed(world, alice, start):
    share(alice)
    if start.endswith("branch"):
        branch(alice, "pin", 30, push=start == "pushed branch")
    if start == "private branch":
        alice.git("init", "--bare", world.root / "private.git")
        alice.git("remote", "add", "private", world.root / "private.git")
        alice.git("push", "-u", "private", "pin")
    if start == "detached":
        alice.git("switch", "--detach")
    agent = alice.agent()
    secrets = ["SECRET"]

    def publish(number):
        for text in (alice.read("notes"), f"line {number} by SECRET\n"):
            blob = alice.git("hash-object", "--stdin", stdin=text).out
            checksum = zlib.crc32(text.encode())
            secrets.extend([blob[:10], sha256(text.encode()).hexdigest()[:10]])
            secrets.extend([str(checksum), f"{checksum:08x}"])
        sync(alice)

    alice.commit({"notes": changed(alice.read("notes"), 5, "SECRET")})
    secrets += [alice.head()[:10], alice.head("HEAD^{tree}")[:10]]
    publish(5)
    agent.write("notes", changed(alice.read("notes"), 15, "SECRET"))
    publish(15)
    agent.git("commit", "-am", "SECRET")
    secrets += [alice.head()[:10], alice.head("HEAD^{tree}")[:10]]
    publish(15)

    published = published_bytes(world)
    assert [secret for secret in secrets if secret in published] == []
    edits = published_edits(world)
    described = {(e["state"], e["ranges"].removesuffix(" 29-30")) for e in edits if "ranges" in e}
    assert described >= {("unmerged", "4-5"), ("open", "4-5 14-15"), ("unmerged", "4-5 14-15")}
    assert [edit for edit in edits if edit.get("marks") or edit.get("commit_id")] == []
    on_remote = world.server().git("rev-list", "--branches").out.split()
    assert {edit["base"] for edit in edits if "base" in edit} <= set(on_remote)


def test_the_start_of_the_first_prompt_reaches_no_record_agent_or_program(world, alice):
    agent = alice.agent()
    say(agent, "PROMPTWORD first")
    agent.write("src/app.py")
    sync(alice)
    assert alice.sql("SELECT 1 FROM meta WHERE value = 'PROMPTWORD first'")

    other = alice.agent()
    seen = [published_bytes(world), other.start().context, other.write("src/app.py", "x").denied]
    for reader in (other, alice):
        for command in (["status"], ["status", "--json"], ["peers"], ["peers", "--json"]):
            seen.append(reader.refcoord(*command).text)
    assert [text for text in seen if "PROMPTWORD" in text] == []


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


def commit_under_a_claim(checkout):
    """Returns what would confirm a guess at the file's content."""
    agent = checkout.agent()
    agent.refcoord("claim", "src/pin.py")
    agent.write("src/pin.py", "PIN = 1234\n")
    agent.refcoord("commit", "-m", "Set the pin", "--release")
    sync(checkout)
    (marks,) = checkout.sql("SELECT marks FROM edits WHERE state = 'released'")[0]
    assert checkout.head("HEAD:src/pin.py")[:16] in marks
    return [checkout.head(), *marks.split()]


def test_hashes_are_published_only_after_the_push(world, alice, bob):
    alice.git("switch", "-c", "pin")
    hashes = commit_under_a_claim(alice)
    alice.git("init", "--bare", world.root / "private.git")
    alice.git("remote", "add", "private", world.root / "private.git")
    alice.git("push", "private", "pin")
    sync(alice)
    published = published_bytes(world)
    assert [found for found in hashes if found in published] == []
    told = bob.refcoord("claim", "src/pin.py").text
    assert "may lack" in told
    assert "in a commit that was not yet pushed" in told
    bob.refcoord("release", "src/pin.py")

    alice.git("push", "origin", "pin")
    sync(alice)
    published = published_bytes(world)
    assert [found for found in hashes if found not in published] == []
    assert f"in commit {hashes[0][:10]}" in bob.refcoord("claim", "src/pin.py").text


@pytest.mark.parametrize("branch", ["main", "pin"])
def test_work_that_is_rewritten_before_its_push_is_recognised(world, alice, bob, branch):
    alice.git("switch", "-C", branch)
    unpushed, *_ = commit_under_a_claim(alice)
    alice.git("commit", "--amend", "-m", "Choose a pin")
    alice.git("push", "origin", branch)
    sync(alice)

    assert unpushed not in published_bytes(world)
    bob.git("pull", "origin", branch)
    assert "lack" not in bob.refcoord("claim", "src/pin.py").text


def test_an_upgrade_takes_hashes_and_names_out_of_both_histories(world, alice):
    hashes = commit_under_a_claim(alice)
    agent = alice.agent()
    agent.write("named.md")
    run_script(agent, "echo 1 > dump.csv")
    alice.sql(
        "REPLACE INTO meta VALUES ('pushed_commits', ?), (?, 9e9)", hashes[0], "path 'dump.csv'"
    )
    sync(alice)
    secrets = [*hashes, "dump.csv"]
    assert all(secret in published_bytes(world) for secret in secrets)

    alice.sql("DELETE FROM meta WHERE key LIKE 'push%' OR key LIKE 'path %'")
    as_before_the_upgrade(alice)
    sync(alice)

    published = published_bytes(world)
    assert [secret for secret in secrets if secret in published] == []
    assert "named.md" in published
    assert "src/pin.py" in published


def run_script(agent, text, before=""):
    agent.checkout.write(".git/generate.sh", text)
    agent.bash(f"{before}sh .git/generate.sh")


def test_an_untracked_file_is_published_only_once_it_is_named_or_committed(world, alice, bob):
    agent, neighbour = alice.agent(), alice.agent()
    script = "for f in dump.csv later.csv kept.csv node_modules/left-pad.js src/app.py"
    run_script(agent, script + "; do echo 1 >> $f; done", before="mkdir node_modules; ")
    for _ in range(2):
        neighbour.bash("chmod -R u+w node_modules")
    alice.sql("DELETE FROM edits WHERE path = 'dump.csv'")
    assert "dump.csv" in alice.refcoord("status").out  # which lists the edit again
    sync(alice, bob)
    send(bob, agent.name, "status")
    sync(alice)

    assert agent.name in neighbour.refcoord("who", "dump.csv", code=None).text
    published = published_bytes(world)
    assert "files changed: src/app.py" in published
    assert ".csv" not in published
    assert "left-pad" not in published

    agent.bash("echo 2 >> later.csv")
    agent.git("add", "kept.csv")
    agent.git("commit", "-m", "Keep it")
    sync(alice)
    published = published_bytes(world)
    assert "later.csv" in published
    assert "kept.csv" in published
    assert "dump.csv" not in published


def test_a_flood_of_untracked_files_hides_no_tracked_one(world, alice):
    flood = f"for n in $(seq {limits.EDITS_PER_CLONE}); do : > node_modules/$n.js; done"
    run_script(alice.agent(), f"mkdir node_modules; {flood}; echo 1 >> src/app.py")
    sync(alice)

    published = published_bytes(world)
    assert "src/app.py" in published
    assert "node_modules" not in published
