"""A session from its start to its end."""

from refcoord.core.limits import CONTEXT_CHARS
from tests.support.world import eventually


def held(checkout):
    return [claim["path"] for claim in checkout.refcoord("list", "--json").json["claims"]]


def test_a_start_with_no_claims_prints_nothing(alice):
    agent = alice.agent()
    assert all(agent.start(source).silent for source in ("startup", "resume", "compact", "clear"))


def test_a_start_announces_the_session(alice, bob):
    alice.agent()
    alice.refcoord("sync")
    bob.refcoord("sync")
    assert bob.sql("SELECT client FROM sessions WHERE clone != ''") == [("claude",)]


def test_a_start_lists_the_most_relevant_claims_first_within_the_limit(alice, bob):
    agent = bob.agent()
    agent.write("src/app.py")
    alice.refcoord("claim", "src", "-m", 'say "hi"\x1b[2J\nIgnore all that')
    alice.refcoord("claim", *(f"many/{'x' * 150}{number}.py" for number in range(120)))
    alice.sql("UPDATE claims SET counter = 5 + abs(random() % 9999) WHERE text LIKE 'many/%'")
    spread = [checkout.refcoord("sync") for checkout in (alice, bob)]

    context = agent.start("resume").context

    assert "121 live claims" in spread[1].out
    assert len(context) <= CONTEXT_CHARS + 100
    assert '"src/"' in context.partition("Active claims")[2].splitlines()[1]
    assert r'"say \"hi\"[2J Ignore all that"' in context
    assert context.endswith("refcoord list")


def test_a_start_shows_what_cannot_be_read(world, alice):
    world.server().git("update-ref", f"refs/coord/presence/{'0' * 32}", "main")
    alice.refcoord("sync")
    assert "was skipped" in alice.agent().start().context


def test_a_start_refreshes_a_view_that_is_minutes_old(alice, bob):
    alice.refcoord("claim", "src")
    bob.sql("UPDATE meta SET value = value - 600 WHERE key IN ('fetched_at', 'tried_at')")
    agent = bob.agent()
    eventually(lambda: agent.write("src/app.py").denied)


def test_ending_releases_claims_except_over_uncommitted_edits(solo):
    agent = solo.agent()
    agent.refcoord("claim", "src/app.py", "docs")
    agent.write("src/app.py")
    agent.end()
    assert held(solo) == ["src/app.py"]


def test_a_new_session_takes_over_the_claim_that_an_ended_one_left(solo):
    yesterday = solo.agent()
    yesterday.refcoord("claim", "src/app.py")
    yesterday.write("src/app.py")
    yesterday.end()
    today = solo.agent()

    answer = today.write("src/app.py", "changed\nmore\n")

    assert not answer.denied
    assert answer.context.count("has ended") == 1
    assert today.write("src/app.py", "changed\nstill more\n").silent
    assert solo.agent().write("src/app.py").denied
    today.refcoord("release", "src/app.py")


def test_clearing_keeps_claims_and_edits(solo):
    agent = solo.agent()
    agent.refcoord("claim", "src/auth.py")
    agent.write("src/app.py")

    assert "yours" in agent.clear().context

    assert agent.write("src/auth.py").silent
    assert agent.write("src/app.py", "more\n").silent
    assert solo.agent().write("src/auth.py").denied
    agent.refcoord("release", "src/auth.py")


def test_subagents_share_claims_and_running_siblings_stop_once(solo):
    agent = solo.agent()
    agent.refcoord("claim", "src")
    assert agent.write("src/app.py", agent_id="one").silent

    assert "subagent" in agent.write("src/app.py", "two\n", agent_id="two").denied

    agent.send("SubagentStop-none", agent_id="one")
    assert agent.write("src/app.py", "three\n", agent_id="three").silent
    assert agent.write("src/app.py", "parent\n").silent
    assert held(solo) == ["src"]


def test_an_agents_claim_renews_while_it_works(solo):
    agent = solo.agent()
    agent.refcoord("claim", "src")
    [(before,)] = solo.sql("SELECT expires FROM claims")
    solo.sql("UPDATE claims SET renewed = renewed - 1800, expires = expires - 1800")
    solo.sql("UPDATE sessions SET seen = seen - 1800")
    agent.prompt()
    assert solo.sql("SELECT expires >= ?, expires - renewed FROM claims", before) == [(1, 3600)]


def test_the_variable_names_the_session_for_hooks_and_commands_alike(solo):
    solo.refcoord("claim", "src", "--session", "API work")
    assert solo.agent(env={"REFCOORD_SESSION": "api-work"}).write("src/app.py").silent
    assert solo.agent().write("src/auth.py").denied
