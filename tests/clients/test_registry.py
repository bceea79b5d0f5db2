"""Telling the clients apart, by their payloads and by their shells' variables."""

import json
import sys

import pytest

from refcoord.clients.registry import all_clients, caller_from_environment
from tests.support.world import PAYLOADS

CLIENTS = {client.name: client for client in all_clients()}


def recognising(payload):
    return [name for name, client in CLIENTS.items() if client.recognises(payload)]


@pytest.mark.parametrize("sender", sorted(folder.name for folder in PAYLOADS.iterdir()))
def test_a_recorded_payload_is_recognised_by_its_sender_alone(sender):
    for file in (PAYLOADS / sender).iterdir():
        expected = [sender] if sender in CLIENTS else []
        assert recognising(json.loads(file.read_bytes())) == expected, file.name


@pytest.mark.parametrize("name", [name for name in CLIENTS if CLIENTS[name].setup])
def test_a_trial_write_is_recognised_by_its_client_alone(name):
    assert recognising(CLIENTS[name].setup.trial_write("file")) == [name]


def test_an_unknown_clients_write_passes_with_a_warning(solo):
    solo.refcoord("claim", "src", "--session", "other")
    known = solo.agent().payload("PreToolUse-Write", tool_input={"file_path": "src/app.py"})
    unknown = {key: known[key] for key in known.keys() - {"transcript_path", "prompt_id"}}

    [(key, text)] = solo.run("refcoord-hook", stdin=json.dumps(unknown)).json.items()
    assert key == "systemMessage"
    assert "no client that refcoord knows" in text
    assert '"deny"' in solo.run("refcoord-hook", stdin=json.dumps(known)).out


def test_the_client_that_is_likelier_inside_is_the_caller(monkeypatch):
    for client in CLIENTS.values():
        monkeypatch.delenv(client.session_variable, raising=False)
    monkeypatch.setenv("REFCOORD_SESSION", "mine")
    for client, name in {
        "claude": "mine",
        "copilot": "mine",
        "codex": "",
        "gemini": "mine",
    }.items():
        monkeypatch.setenv(CLIENTS[client].session_variable, f"in {client}")
        caller = caller_from_environment()
        assert (caller.client, caller.conversation, caller.name) == (client, f"in {client}", name)


def test_learning_the_caller_loads_no_guard(solo):
    program = (
        "import sys; from refcoord.clients import registry; registry.caller_from_environment(); "
        "print(*sys.modules)"
    )
    modules = solo.run(sys.executable, "-c", program).out.split()
    packages = {name.split(".")[1] for name in modules if name.startswith("refcoord.")}
    assert packages == {"agent", "clients", "core", "system"}
