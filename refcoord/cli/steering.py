"""The commands for directives: `send`, `messages`, `reply` and `lift`."""

import time
from typing import Annotated, Any

import typer

from refcoord.cli import present
from refcoord.cli.call import Call, Result
from refcoord.cli.claiming import shared
from refcoord.cli.looking import Cached, Features, freshen
from refcoord.cli.peers import PathOptions
from refcoord.ops.targets import resolve_targets
from refcoord.rules.model import HERE, Message, Owned, Receipt
from refcoord.rules.paths import FEATURE
from refcoord.rules.peers.directives import INFO, STATUS, STOP, only_a_request, scope
from refcoord.rules.text import parse_duration, plain, quoted, span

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
    from refcoord.ops.peers import by_hand, sending
    from refcoord.ops.replication.enrol import require_init

    clone, targets = call.clone, resolve_targets(call.tree, paths or [], features or [])
    lifetime = None if ttl is None else parse_duration(ttl)
    require_init(clone)
    by_hand.require_publishable(
        clone, [target.text for target in targets if target.kind != FEATURE]
    )
    now = freshen(call, cached=False)
    message = sending.send(
        clone, call.attend(), sending.address(clone, to), kind.lower(), text, targets, lifetime, now
    )
    unbound = clone.messages.unbound_by(message)
    if unbound and message.kind not in (STATUS, INFO):
        call.notes.append(only_a_request(unbound))
    done = f"Queued {message.kind} {message.id} for {plain(to)}"
    return shared(call, done, {"id": message.id, "binds": not unbound})


def messages(call: Call, cached: Cached = False) -> Result:
    """Show this clone's directives, sent and received: queued, delivered and answered."""
    from refcoord.ops.peers.sending import correspondence

    now, rows, data = freshen(call, cached), [], []
    for message, receipts in correspondence(call.clone):
        data.append(_message_data(message, receipts, now))
        for receipt in receipts or (None,):
            answer = receipt and " ".join(filter(None, [receipt.report, receipt.reply]))
            rows.append(
                {
                    "id": message.id,
                    "kind": message.kind + " (request)" * (not message.binds),
                    "from": _party(message),
                    "to": _party(receipt) if receipt else _addressee(message),
                    "state": _state(message, receipt, now),
                    "age": span(now - message.at),
                    "about": scope(message) if _has_scope(message) else "",
                    "text": message.text and quoted(message.text),
                    "answer": quoted(answer) if answer else "",
                }
            )
    return Result(present.table(rows) if rows else "There are no messages.", {"messages": data})


def reply(
    call: Call, name: Id, text: Annotated[str, typer.Argument(metavar="TEXT", help="The answer.")]
) -> Result:
    """Answer a directive."""
    from refcoord.ops.peers import sending

    message = sending.reply(call.clone, call.attend(), name, text, time.time())
    return shared(call, f"Answered {message.id}", {"id": message.id})


def lift(call: Call, name: Id) -> Result:
    """Lift a stop."""
    from refcoord.ops.peers import sending

    message = sending.lift(call.clone, call.actor, name, time.time())
    return shared(call, f"Lifted {message.id}", {"id": message.id})


def _party(thing: Owned) -> str:
    return f"{plain(thing.person, 40) or 'you'} ({thing.session})"


def _has_scope(message: Message) -> bool:
    return bool(message.targets or message.feature or message.kind == STOP)


def _addressee(message: Message) -> str:
    return message.to_session or message.to_email or "all"


def _state(message: Message, receipt: Receipt | None, now: float) -> str:
    if message.lifted or (receipt and receipt.lifted):
        return "lifted"
    if receipt and (receipt.report or receipt.reply):
        return "answered"
    is_delivered = receipt is not None and receipt.delivered
    if now >= message.deadline and (message.kind == STOP or not is_delivered):
        return "expired"
    return "delivered" if is_delivered else "queued"


def _message_data(message: Message, receipts: list[Receipt], now: float) -> dict[str, Any]:
    return {
        "id": message.id,
        "kind": message.kind,
        "from": present.owner_data(message),
        "to": _addressee(message),
        "binds": None if message.clone == HERE else bool(message.binds),
        "text": message.text,
        "paths": [target.text for target in message.targets],
        "feature": message.feature or None,
        "state": _state(message, next(iter(receipts), None), now),
        "since": present.timestamp(message.at),
        "expires": present.timestamp(message.deadline),
        "receipts": [
            {
                **present.owner_data(receipt),
                "state": _state(message, receipt, now),
                "delivered": present.timestamp(receipt.delivered) if receipt.delivered else None,
                "report": receipt.report or None,
                "reply": receipt.reply or None,
            }
            for receipt in receipts
        ],
    }
