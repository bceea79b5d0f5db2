"""Directives at the receiving end (spec D3-D5)."""

from __future__ import annotations

from refcoord.rules import directives, limits
from refcoord.rules.directives import STATUS
from refcoord.rules.messages import owner
from refcoord.rules.model import HERE, Actor, Message, Receipt, Session
from refcoord.rules.text import plain, quoted
from refcoord.storage.view import View

_PER_HOOK = 3


def stop_on(view: View, actor: Actor, path: str, now: float) -> str:
    """The refusal, if a binding stop covers this write."""
    session = view.sessions.named(actor.session)
    for message in view.messages.for_session(actor.session, now):
        if directives.stops_write(message, path, session.features if session else ""):
            return directives.write_stopped(path, message, now)
    return ""


def undelivered(view: View, session: str, now: float) -> list[Message]:
    """New directives, and stops that have been lifted since the session heard of them."""
    delivered = {
        r.message
        for r in view.messages.receipts("clone = '' AND session = ? AND delivered", session)
    }
    return [
        m for m in view.messages.for_session(session, now) if (m.id in delivered) == bool(m.lifted)
    ]


def deliver(view: View, actor: Actor, now: float) -> list[str]:
    """Only a hook or a command of the session itself calls this: a sync marks nothing as read."""
    if not undelivered(view, actor.session, now):
        return []
    with view.db:
        due = undelivered(view, actor.session, now)[:_PER_HOOK]
        for message in due:
            receipt = receipt_for(view, actor, message, now)
            receipt.delivered, receipt.lifted = receipt.delivered or int(now), bool(message.lifted)
            view.messages.put_receipts([receipt])
    return [directives.delivery(message, now) for message in due]


def receipt_for(view: View, actor: Actor, message: Message, now: float) -> Receipt:
    """A request for status is answered as soon as its receipt exists."""
    mine = "clone = '' AND session = ? AND message = ?"
    for receipt in view.messages.receipts(mine, actor.session, message.id):
        return receipt
    session = view.sessions.named(actor.session)
    report = _report(view, session) if session and message.kind == STATUS else ""
    return Receipt(
        session=actor.session,
        session_kind=actor.kind,
        message=message.id,
        report=report,
        at=int(now),
    )


def answer_and_relay(view: View, now: float) -> None:
    """Report for the sessions that were asked, and pass answers on to those that asked."""
    if not view.db.value("SELECT 1 FROM messages LIMIT 1"):
        return
    with view.db:
        for session in view.sessions.present(now):
            actor = Actor(session=session.session, kind=session.session_kind)
            asked = undelivered(view, actor.session, now) if session.clone == HERE else []
            view.messages.put_receipts(
                [receipt_for(view, actor, m, now) for m in asked if m.kind == STATUS]
            )
        sent = {message.id: message for message in view.messages.own()}
        for receipt in view.messages.receipts("report || reply != ''") if sent else ():
            answer = receipt.reply or receipt.report
            topic = f"answer {receipt.message} {receipt.clone} {receipt.session} {answer}"
            if receipt.message in sent and view.sessions.first_time(topic, now):
                text = f"{owner(receipt)} answers your message {receipt.message}: {quoted(answer)}"
                view.sessions.notify(sent[receipt.message].session, text, now)


def _report(view: View, session: Session) -> str:
    from refcoord.rules.tree_messages import file_list

    paths = list(dict.fromkeys(e.path for e in view.edits.own() if e.session == session.session))
    phase = session.activity + ", idle" * bool(session.idle)
    feature, files = session.features or "none", file_list(paths) or "none"
    report = f"phase: {phase}; feature: {feature}; files changed: {files}"
    return plain(report, limits.MESSAGE_CHARS)
