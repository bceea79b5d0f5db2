"""What is foreseen of the writes of Codex, Copilot CLI and Cursor."""

import json

import pytest

from refcoord.clients import codex, copilot, cursor
from refcoord.lines.intent import foresee
from tests.support.clients import Codex
from tests.support.patches import UPDATES
from tests.support.world import PAYLOADS

UNFORESEEN, GONE = "unforeseen", "gone"


def outcomes(client, payload, folder, before):
    event = client.parse(payload | {"cwd": str(folder)})
    found = [intent and foresee(intent, before.encode()) for intent in event.intents.values()]
    assert tuple(event.intents) == event.files
    return [UNFORESEEN if not o else GONE if o.data is None else o.data.decode() for o in found]


def recorded(name):
    return json.loads((PAYLOADS / f"{name}.json").read_bytes())


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        *((b, f"*** Update File: f\n{chunks}", [after]) for b, chunks, after in UPDATES.values()),
        ("", "*** Add File: f\n+a\n+\n*** Delete File: g\n", ["a\n\n", GONE]),
        ("a\n", "*** Delete File: f\n*** Add File: ./f\n+b\n", ["b\n"]),
        ("a\n", "*** Update File: f\n*** Move to: g\n@@\n-a\n+b\n", [GONE, UNFORESEEN]),
        ("a\n", "*** Update File: f\n-a\n+b\n*** Update File: f\n-b\n+c\n", [UNFORESEEN]),
        ("  a\n", "*** Update File: f\n-a\n+b\n", [UNFORESEEN]),
        ("a\r\nb\n", "*** Update File: f\n-b\n+c\n", [UNFORESEEN]),
        ("a\n", "*** Update File: f\n@@ missing\n-a\n", [UNFORESEEN]),
        ("a\n", "*** Update File: f\nnonsense\n", [UNFORESEEN]),
    ],
)
def test_a_patch_is_foreseen_exactly_or_not_at_all(tmp_path, before, body, expected):
    payload = recorded("codex/PreToolUse-apply_patch") | {"tool_input": Codex.patch(body)}
    assert outcomes(codex, payload, tmp_path, before) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("PreToolUse-Edit", ["app = 2\n"]),
        ("preToolUse-create_camel", ["new = 1\n"]),
        ("PreToolUse-Edit_patch", ["app = 2\n", "new = 1\n", GONE]),
        ("preToolUse-apply_patch_camel", ["app = 2\n", "new = 1\n", GONE]),
    ],
)
def test_copilots_writes_are_foreseen(tmp_path, name, expected):
    assert outcomes(copilot, recorded(f"copilot/{name}"), tmp_path, "app = 1\n") == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [("Write", {"content": ""}, ""), ("Delete", {}, GONE), ("Write", {}, UNFORESEEN)],
)
def test_cursors_writes_are_foreseen_where_it_tells(tmp_path, tool, arguments, expected):
    payload = {"conversation_id": "c", "hook_event_name": "preToolUse", "tool_name": tool}
    payload["tool_input"] = {"file_path": "f"} | arguments
    assert outcomes(cursor, payload, tmp_path, "a\n") == [expected]


def test_a_patch_is_the_sessions_though_its_second_hook_never_runs(solo):
    solo.refcoord("init", "--client", "codex")
    client = Codex(solo)
    patch = Codex.patch("*** Update File: src/app.py\n@@\n app = 1\n+mine\n")
    assert client.send("PreToolUse-apply_patch", tool_input=patch) == {}
    solo.write("src/app.py", "app = 1\nmine\n")
    solo.refcoord("commit", "-m", "Mine", env={"CODEX_SESSION_ID": client.id})
    assert solo.git("show", "HEAD:src/app.py").out == "app = 1\nmine\n"
