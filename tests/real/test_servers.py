"""Claims between machines, through a real Gitea over HTTP and a real sshd."""

from concurrent.futures import ThreadPoolExecutor

REASON = "rewrite the login"
RACERS = ("Alice", "Bob", "Carol", "Dave", "Erin", "Frank")


def assert_names_the_claim(text):
    for fact in ("src/auth.py", "Alice", REASON):
        assert fact in text


def test_a_claim_stops_every_gate_until_it_is_released(hosted_world):
    alice, bob = hosted_world.found("Alice"), hosted_world.clone("Bob")
    bob.git("switch", "-c", "feature")
    alice.refcoord("claim", "src/auth.py", "-m", REASON)
    bob.refcoord("sync")
    agent = bob.agent()

    assert_names_the_claim(agent.write("src/auth.py").denied)
    assert_names_the_claim(bob.commit({"src/auth.py": "auth = 2\n"}, code=1).text)
    bob.git("commit", "--no-verify", "-m", "Slip past the hook")
    assert_names_the_claim(bob.git("push", "origin", "feature", code=1).text)
    assert_names_the_claim(bob.refcoord("check", "--base", "origin/main", code=3).text)
    assert not alice.git("ls-remote", "origin", "feature").out

    alice.refcoord("release", "src/auth.py")
    bob.refcoord("sync")

    assert not agent.write("src/auth.py", "auth = 3\n").denied
    bob.git("commit", "-am", "Change the login")
    bob.git("push", "origin", "feature")
    bob.refcoord("check", "--base", "origin/main")
    assert bob.head() in alice.git("ls-remote", "origin", "feature").out


def test_a_push_meets_a_claim_that_the_clone_has_not_fetched(hosted_world):
    """Git starts the hook with its own connection to the server already open."""
    alice, bob = hosted_world.found("Alice"), hosted_world.clone("Bob")
    bob.commit({"src/auth.py": "auth = 2\n"})
    alice.refcoord("claim", "src/auth.py", "-m", REASON)

    assert_names_the_claim(bob.git("push", "origin", "main", code=1).text)


def test_racing_clones_have_one_winner(world, gitea):
    gitea.host(world, writers=RACERS)
    clones = [world.found(RACERS[0]), *map(world.clone, RACERS[1:])]

    def claim(clone):
        return clone.refcoord("claim", "src/auth.py", code=None)

    with ThreadPoolExecutor(len(clones)) as pool:
        results = list(pool.map(claim, clones))

    codes = [result.code for result in results]
    assert sorted(codes) == [0] + [3] * (len(clones) - 1), results
    winner = RACERS[codes.index(0)]
    for clone in clones:
        listing = clone.refcoord("list", "--json").out
        assert [name for name in RACERS if name in listing] == [winner]


def test_a_reader_is_bound_by_claims_but_cannot_publish_any(world, gitea):
    gitea.host(world, readers=["Carol"])
    alice, carol = world.found("Alice"), world.clone("Carol")
    alice.refcoord("claim", "src/auth.py", "-m", REASON)

    assert "read-only" in carol.refcoord("claim", "src/app.py", code=4).text

    assert_names_the_claim(carol.agent().write("src/auth.py").denied)
    assert_names_the_claim(carol.commit({"src/auth.py": "auth = 2\n"}, code=1).text)
    assert "Carol" not in alice.refcoord("list", "--json").out
