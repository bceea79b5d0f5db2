"""Directives at the receiving end (spec D3, D4).

Hooks come here for as long as any directive is kept, so the rest is loaded only if one is due.
"""

from __future__ import annotations

from refcoord.rules.model import Actor, Message
from refcoord.storage.tables.view import View

_PER_HOOK = 3


def stop_on(view: View, actor: Actor, path: str, now: float) -> str:
    """The refusal, if a binding stop covers this write."""
    for message in view.messages.for_session(actor.session, now):
        from refcoord.ops.peers.reporting import current_features
        from refcoord.rules.peers import directives

        features = current_features(view, actor.session) if message.feature else []
        if directives.stops_write(message, path, features):
            return directives.write_stopped(path, message, now)
    return ""


def undelivered(view: View, session: str, now: float) -> list[Message]:
    """New directives, and stops that have been lifted since the session heard of them."""
    standing = view.messages.for_session(session, now)
    heard = "clone = '' AND session = ? AND delivered"
    delivered = {r.message for r in view.messages.receipts(heard, session)} if standing else ()
    return [message for message in standing if (message.id in delivered) == bool(message.lifted)]


def deliver(view: View, actor: Actor, now: float) -> list[str]:
    """Only a hook or a command of the session itself calls this: a sync marks nothing as read."""
    if not undelivered(view, actor.session, now):
        return []
    from refcoord.ops.peers.reporting import receipt_for
    from refcoord.rules.peers.directives import STOP, delivery

    with view.db:
        waiting = undelivered(view, actor.session, now)
        due = sorted(waiting, key=lambda message: message.kind != STOP)[:_PER_HOOK]
        for message in due:
            receipt = receipt_for(view, actor, message, now)
            receipt.delivered, receipt.lifted = receipt.delivered or int(now), bool(message.lifted)
            view.messages.put_receipts([receipt])
    return [delivery(message, now) for message in due]
