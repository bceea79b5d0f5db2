"""Directives at the receiving end (spec D3, D4).

Hooks come here for as long as any directive is kept, so the rest is loaded only if one is due.
"""

from __future__ import annotations

from refcoord.core.model import Actor, Directive
from refcoord.view.view import View

_PER_HOOK = 3


def stop_on(view: View, actor: Actor, path: str, now: float) -> str:
    """The refusal, if a binding stop covers this write."""
    for directive in view.directives.for_session(actor.session, now):
        from refcoord.peers import directives
        from refcoord.peers.receipts import current_features

        features = current_features(view, actor.session) if directive.feature else []
        if directives.stops_write(directive, path, features):
            return directives.write_stopped(path, directive, now)
    return ""


def undelivered(view: View, session: str, now: float) -> list[Directive]:
    """New directives, and stops that have been lifted since the session heard of them."""
    standing = view.directives.for_session(session, now)
    receipts = view.directives.own_receipts(session) if standing else []
    delivered = {receipt.message for receipt in receipts if receipt.delivered}
    return [
        directive for directive in standing if (directive.id in delivered) == bool(directive.lifted)
    ]


def is_asked_to_act(view: View, session: str, now: float) -> bool:
    """Whether an undelivered directive asks for action. Information can wait."""
    if not (waiting := undelivered(view, session, now)):
        return False
    from refcoord.peers.directives import INFO

    return any(directive.kind != INFO and not directive.lifted for directive in waiting)


def deliver(view: View, actor: Actor, now: float) -> list[str]:
    """Mark the directives that are due as delivered, and return their text.

    Only a hook or a command of the session itself calls this: a sync marks nothing as read.
    """
    if not undelivered(view, actor.session, now):
        return []
    from refcoord.peers.directives import STOP, delivery
    from refcoord.peers.receipts import receipt_for

    with view.db:
        waiting = undelivered(view, actor.session, now)
        due = sorted(waiting, key=lambda directive: directive.kind != STOP)[:_PER_HOOK]
        for directive in due:
            receipt = receipt_for(view, actor, directive, now)
            receipt.delivered = receipt.delivered or int(now)
            receipt.lifted = bool(directive.lifted)
            view.directives.put_receipts([receipt])
    return [delivery(directive, now) for directive in due]
