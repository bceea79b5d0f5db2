"""One call from a coding client: a payload in, an answer out."""

from __future__ import annotations

import os
import sys

from refcoord.agent.events import Answer, Event
from refcoord.agent.handlers import handle
from refcoord.clients import base
from refcoord.clients.declaration import Client
from refcoord.clients.registry import sender_of
from refcoord.core.errors import DONE
from refcoord.system import fast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WAKE = 2  # the exit code that makes a client start a turn


def answer_client(stdin: bytes) -> str:
    """Answer a hook's payload. Never raises: a fault of ours must not look like the agent's."""
    try:
        payload = base.object_in(_text(stdin))
        client = _known_sender(payload)
        event = client.parse(payload)
        reply = client.render(payload, _answer(event) if event else Answer(notes=[], warnings=[]))
    except base.PayloadError as error:
        warning = (
            f"could not read the hook's payload ({error}), and let it pass. Run: refcoord doctor"
        )
        reply = base.warnings_of(Answer(notes=[], warnings=[warning]))
    except Exception as error:
        reply = _reply_despite(error, stdin)
    return fast.dumps(reply) + "\n" if reply else ""


def wake_client(stdin: bytes) -> int:
    """Wait beside an idle session until there is a reason to wake it, or none can come."""
    from contextlib import suppress

    from refcoord.agent.wake import await_directive

    with suppress(Exception):  # the directive then waits for the session's next hook
        payload = base.object_in(_text(stdin))
        client = _known_sender(payload)
        if not (client.can_be_woken and client.can_be_woken()):
            return DONE
        event = client.parse(payload)
        if event and await_directive(event.caller, event.folder):
            sys.stderr.write(
                "refcoord: a directive has come for this session. Its next hook brings it.\n"
            )
            return _WAKE
    return DONE


def _text(stdin: bytes) -> str:
    return stdin.decode(errors="replace").removeprefix("\ufeff")


def _known_sender(payload: Any) -> Client:
    if client := sender_of(payload):
        return client
    raise base.PayloadError("it is from no client that refcoord knows")


def _answer(event: Event) -> Answer:
    try:
        return handle(event)
    except Exception as error:
        from refcoord.agent.on_error import answer_despite

        return answer_despite(error, event)


def _reply_despite(error: Exception, stdin: bytes) -> base.HookReply:
    """Answer as `guard.on_error` asks, after a fault of ours in reading or answering a payload."""
    import json  # our own decoder may be what failed
    from contextlib import suppress

    from refcoord.clone.faults import could_not_check

    with suppress(Exception):
        payload = json.loads(_text(stdin))
        folder = str(payload.get("cwd") or os.curdir)
        client = _known_sender(payload)
        verdict = could_not_check(error, folder, may_refuse=client.is_before_a_tool(payload))
        answer = Answer(refusal=verdict.refusal, notes=[], warnings=verdict.notes)
        return client.render(payload, answer)
    # A warning is all that every client understands.
    verdict = could_not_check(error, os.curdir, may_refuse=False)
    return base.warnings_of(Answer(notes=[], warnings=verdict.notes))
