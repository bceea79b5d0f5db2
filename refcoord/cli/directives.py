"""The commands for directives: `send`, `messages`, `reply` and `lift`."""

import time
from typing import Annotated, Any

import typer

from refcoord.claims.arguments import resolve_targets
from refcoord.cli import output
from refcoord.cli.call import Call, Result
from refcoord.cli.claims import Cached, Features, freshen, shared
from refcoord.cli.peers import PathOptions
from refcoord.core.model import HERE, Directive, Owned, Receipt
from refcoord.core.paths import FEATURE
from refcoord.core.text import parse_duration, plain, quoted, span
from refcoord.peers.directives import INFO, STATUS, STOP, only_a_request, scope

Id = Annotated[str, typer.Argument(metavar="ID", help="As `messages` shows it.")]


def send(
    call: Call,
    to: Annotated[str, typer.Argument(metavar="TO", help="A session, a person, or all.")],
    kind: Annotated[
        str, typer.Argument(metavar="KIND", help="stop, redirect, priority, status or info.")
    ],
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="What to tell it.", show_default=False)
    ] = "",
    paths: PathOptions = None,
    features: Features = None,
    ttl: Annotated[str | None, typer.Option(metavar="DURATION", help="How long it lasts.")] = None,
) -> Result:
    """Send a directive, which reaches the agent at its next hook."""
    from refcoord.peers import send as sending
    from refcoord.peers.announce import require_publishable

    clone = call.clone
    targets = resolve_targets(call.tree, paths or [], features or [])
    lifetime = None if ttl is None else parse_duration(ttl)
    clone.require_init()
    require_publishable(clone, [target.text for target in targets if target.kind != FEATURE])
    now = freshen(call, cached=False)
    directive = sending.send(
        clone,
        call.touch_session(),
        sending.address(clone, to),
        kind.lower(),
        text,
        targets,
        lifetime,
        now,
    )
    unbound = clone.directives.unbound_by(directive)
    if unbound and directive.kind not in (STATUS, INFO):
        call.notes.append(only_a_request(unbound))
    done = f"Queued {directive.kind} {directive.id} for {plain(to)}"
    return shared(call, done, {"id": directive.id, "binds": not unbound})


def messages(call: Call, cached: Cached = False) -> Result:
    """Show this clone's directives, sent and received: queued, delivered and answered."""
    from refcoord.peers.send import correspondence

    now = freshen(call, cached)
    rows = []
    data = []
    for directive, receipts in correspondence(call.clone):
        data.append(_directive_data(directive, receipts, now))
        for receipt in receipts or (None,):
            answer = receipt and " ".join(filter(None, [receipt.report, receipt.reply]))
            rows.append(
                {
                    "id": directive.id,
                    "kind": directive.kind if directive.binds else f"{directive.kind} (request)",
                    "from": _party(directive),
                    "to": _party(receipt) if receipt else _addressee(directive),
                    "state": _state(directive, receipt, now),
                    "age": span(now - directive.at),
                    "about": scope(directive) if _has_scope(directive) else "",
                    "text": directive.text and quoted(directive.text),
                    "answer": quoted(answer) if answer else "",
                }
            )
    return Result(output.table(rows) if rows else "There are no messages.", {"messages": data})


def reply(
    call: Call, name: Id, text: Annotated[str, typer.Argument(metavar="TEXT", help="The answer.")]
) -> Result:
    """Answer a directive."""
    from refcoord.peers import send as sending

    directive = sending.reply(call.clone, call.touch_session(), name, text, time.time())
    return shared(call, f"Answered {directive.id}", {"id": directive.id})


def lift(call: Call, name: Id) -> Result:
    """Lift a stop."""
    from refcoord.peers import send as sending

    directive = sending.lift(call.clone, call.actor, name, time.time())
    return shared(call, f"Lifted {directive.id}", {"id": directive.id})


def _party(thing: Owned) -> str:
    return f"{plain(thing.person, 40) or 'you'} ({thing.session})"


def _has_scope(directive: Directive) -> bool:
    return bool(directive.targets or directive.feature or directive.kind == STOP)


def _addressee(directive: Directive) -> str:
    return directive.to_session or directive.to_email or "all"


def _state(directive: Directive, receipt: Receipt | None, now: float) -> str:
    if directive.lifted or (receipt and receipt.lifted):
        return "lifted"
    if receipt and (receipt.report or receipt.reply):
        return "answered"
    is_delivered = receipt is not None and receipt.delivered
    if now >= directive.deadline and (directive.kind == STOP or not is_delivered):
        return "expired"
    return "delivered" if is_delivered else "queued"


def _directive_data(directive: Directive, receipts: list[Receipt], now: float) -> dict[str, Any]:
    return {
        "id": directive.id,
        "kind": directive.kind,
        "from": output.owner_data(directive),
        "to": _addressee(directive),
        "binds": None if directive.clone == HERE else bool(directive.binds),
        "text": directive.text,
        "paths": [target.text for target in directive.targets],
        "feature": directive.feature or None,
        "state": _state(directive, next(iter(receipts), None), now),
        "since": output.timestamp(directive.at),
        "expires": output.timestamp(directive.deadline),
        "receipts": [
            {
                **output.owner_data(receipt),
                "state": _state(directive, receipt, now),
                "delivered": output.timestamp(receipt.delivered) if receipt.delivered else None,
                "report": receipt.report or None,
                "reply": receipt.reply or None,
            }
            for receipt in receipts
        ],
    }
