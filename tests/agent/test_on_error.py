"""The hook when its input or its own state is broken."""

import json
import sys
from pathlib import Path

import pytest

from refcoord.system import fast
from tests.tools.fuzz.targets import payload as payloads

PROJECT = str(Path(__file__).parents[2])


@pytest.mark.parametrize(
    "stdin",
    ["", "{", "[]", "null", '{"a": 1} x', "[" * 100_000, '{"hook_event_name": "PreToolUse"}'],
    ids=lambda stdin: stdin[:20],
)
def test_a_malformed_payload_passes_with_one_line(solo, stdin):
    reply = solo.run("refcoord-hook", stdin=stdin).json
    assert list(reply) == ["systemMessage"]
    assert "payload" in reply["systemMessage"]


def variants(value):
    """The value with each of its parts in turn replaced by something of another kind."""
    yield from (None, 1, True, "", "text", "a\0", "\ud800", "{", [], ["x"], {}, {"x": 1})
    for key in value if isinstance(value, dict) else ():
        yield from (value | {key: variant} for variant in variants(value[key]))


def test_no_malformed_field_looks_like_a_fault_of_ours():
    for seed in payloads.seeds():
        for variant in variants(json.loads(seed)):
            payloads.check(json.dumps(variant).encode())


def hook_with_broken(checkout, function, payload):
    program = (
        "from refcoord.clients.claude import CLIENT as claude; "
        "from refcoord.system import fast; "
        f"real = {function}; faults = [None]; "
        f"{function} = lambda *args: faults.pop().missing if faults else real(*args); "
        "import refcoord.hook as h; h.main()"
    )
    return checkout.run(sys.executable, "-c", program, stdin=json.dumps(payload)).out


@pytest.mark.parametrize("function", ["fast.loads", "claude.parse", "claude.render"])
@pytest.mark.parametrize("policy", ["warn", "refuse"])
def test_a_fault_of_ours_is_not_blamed_on_the_payload(solo, function, policy):
    agent = solo.agent()
    solo.configure(f'[guard]\non_error = "{policy}"\n[sync]\nbackground = false\n')
    for event in ("PreToolUse-Write", "PostToolUse-Write"):
        payload = agent.payload(event, tool_input={"file_path": "src/app.py"})
        reply = hook_with_broken(solo, function, payload)
        assert "AttributeError" in reply
        assert "payload" not in reply
        assert ('"deny"' in reply) == (policy == "refuse" and event.startswith("Pre"))


def test_odd_text_in_a_payload_does_not_blind_the_guard(solo):
    solo.refcoord("claim", "src", "--session", "other")
    tool_input = {"file_path": "src/app.py", "content": "\ud83d \0"}
    payload = solo.agent().payload("PreToolUse-Write", tool_input=tool_input)
    assert '"deny"' in solo.run("refcoord-hook", stdin=f"\ufeff{json.dumps(payload)}\r\n").out


def test_a_broken_config_warns_and_claims_still_hold(solo):
    solo.refcoord("claim", "src", "--session", "other")
    agent = solo.agent()
    solo.write(".refcoord/config.toml", "[paths\n")
    answer = agent.write("src/app.py")
    assert answer.denied
    assert "config.toml" in answer.warning


@pytest.mark.parametrize("policy", ["warn", "refuse"])
def test_a_write_that_cannot_be_checked_is_never_passed_silently(solo, policy):
    agent = solo.agent()
    solo.configure(f'[guard]\non_error = "{policy}"\n[sync]\nbackground = false\n')
    solo.sql("PRAGMA user_version = 999")
    answer = agent.write("src/app.py")
    assert "could not check" in (answer.warning if policy == "warn" else answer.denied)


@pytest.mark.skipif(not fast.USES_PRIVATE_MODULES, reason="the public modules are heavy")
def test_a_write_loads_no_heavy_module(solo):
    solo.refcoord("claim", "src", "--session", "other")
    agent = solo.agent()
    heavy = {"typer", "dulwich", "cryptography", "re", "json", "typing", "subprocess", "enum"}
    for event, path in [("Pre", "src/app.py"), ("Pre", "README.md"), ("Post", "README.md")]:
        payload = agent.payload(f"{event}ToolUse-Write", tool_input={"file_path": path})
        program = f"import sys; sys.path.append({PROJECT!r}); import refcoord.hook as h; h.main()"
        log = solo.run(sys.executable, "-ISXimporttime", "-c", program, stdin=json.dumps(payload))
        loaded = {line.rpartition("|")[2].strip() for line in log.err.splitlines()}
        assert "refcoord.guards.write" in loaded
        assert not loaded & heavy


def test_fast_json_agrees_with_json():
    value = {"a": [1, 2.5, None, True], "é\n\ud83d": {"": '\\"'}}
    assert json.loads(fast.dumps(value)) == value == fast.loads(json.dumps(value))
