"""Adding a fragment to the inbox, withdrawing one, and queuing one again."""

import os
from contextlib import suppress

from refcoord.clone.context import Context
from refcoord.core import limits, messages
from refcoord.core.errors import RefcoordError, RefusedError, UsageError
from refcoord.core.fragment_states import DROPPED, QUEUED, WAITING
from refcoord.core.model import HERE, PERSON, Actor, Fragment
from refcoord.core.text import plain, quoted
from refcoord.git.status import ignored_among
from refcoord.inbox import files, reservations
from refcoord.inbox.fragments import FragmentError, apply_instructions, parse_fragment
from refcoord.inbox.markdown import Document
from refcoord.system.files import read_bytes
from refcoord.view.view import View


def document_of(content: bytes, path: str) -> Document:
    if b"\0" in content or len(content) > limits.INBOX_FILE_BYTES:
        raise RefcoordError(
            f"{plain(path)} is not UTF-8 text of at most {limits.INBOX_FILE_BYTES >> 20} MiB, "
            "so it cannot take fragments. Name a Markdown file."
        )
    return Document(content.decode(errors="surrogateescape"))


def add(context: Context, path: str, text: str) -> tuple[Fragment, list[str]]:
    """Check a fragment against today's text and queue it. Return it, with any notes."""
    clone = context.clone
    clone.require_init()
    content = read_bytes(clone.tree.absolute(path))
    if content is None or ignored_among(clone.git, [path]):
        raise UsageError(
            f"{plain(path)} is not a file that git tracks. Name a Markdown file that it does."
        )
    notes = _check(clone, document_of(content, path), path, text)
    with clone.db:
        fragment = enqueue(clone, context.actor, path, text, clone.branch, context.now)
        files.save_fragment(clone.tree, fragment)
    return fragment, notes


def enqueue(view: View, actor: Actor, path: str, text: str, branch: str, now: float) -> Fragment:
    own = view.fragments.own()
    if (
        len(own) >= limits.FRAGMENTS_PER_CLONE
        or sum(len(f.text.encode()) for f in own) > limits.QUEUE_BYTES
    ):
        raise RefcoordError("this clone's inbox is full. Fold what is queued: refcoord inbox merge")
    fragment = Fragment(
        session=actor.session,
        session_kind=actor.kind,
        branch=plain(branch, limits.NAME_CHARS),
        id=os.urandom(6).hex(),
        path=path,
        text=text,
        # One clone's fragments keep their order even if its clock steps back.
        position=max([int(now * 1000), *(f.position + 1 for f in own)]),
        at=int(now),
    )
    view.fragments.put([fragment])
    return fragment


def named(view: View, ids: list[str]) -> list[Fragment]:
    fragments = {fragment.id: fragment for fragment in view.fragments.unfinished()}
    for name in ids:
        if name.lower() not in fragments:
            raise RefcoordError(
                f"no pending fragment has the id {quoted(plain(name, 40))}. To see them: "
                "refcoord inbox list"
            )
    return [fragments[name.lower()] for name in dict.fromkeys(ids)]


def drop(context: Context, fragments: list[Fragment], forced_because: str | None) -> None:
    """Withdraw fragments. A session may drop its own, and a person any of this clone's."""
    for fragment in fragments if forced_because is None else ():
        is_own = fragment.clone == HERE and (
            context.actor.kind == PERSON or fragment.session == context.actor.session
        )
        if not is_own or fragment.state not in WAITING:
            facts = f"is {fragment.state}" if is_own else f"is by {messages.owner(fragment)}"
            raise RefusedError(
                f"fragment {fragment.id} {facts}. Only if a person decides to drop it: "
                f"refcoord inbox drop {fragment.id} --force -m 'the reason'"
            )
    with context.clone.db:
        for fragment in fragments:
            reservations.mark(
                context.clone,
                context.actor,
                fragment,
                DROPPED,
                context.now,
                cause=forced_because or "withdrawn",
            )


def requeue(view: View, actor: Actor, fragments: list[Fragment], now: float) -> None:
    """Queue fragments again.

    It is for a fold that will never reach the default branch, or a merge that will never finish.
    """
    for fragment in fragments:
        if fragment.state in WAITING:
            raise RefcoordError(
                f"fragment {fragment.id} is queued already. To fold it: refcoord inbox merge"
            )
    with view.db:
        for fragment in fragments:
            reservations.mark(view, actor, fragment, QUEUED, now)


def _check(view: View, today: Document, path: str, text: str) -> list[str]:
    """Check that a fragment applies, and return any notes.

    It may also build on what is queued before it.
    """
    instructions = parse_fragment(text)
    then = today
    for earlier in view.fragments.unfinished(path):
        with suppress(FragmentError):
            then = (
                apply_instructions(then, parse_fragment(earlier.text))
                if earlier.state in WAITING
                else then
            )
    try:
        apply_instructions(then, instructions)
    except FragmentError as clash:
        apply_instructions(today, instructions)
        return [f"It will be skipped if the fragments queued before it land ({clash})"]
    return []
