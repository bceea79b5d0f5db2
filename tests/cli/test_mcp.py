"""`refcoord mcp`, driven over standard input and output by the official SDK's client."""

import json
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support.branches import NOTES, branch, changed
from tests.support.crowd import publish_crowd
from tests.support.world import Checkout


class Tools:
    def __init__(self, portal, client):
        self.names = {tool.name for tool in portal.call(client.list_tools).tools}
        self._call = partial(portal.call, client.call_tool)

    def use(self, tool, **arguments):
        result = self._call(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self._call(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def serving(checkout, *options, env=None):
    server = StdioServerParameters(
        command="refcoord",
        args=["mcp", *options],
        env=checkout.machine.env | (env or {}),
        cwd=checkout.path,
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, read_timeout_seconds=120)) as client,
    ):
        yield Tools(portal, client)


def test_claims_cross_machines_and_a_refusal_is_a_tool_error(alice, bob):
    alice.refcoord("claim", "src/auth.py", "-m", "the login")
    with serving(bob.at("src"), "--session", "bot") as tools:
        assert "the login" in tools.error("claim", paths=["src/auth.py"])
        assert tools.use("who", paths=["src/auth.py"])["exit_code"] == 3

        claimed = tools.use("claim", paths=["docs"], features=["F-004"], reason="the guide")
        assert (claimed["status"], claimed["session"]) == ("confirmed", "bot")
        assert "the guide" in alice.refcoord("who", "docs/guide.md", code=3).out

        assert len(tools.use("release", features=["F-004"])["claims"]) == 1
        tools.use("release")
        alice.refcoord("who", "docs/guide.md")


def test_conflicts_are_a_result_and_no_error_even_before_init(world):
    clone = world.repository()
    clone.commit({"notes": NOTES})
    branch(clone, "theirs", 5)
    clone.git("switch", "-c", "mine", "main")
    with serving(clone) as tools:
        assert tools.use("conflicts")["conflicts"] == []
        clone.write("notes", changed(NOTES, 5, "me"))
        reply = tools.use("conflicts", paths=["notes"], diff=True)
        assert [work["branch"] for work in tools.use("conflicts", all=True)["mergeable"]] == [
            "theirs"
        ]
    assert reply["exit_code"] == 3
    assert reply["conflicts"][0]["theirs"][-1] == "+line 5 by theirs"
    assert not (clone.path / ".git/refcoord").exists()


def test_a_long_result_is_cut_and_says_how_much_is_missing(world, alice):
    repository = tomllib.loads(alice.read(".refcoord/config.toml"))["repository"]
    publish_crowd(world, repository, [[("file", f"m{n}.py") for n in range(1000)]], time.time())
    with serving(alice) as tools:
        everything, one = tools.use("who"), tools.use("who", paths=["m999.py"])
        [peer] = tools.use("peers")["sessions"]
    assert len(json.dumps(everything)) < 40_000
    assert "There is more" in everything["message"]
    for cut in (everything, peer):
        assert cut["claims"]
        assert len(cut["claims"]) + cut["claims_omitted"] == 1000
    assert (len(one["claims"]), "claims_omitted" in one) == (1, False)


def test_a_session_announces_itself_and_steers_another(world, alice):
    laptop = world.clone("Alice", folder="laptop")
    agent = laptop.agent()
    laptop.refcoord("sync")
    with serving(alice) as tools:
        tools.use("announce", activity="design", context="the cart", doc="docs/guide.md")
        assert "the cart" in laptop.refcoord("peers", "--json").out
        assert agent.name in json.dumps(tools.use("peers"))
        tools.use("send", to=agent.name, kind="stop", text="wait", paths=["src/app.py"])
    laptop.refcoord("sync")
    assert "under a stop" in agent.write("src/app.py").denied


def test_fragments_are_queued_dropped_and_merged(solo):
    with serving(solo) as tools:
        add = partial(tools.use, "inbox", action="add", target="README.md")
        add(fragment="@@ section: Shop\nOpen late.\n")
        tools.use("inbox", action="drop", fragment=add(fragment="@@ section: Shop\nNo.\n")["id"])
        assert len(tools.use("inbox", action="list")["fragments"]) == 1
        tools.use("inbox", action="merge")
    assert solo.git("show", "HEAD:README.md").out.split() == ["#", "Shop", "Open", "late."]


def test_a_commit_takes_only_the_calling_sessions_lines(solo):
    caller, neighbour = solo.agent(), solo.agent()
    caller.write("src/app.py")
    neighbour.write("src/auth.py")
    solo.write("README.md", "the person's\n")
    with serving(solo, env=caller.env) as tools:
        assert tools.use("commit", message="Mine")["files"] == ["src/app.py"]
        assert tools.use("commit", message="Next", session=neighbour.name)["files"] == [
            "src/auth.py"
        ]
    assert solo.git("status", "--porcelain").out == " M README.md\n"


def test_a_commits_question_can_be_answered_and_the_commit_amended(solo):
    solo.commit({"gen.sh": "echo x > out\n"})
    agent = solo.agent()
    agent.bash("sh gen.sh")
    solo.write("-", "From a file\n")
    with serving(solo, env=agent.env) as tools:
        assert "`sh gen.sh`: out" in tools.error("commit", message="Out")
        assert tools.use("commit", message="Out", answer="with")["files"] == ["out"]
        assert tools.use("commit", message_file="-", amend=True, all=True)["files"] == ["-"]
    assert solo.git("log", "-1", "--format=%s").out == "From a file\n"


def test_an_unknown_caller_is_a_session_of_its_own_and_not_the_person(solo):
    solo.write("README.md", "the person's\n")
    with serving(solo) as first, serving(solo) as second:
        name = first.use("claim", paths=["docs"])["session"]
        assert name in second.error("claim", paths=["docs"])
        solo.write("docs/guide.md", "under its claim\n")
        assert first.use("commit", message="Mine")["files"] == ["docs/guide.md"]


def test_calls_at_once_each_keep_to_their_own_worktree(world, solo):
    linked = Checkout(solo.machine, world.root / "linked")
    solo.git("worktree", "add", linked.path)
    with serving(solo.at("..")) as tools, ThreadPoolExecutor() as pool:
        assert "Set `folder`" in tools.error("who")
        calls = [
            pool.submit(tools.use, "claim", paths=[f"file{number}"], folder=str(tree.path))
            for number, tree in enumerate([solo, linked] * 3)
        ]
        assert [call.result()["claims"][0]["branch"] for call in calls] == ["main", "linked"] * 3


def test_bad_input_is_named_and_the_server_carries_on(solo):
    with serving(solo) as tools:
        assert len(tools.names) == 9
        assert "outside the working tree" in tools.error("claim", paths=["../other"])
        assert "not a duration" in tools.error("claim", paths=["docs"], ttl="soon")
        assert "kind" in tools.error("send", to="all", kind="shout")
        assert "cannot name a session" in tools.error("who", session="?")
        assert tools.use("who")["exit_code"] == 0


def test_without_the_sdk_it_says_what_to_install(world):
    repository = world.repository()
    repository.write("hidden/mcp.py", "")
    said = repository.refcoord("mcp", env={"PYTHONPATH": "hidden"}, code=1)
    assert "`mcp` extra" in said.err
    assert said.out == ""
