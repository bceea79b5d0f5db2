"""Steering a session from elsewhere."""

import pytest

from refcoord.core import limits
from tests.peers.support import adopt_roster, say, send, states, sync
from tests.support.world import eventually


def test_a_stop_refuses_the_named_files_until_it_is_lifted(alice, laptop):
    agent = laptop.agent()
    sync(laptop)
    stop = send(alice, agent.name, "STOP", "mine now", "--path", "src")
    assert states(alice) == ["queued"]
    sync(laptop)
    for _ in range(2):
        refusal = agent.write("src/auth.py").denied
        assert all(part in refusal for part in ('"Alice"', '"mine now"', f"refcoord lift {stop}"))
    assert agent.write("src/new.py", agent_id="helper").denied
    assert "under a stop" in agent.bash("echo x > src/app.py").denied
    assert "under a stop" in agent.bash("rm -r src").denied
    assert not agent.write("README.md").denied
    assert not laptop.agent().write("src/other.py").denied
    sync(laptop)
    assert states(alice) == ["delivered"]

    agent.refcoord("lift", stop, code=3)
    alice.refcoord("lift", stop)
    sync(laptop)
    answer = agent.write("src/auth.py")
    assert not answer.denied
    assert answer.context.count("has been lifted") == 1
    assert agent.prompt().silent
    assert states(alice) == ["lifted"]


def test_a_person_lifts_a_stop_for_their_own_clone(alice, laptop):
    here, there = alice.agent(), laptop.agent()
    stop = send(alice, "all", "stop")
    sync(laptop)
    assert there.write("README.md").denied
    laptop.refcoord("lift", stop)
    answer = there.write("README.md")
    assert not answer.denied
    assert "has been lifted" in answer.context
    sync(alice)
    assert here.write("docs/guide.md").denied


def test_a_stop_expires(solo):
    agent = solo.agent()
    send(solo, agent.name, "stop", "--ttl", "10m")
    assert "under a stop" in agent.write("README.md").denied
    solo.sql("UPDATE messages SET deadline = deadline - 700")
    assert not agent.write("README.md").denied
    assert states(solo) == ["expired"]


def test_a_stop_on_a_feature_holds_whoever_is_on_it(solo):
    prompted, holder, other = solo.agent(), solo.agent(), solo.agent()
    say(prompted, "F-004")
    holder.refcoord("claim", "--feature", "F-004")
    send(solo, "all", "stop", "--feature", "f-004")
    assert prompted.write("a.txt").denied
    assert holder.write("b.txt").denied
    assert not other.write("c.txt").denied
    say(prompted, "take F-005 instead")
    assert not prompted.write("a.txt").denied


def test_another_key_binds_only_with_a_roster(alice, bob):
    agent = bob.agent()
    sync(bob)
    assert '"Bob" this is only a request' in alice.refcoord("send", "bob", "stop").err
    sync(bob)
    answer = agent.write("README.md")
    assert not answer.denied
    assert "A stop request" in answer.context
    assert "does not bind" in answer.context
    assert "stop (request)" in bob.refcoord("messages").out

    adopt_roster(alice, bob)
    assert agent.write("README.md").denied
    assert alice.refcoord("send", "bob", "stop", "--json").json["binds"]


def test_the_same_name_and_email_under_another_key_do_not_bind(world, alice):
    agent = alice.agent()
    world.machine("Other").home.joinpath(".gitconfig").write_text(
        "[user]\nname = Alice\nemail = alice@example.com\n"
    )
    send(world.clone("Other"), "all", "stop")
    sync(alice)
    answer = agent.write("README.md")
    assert not answer.denied
    assert "does not bind" in answer.context


def test_an_unlisted_key_is_not_heard(alice, bob):
    agent = alice.agent()
    send(bob, "all", "stop")
    adopt_roster(alice)
    answer = agent.write("README.md")
    assert not answer.denied
    assert "stop" not in answer.context


def test_directives_come_in_order_and_before_the_agent_may_stop(solo):
    agent = solo.agent()
    name = agent.name
    for number, kind in enumerate(["redirect", "priority", "info", "info"]):
        send(solo, name, kind, f"text {number}")
    first, second = agent.stop().blocked, agent.prompt().context
    assert first.index("text 0") < first.index("text 1") < first.index("text 2")
    assert "Finish the current step, and then switch" in first
    assert "ahead of other work" in first
    assert "An info directive" in second
    assert agent.send("Stop-active").silent
    solo.sql("UPDATE messages SET deadline = 1")
    assert states(solo) == ["delivered"] * 4


def test_status_is_answered_at_once_and_then_by_the_agent(alice, bob):
    asker, agent = alice.agent(), bob.agent()
    say(agent, "/tdd F-004")
    agent.write("src/app.py")
    sync(bob)
    question = send(asker, agent.name, "status")
    sync(bob, alice)
    assert "phase: tdd; feature: F-004; files changed: src/app.py" in asker.prompt().context
    assert f"refcoord reply {question}" in agent.prompt().context
    agent.refcoord("reply", question, "two tests remain")
    agent.refcoord("reply", question, "and more", code=3)
    asker.refcoord("reply", question, "to myself", code=2)
    assert states(alice) == ["answered"]
    assert asker.prompt().context.count("answers your message") == 1
    assert "two tests remain" in alice.refcoord("messages").out


def test_a_message_sent_while_away_is_seen_once_on_resume(world, alice):
    bob = world.clone("Bob", background=True)
    away, present = bob.agent(), bob.agent()
    name = away.name
    away.end()
    sync(bob)
    send(alice, name, "info", "the schema moved")
    bob.configure("[sync]\npoll_seconds = 1\n")
    eventually(lambda: bob.sql("SELECT 1 FROM messages"))
    assert "schema moved" not in present.prompt().context
    sync(bob)
    assert states(bob) == states(alice) == ["queued"]

    assert away.start("resume").context.count("the schema moved") == 1
    away.end()
    assert "schema moved" not in away.start("resume").context + away.prompt().context
    sync(bob)
    assert states(alice) == ["delivered"]


def test_a_stop_outlasts_clearing_and_resuming(solo):
    agent = solo.agent()
    send(solo, agent.name, "stop")
    agent.clear()
    agent.end()
    agent.start("resume")
    assert agent.write("README.md").denied


def test_a_later_session_gets_stops_and_what_its_person_has_missed(solo):
    sender = solo.agent()
    send(sender, "all", "redirect", "old news")
    send(sender, "all", "stop", "frozen")
    send(sender, "Alice@Example.com", "info", "for whoever is next")
    solo.sql("UPDATE messages SET at = at - 3600")
    first, second = (type(sender)(solo).start().context for _ in range(2))
    assert "old news" not in first + second
    assert "frozen" in first
    assert "frozen" in second
    assert "whoever is next" in first
    assert "whoever is next" not in second


def test_an_agents_rate_is_capped_and_a_persons_is_not(solo):
    agent = solo.agent()
    for _ in range(limits.MESSAGES_PER_HOUR):
        send(agent, "all", "info", "ping")
    assert "which is the limit" in agent.refcoord("send", "all", "info", "ping", code=3).err
    solo.sql("UPDATE messages SET session = 'terminal', session_kind = 'person'")
    send(solo, "all", "info", "ping")


def test_a_name_in_two_clones_must_be_spelled_out(alice, bob):
    for checkout in (alice, bob):
        checkout.refcoord("--session", "api", "announce", "debug")
    refusal = alice.refcoord("send", "api", "status", code=2).err
    assert "api@here" in refusal
    send(alice, refusal.split()[-1], "info", "hello")
    assert '"hello"' in bob.refcoord("--session", "api", "who").err


def test_only_a_party_to_a_message_answers_or_lifts_it(world, alice, bob):
    bob.refcoord("announce")
    stop, carol = send(alice, "bob", "stop"), world.clone("Carol")
    assert states(carol) == []
    carol.refcoord("lift", stop, code=1)
    carol.refcoord("reply", stop, "no", code=1)


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (["nobody", "stop"], 1, "no session or person"),
        (["all", "halt"], 2, "no kind of directive"),
        (["all", "redirect"], 2, "needs a text"),
        (["all", "info", "x" * 1001], 2, "over 1000 characters"),
        (["all", "stop", "--ttl", "8d"], 2, "7d at most"),
        (["all", "stop", "--path", "../x"], 2, "outside the working tree"),
        (["all", "stop", "--path", "a.log"], 2, "git ignores"),
    ],
)
def test_bad_input_names_its_cause(solo, words, code, cause):
    assert cause in solo.refcoord("send", *words, code=code).err
    assert solo.sql("SELECT * FROM messages") == []
