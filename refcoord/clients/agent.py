"""One call from a coding client: a payload in, an answer out."""

from __future__ import annotations

import time

from refcoord.clients import claude
from refcoord.ops.events import BEFORE_COMMAND, BEFORE_WRITE, STOP, Answer, Event, handle
from refcoord.storage import fastjson


def answer_client(stdin: bytes) -> str:
    """Never raises: a fault of ours must not look like the agent's."""
    payload = None
    try:
        payload = fastjson.loads(stdin.decode(errors="replace").removeprefix("\ufeff"))
        event = claude.parse(payload)
    except ValueError as error:
        warning = (
            f"could not read the hook's payload ({error}), and let it pass. Run: refcoord doctor"
        )
        answer = Answer(notes=[], warnings=[warning])
    else:
        answer = _answer(event) if event else Answer(notes=[], warnings=[])
    reply = claude.render(payload, answer)
    return fastjson.dumps(reply) + "\n" if reply else ""


def _answer(event: Event) -> Answer:
    try:
        return handle(event, time.time())
    except Exception as error:
        from refcoord.ops.faults import could_not_check, fallback_reminder

        place = event.files[0] if event.files else event.folder
        verdict = could_not_check(
            error, place, may_refuse=event.kind in (BEFORE_WRITE, BEFORE_COMMAND)
        )
        notes = fallback_reminder(error, place) if event.kind == STOP else []
        return Answer(refusal=verdict.refusal, notes=notes, warnings=verdict.notes)
