"""`refcoord-hook await`, started by the command in the settings, as Claude Code does at a stop."""

import json
import subprocess
import tempfile
from contextlib import ExitStack

import pytest

from tests.support.world import eventually

WAKE, PATIENCE = 2, 60


@pytest.fixture
def agent(solo):
    return solo.agent()


@pytest.fixture
def start_waiter(solo, agent):
    hooks = json.loads(agent.settings.read_text())["hooks"]["Stop"][0]["hooks"]
    [command] = [hook["command"] for hook in hooks if hook.get("asyncRewake")]

    def start(**env):
        with tempfile.TemporaryFile("w+") as payload:
            json.dump(agent.payload("Stop-none"), payload)
            payload.seek(0)
            waiter = subprocess.Popen(
                ["sh", "-c", command],
                env=solo.machine.env | agent.hook_env | env,
                stdin=payload,
                stderr=subprocess.PIPE,
            )
        cleanup.enter_context(waiter)
        cleanup.callback(waiter.kill)
        return waiter

    with ExitStack() as cleanup:
        yield start


def is_awaited(checkout):
    return checkout.sql("SELECT 1 FROM meta WHERE key LIKE 'waiter %'")


def test_a_directive_wakes_the_session_and_its_next_hook_brings_it(solo, agent, start_waiter):
    waiter = start_waiter()
    eventually(lambda: is_awaited(solo))
    agent.stop()
    solo.refcoord("send", agent.name, "redirect", "take the cart")
    assert waiter.wait(PATIENCE) == WAKE
    assert b"directive" in waiter.stderr.read()
    assert "take the cart" in agent.prompt().context


def test_a_waiter_gives_way_to_the_next_and_ends_with_its_session(solo, agent, start_waiter):
    agent.stop()
    solo.refcoord("send", agent.name, "info", "this can wait")
    first = start_waiter()
    eventually(lambda: is_awaited(solo))
    second = start_waiter()
    assert first.wait(PATIENCE) == 0
    assert second.poll() is None
    agent.end()
    assert second.wait(PATIENCE) == 0


def test_nothing_waits_beside_a_headless_run(solo, agent, start_waiter):
    agent.stop()
    assert start_waiter(CLAUDE_CODE_ENTRYPOINT="sdk-cli").wait(PATIENCE) == 0
    assert not is_awaited(solo)
