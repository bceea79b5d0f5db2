"""Directives at the sending end: addressing, capping, lifting and replying (spec D1, D6)."""

import os

from refcoord.core import limits
from refcoord.core.errors import RefcoordError, RefusedError, UsageError
from refcoord.core.model import (
    EVERY_CLONE,
    HERE,
    PERSON,
    TERMINAL,
    Actor,
    Directive,
    Owned,
    Receipt,
    Struct,
    Target,
)
from refcoord.core.paths import FEATURE, normalize
from refcoord.core.text import plain, quoted, span
from refcoord.peers.activities import feature_word
from refcoord.peers.conflicts import session_key
from refcoord.peers.directives import INFO, KINDS, PRIORITY, REDIRECT, STOP
from refcoord.peers.receipts import receipt_for
from refcoord.view.view import View

EVERYONE = "all"


class Address(Struct):
    to_clone: str = EVERY_CLONE
    to_session: str = ""
    to_email: str = ""


def spelling_of(session: Owned) -> str:
    """How to name a session even if another clone has one of the same name."""
    return f"{session.session}@{session.clone[-6:] or 'here'}"


def address(view: View, spelling: str) -> Address:
    """Find whom a spelling means: `all`, a session, or a person by name or email."""
    wanted = normalize(spelling.strip())
    if wanted == EVERYONE:
        return Address()
    # Whoever only holds a claim is on the dashboard too.
    known = {session_key(s): s for s in (*view.claims.one_of_each_session(), *view.sessions.all())}
    sessions = [s for s in known.values() if wanted in (s.session, spelling_of(s))]
    people = view.directives.known_people()
    emails = {
        e
        for name, e in people
        if wanted in (e, e.partition("@")[0], normalize(name), *normalize(name).split()[:1])
    }
    found = [Address(to_clone=s.clone, to_session=s.session) for s in sessions] + [
        Address(to_email=e) for e in emails
    ]
    if len(found) == 1:
        return found[0]
    if found:
        choices = ", ".join(map(plain, [*map(spelling_of, sessions), *sorted(emails)]))
        raise UsageError(f"{quoted(spelling)} could mean several. Choose from: {choices}")
    raise RefcoordError(
        f"no session or person is called {quoted(plain(spelling, 60))}. To see them: refcoord peers"
    )


def send(
    view: View,
    actor: Actor,
    to: Address,
    kind: str,
    text: str,
    targets: list[Target],
    lifetime: int | None,
    now: float,
) -> Directive:
    features = [target.text for target in targets if target.kind == FEATURE]
    if kind not in KINDS:
        raise UsageError(f"{quoted(kind)} is no kind of directive. Choose from: {', '.join(KINDS)}")
    if kind in (REDIRECT, PRIORITY, INFO) and not text.strip():
        raise UsageError(f"{kind} needs a text. Put it after the kind, in quotes.")
    if len(features) > 1:
        raise UsageError("a directive names one feature at most. Send one for each.")
    if (lifetime or 0) > limits.MESSAGE_KEPT:
        raise UsageError(f"a directive lasts {span(limits.MESSAGE_KEPT)} at most. Shorten --ttl.")
    if (to.to_clone, to.to_session) == (HERE, actor.session):
        raise UsageError("that is this session. To see the others: refcoord peers")
    # Directives arrive in the order of their times, so no two of a clone share a second.
    at = max([int(now), *(d.at + 1 for d in view.directives.own() if d.at < now + limits.MINUTE)])
    expires = at + (lifetime or (limits.STOP_LASTS if kind == STOP else limits.MESSAGE_KEPT))
    directive = Directive(
        session=actor.session,
        session_kind=actor.kind,
        id=os.urandom(6).hex(),
        kind=kind,
        text=_checked(text),
        targets=[target for target in targets if target.kind != FEATURE],
        feature=feature_word("".join(features)),
        at=at,
        expires=expires,
        deadline=expires,
        to_clone=to.to_clone,
        to_session=to.to_session,
        to_email=to.to_email,
    )
    with view.db:
        _require_allowance(view, actor, now)
        view.directives.put([directive])
    return directive


def lift(view: View, actor: Actor, name: str, now: float) -> Directive:
    """Lift a stop: everywhere if this clone sent it, and otherwise for this clone."""
    directive = _named(view, name)
    is_sender = directive.clone == HERE and directive.session == actor.session
    if directive.kind != STOP:
        raise RefcoordError(f"{directive.id} is not a stop. To see the stops: refcoord messages")
    if not (is_sender or actor.kind == PERSON):
        raise RefusedError("only its sender or a person lifts a stop. Ask the person.")
    if directive.clone == HERE:
        directive.lifted = True
        view.directives.put([directive])
    else:
        receipt = receipt_for(view, Actor(session=TERMINAL, kind=PERSON), directive, now)
        receipt.lifted = True
        view.directives.put_receipts([receipt])
    return directive


def reply(view: View, actor: Actor, name: str, text: str, now: float) -> Directive:
    """Answer a directive.

    An answer is part of the receipt, so it cannot be answered in turn.
    """
    directive = _named(view, name)
    receipt = receipt_for(view, actor, directive, now)
    if (directive.clone, directive.session) == (HERE, actor.session):
        raise UsageError(f"this session sent {directive.id}. To add to it: refcoord send --help")
    if not text.strip():
        raise UsageError("the reply is empty. Put it after the id, in quotes.")
    if receipt.reply and actor.kind != PERSON:
        raise RefusedError(
            "this session has answered that already. To say more: refcoord send --help"
        )
    receipt.reply = _checked(text)
    receipt.delivered = receipt.delivered or int(now)
    view.directives.put_receipts([receipt])
    return directive


def _named(view: View, name: str) -> Directive:
    for directive, _ in correspondence(view):
        if directive.id == name.strip().lower():
            return directive
    raise RefcoordError(
        f"no message to or from this clone has the id {quoted(plain(name, 40))}. "
        "To see them: refcoord messages"
    )


def _checked(text: str) -> str:
    if len(text) > limits.MESSAGE_CHARS:
        raise UsageError(f"the text is over {limits.MESSAGE_CHARS} characters. Shorten it.")
    return plain(text).strip()


def _require_allowance(view: View, actor: Actor, now: float) -> None:
    recent = [
        d.at
        for d in view.directives.own()
        if d.session == actor.session and now - d.at < limits.HOUR
    ]
    if actor.kind != PERSON and len(recent) >= limits.MESSAGES_PER_HOUR:
        raise RefusedError(
            f"this session has sent {len(recent)} directives within an hour, which is the limit. "
            f"Ask the person, or wait {span(min(recent) + limits.HOUR - now)}."
        )


def correspondence(view: View) -> list[tuple[Directive, list[Receipt]]]:
    """What this clone has sent or may receive, newest first, each with its receipts."""
    receipts: dict[str, list[Receipt]] = {}
    for receipt in view.directives.receipts():
        receipts.setdefault(receipt.message, []).append(receipt)
    email = view.directives.own_email()
    return [
        (directive, receipts.get(directive.id, []))
        for directive in reversed(view.directives.all())
        if HERE in (directive.clone, directive.to_clone)
        or (directive.to_clone == EVERY_CLONE and directive.to_email in ("", email))
    ]
