"""Cursor and Copilot CLI. The payloads follow their documentation, and are not recordings."""

import json

import pytest

CLAIMED = "src/auth.py"


def cursor(tool, arguments, event="preToolUse"):
    ids = {"conversation_id": "c", "generation_id": "g", "transcript_path": None}
    return ids | {"hook_event_name": event, "tool_name": tool, "tool_input": arguments}


def copilot(tool, arguments, event="preToolUse"):
    payload = {"sessionId": "c", "timestamp": 1, "toolName": tool.lower()}
    payload["toolArgs"] = json.dumps(arguments)
    return payload | {"preToolUse": {}, "postToolUse": {"toolResult": {}}}.get(
        event, {"error": "x"}
    )


def copilot_as_claude(tool, arguments, event="preToolUse"):
    ids = {"session_id": "c", "timestamp": "2027-01-01T00:00:00Z"}
    name = event[0].upper() + event[1:]
    return ids | {"hook_event_name": name, "tool_name": tool, "tool_input": arguments}


@pytest.fixture(params=[cursor, copilot, copilot_as_claude])
def guest(request):
    return request.param


@pytest.fixture
def send(solo):
    """Through Claude Code's hook command, which must exit 0: Copilot denies otherwise."""
    solo.refcoord("claim", CLAIMED, "-m", "login", "--session", "other")
    command = solo.agent().command("PreToolUse")

    def send(payload):
        stdin = json.dumps({"cwd": str(solo.path)} | payload)
        return json.loads(solo.run("sh", "-c", command, stdin=stdin).out or "{}")

    return send


def passing(guest):
    return {"continue": True} if guest is cursor else {}


def test_a_claimed_file_is_refused_in_the_clients_own_words(guest, send):
    reply = send(guest("Edit", {"path": CLAIMED}))
    reason = "agent_message" if guest is cursor else "permissionDecisionReason"
    assert "login" in reply.pop(reason)
    assert reply == {"permission" if guest is cursor else "permissionDecision": "deny"}


def test_whatever_is_not_surely_a_write_to_a_claimed_file_passes(guest, send):
    for payload in [
        guest("Write", {"file_path": "src/app.py"}),
        guest("Read", {"path": CLAIMED}),
        guest("Shell", {"command": f"rm {CLAIMED}"}),
        guest("Write", {"target": CLAIMED}),
        guest("Write", {"path": [CLAIMED]}),
        guest("Write", None),
        guest("Write", {"path": CLAIMED}) | {"cwd": None},
        *(guest("Write", {"path": CLAIMED}, e) for e in ("postToolUseFailure", "stop", "new")),
    ]:
        assert send(payload) == passing(guest), payload


def test_a_write_is_recorded_under_the_clients_name(guest, send, solo):
    send(guest("Write", {"path": "src/app.py"}))
    solo.write("src/app.py", "app = 2\n")
    assert send(guest("Write", {"path": "src/app.py"}, "postToolUse")) == passing(guest)

    assert solo.agent().write("src/app.py").denied
    assert ("cursor" if guest is cursor else "copilot",) in solo.sql("SELECT client FROM sessions")


def test_unreadable_state_passes_with_a_warning(guest, send, solo):
    solo.sql("PRAGMA user_version = 999")
    [(key, text)] = send(guest("Write", {"path": CLAIMED})).items()
    assert key in ("additional_context", "additionalContext")
    assert "could not check" in text
