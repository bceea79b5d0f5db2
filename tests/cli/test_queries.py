"""`who`, `list` and `log`."""

import re
import subprocess
import sys
import threading


def rows(result):
    heading, *lines = (re.split(r"  +", line) for line in result.out.splitlines())
    return [dict(zip(heading, line, strict=True)) for line in lines]


def test_who_shows_claims_and_edits_from_another_clone(alice, bob):
    alice.refcoord("claim", "src/auth.py", "--session", "tokens", "-m", "rotating", "--ttl", "2h")
    alice.agent().write("src/app.py")
    alice.refcoord("sync")
    assert "Nobody" in bob.refcoord("who", "src", "--cached").out

    claim, edit = rows(bob.refcoord("who"))
    expected = {"PATH": "src/auth.py", "SESSION": "tokens", "CLONE": "other", "BRANCH": "main"}
    assert expected.items() <= claim.items()
    assert (claim["HOLDER"], claim["REASON"]) == ("Alice", '"rotating"')
    assert re.fullmatch(r"2h|1h 5\dm", claim["EXPIRES"])
    assert (edit["PATH"], edit["STATE"]) == ("src/app.py", "open edit")

    found = bob.at("src").refcoord("who", "auth.py", "--cached", "--json", code=3).json
    assert (found["taken"], found["edits"]) == (True, [])
    assert found["claims"][0]["email"] == "alice@example.com"
    for path, code in (("src/app.py", 3), ("src/*.py", 3), ("docs", 0)):
        bob.refcoord("who", path, "--cached", code=code)
    alice.refcoord("who", "src/auth.py", "--cached", "--session", "tokens")


def test_list_flags_expired_claims_and_log_tells_the_story(alice, bob):
    alice.refcoord("claim", "docs", "--feature", "F-004")
    alice.refcoord("release", "--feature", "F-004", "-m", "shipped")
    bob.refcoord("claim", "docs", "--force", "-m", "urgent")
    events = alice.refcoord("log", "--json").json["events"]
    assert {(e["event"], e["holder"], e["path"], e["reason"]) for e in events} >= {
        ("claimed", "Alice", "docs", ""),
        ("released", "Alice", "F-004", "shipped"),
        ("took over", "Bob", "docs", "urgent"),
    }
    assert len(rows(alice.refcoord("log", "-n", "2", "--cached"))) == 2
    assert [row["STATE"] for row in rows(alice.refcoord("list", "--cached"))] == ["claimed"]
    alice.sql("UPDATE claims SET deadline = 0")
    [claim] = alice.refcoord("list", "--cached", "--json").json["claims"]
    assert (claim["state"], claim["contested"]) == ("expired", False)


def test_an_unreachable_remote_is_noted_and_the_last_view_shown(world, alice):
    alice.refcoord("claim", "docs")
    alice.git("remote", "set-url", "origin", world.root / "gone.git")
    result = alice.refcoord("who")
    assert rows(result)[0]["PATH"] == "docs/"
    assert "a newer claim may be missed" in result.err


def test_a_cached_answer_loads_no_heavy_library(solo):
    python = (sys.executable, "-X", "importtime", "-m", "refcoord")
    loaded = solo.run(*python, "who", "--cached").err.split()
    assert not {"dulwich", "cryptography", "rich"} & {*loaded}


def test_readers_even_when_killed_never_disturb_the_index(solo):
    solo.agent().write("src/app.py")
    done = threading.Event()

    def read_and_get_killed():
        while not done.is_set():
            for command, timeout in (("who", 0.1), ("list", 0.3), ("log", 0.5), ("who", 60)):
                with subprocess.Popen(
                    ["refcoord", command],
                    cwd=solo.path,
                    env=solo.machine.env,
                    stdout=subprocess.DEVNULL,
                ) as reader:
                    try:
                        reader.wait(timeout)
                    except subprocess.TimeoutExpired:
                        reader.kill()

    readers = threading.Thread(target=read_and_get_killed)
    readers.start()
    cycle = "echo $n > count && git add count && git -c core.hooksPath=none commit -qm $n"
    try:
        solo.run("sh", "-c", f"for n in $(seq 200); do {cycle} || exit; done")
    finally:
        done.set()
        readers.join()
    lock = solo.path / ".git/index.lock"
    assert not lock.exists()

    lock.write_text("someone else's")
    solo.refcoord("who")
    assert lock.read_text() == "someone else's"
