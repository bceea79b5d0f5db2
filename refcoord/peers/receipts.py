"""Receipts, and the answers that travel in them (spec D5)."""

from __future__ import annotations

from refcoord.core import limits
from refcoord.core.messages import owner
from refcoord.core.model import HERE, Actor, Directive, Receipt, Session
from refcoord.core.text import file_list, plain, quoted
from refcoord.peers.conflicts import features_of
from refcoord.peers.directives import STATUS
from refcoord.view.state import Topic
from refcoord.view.view import View


def receipt_for(view: View, actor: Actor, directive: Directive, now: float) -> Receipt:
    """The session's receipt for a directive, or a new one.

    A request for status is answered as soon as its receipt exists.
    """
    for receipt in view.directives.own_receipts(actor.session):
        if receipt.message == directive.id:
            return receipt
    session = view.sessions.named(actor.session)
    return Receipt(
        session=actor.session,
        session_kind=actor.kind,
        branch=session.branch if session else "",
        message=directive.id,
        report=status_report(view, session) if session and directive.kind == STATUS else "",
        at=int(now),
    )


def answer_and_relay(view: View, now: float) -> None:
    """Report for the sessions that were asked, and pass answers on to those that asked."""
    if view.directives.any():
        with view.db:
            _answer(view, now)
            _relay(view, now)


def current_features(view: View, name: str) -> list[str]:
    session = view.sessions.named(name)
    return features_of(session, view.claims.of_session(name)) if session else []


def _answer(view: View, now: float) -> None:
    for session in view.sessions.present(now):
        actor = Actor(session=session.session, kind=session.session_kind)
        waiting = view.directives.for_session(actor.session, now) if session.clone == HERE else []
        view.directives.put_receipts(
            [receipt_for(view, actor, d, now) for d in waiting if d.kind == STATUS]
        )


def _relay(view: View, now: float) -> None:
    sent = {directive.id: directive for directive in view.directives.own()}
    for receipt in view.directives.answers() if sent else ():
        for answer in filter(None, [receipt.report, receipt.reply]):
            which = (receipt.message, receipt.clone, receipt.session, answer)
            if receipt.message in sent and view.told.first_time(Topic.ANSWER, *which, now=now):
                text = f"{owner(receipt)} answers your message {receipt.message}: {quoted(answer)}"
                view.sessions.notify(sent[receipt.message].session, text, now)


def status_report(view: View, session: Session) -> str:
    edits = filter(view.disclosure.allows_edit, view.edits.of_session(session.session))
    paths = list(dict.fromkeys(edit.path for edit in edits))
    phase = f"{session.activity}, idle" if session.idle else session.activity
    features = " ".join(current_features(view, session.session)) or "none"
    report = f"phase: {phase}; feature: {features}; files changed: {file_list(paths) or 'none'}"
    return plain(report, limits.MESSAGE_CHARS)
