"""A coding client's hook payload, up to the event that it stands for. Nothing is acted upon."""

import json
import os
from pathlib import Path
from unittest.mock import patch

from refcoord.agent.events import Answer
from refcoord.clients import claude, dispatch, guest, registry  # noqa: F401 (to instrument)
from refcoord.system import fast

registry.all_clients()  # loaded now, to instrument them

PAYLOADS = Path(__file__).parents[3] / "fixtures/payloads"
WORDS = [r"\u0000", r"\ud800", "null", "[]", "{}", "true", "1e999", '"sessionId":"s",']
WORDS += ['"conversation_id":"c",', '"timestamp":1,', '"old_string":1,', '"originalFile":[],']


def seeds():
    for file in sorted(PAYLOADS.glob("*/*.json")):
        yield json.dumps(json.loads(file.read_bytes()), separators=(",", ":")).encode()


def check(data):
    text = data.decode(errors="replace")
    assert _decoded(fast.loads, text) == _decoded(json.loads, text.strip())
    if event := event_of(data):
        _check_event(event)


def event_of(data):
    """Also checks that a refusal of it reaches the client as a JSON object."""
    events = []

    def refuse(event):
        events.append(event)
        return Answer(refusal="no", notes=["note"], warnings=[])

    with (
        patch.object(dispatch, "_answer", refuse),
        patch.object(dispatch, "_reply_despite", _raise),
        patch.object(claude, "is_responder", lambda *_: True),
    ):
        reply = dispatch.answer_client(data)
    assert not reply or (reply.isascii() and isinstance(json.loads(reply), dict))
    return events[0] if events else None


def _raise(error, stdin):
    """No payload may look like a fault of ours."""
    raise error


def _check_event(event):
    """What the operations rely on."""
    words = [event.caller.conversation, event.caller.subagent, event.prompt, event.script]
    assert all(isinstance(word, str) for word in words)
    assert all(os.path.isabs(path) and "\0" not in path for path in (event.folder, *event.files))
    for intent in filter(None, (event.intents or {}).values()):
        assert all(isinstance(text, str | None) for text in (intent.content, intent.original))
        assert all(isinstance(r.old, str) and isinstance(r.new, str) for r in intent.replacements)


def _decoded(loads, text):
    try:
        return repr(loads(text))
    except (ValueError, RecursionError):
        return None
