"""Who works in this tree, and how the person tells their terminals apart. From the view alone."""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.core.model import PERSON, Session, Struct
from refcoord.core.text import plain
from refcoord.peers.summary import is_injected

_PROMPT_CHARS = 60


class Neighbour(Struct):
    """Another session of this tree."""

    session: Session
    # The files in which it has uncommitted changes, newest first.
    paths: list[str]


def neighbours(context: Context) -> list[Neighbour]:
    """The other sessions that are at work in this tree, or have left changes in it."""
    clone = context.clone
    tree = clone.tree.name
    paths: dict[str, list[str]] = {}
    for edit in clone.edits.open_here(tree):
        paths.setdefault(edit.session, []).append(edit.path)

    def is_here(session: Session) -> bool:
        return session.session in paths or (
            session.is_live(context.now) and clone.state.home_tree(session.session) == tree
        )

    return [
        Neighbour(session=session, paths=list(dict.fromkeys(paths.get(session.session, []))))
        for session in clone.sessions.own()
        if session.session not in context.actor.names
        and session.session_kind != PERSON
        and is_here(session)
    ]


def is_shared(context: Context) -> bool:
    return any(other.session.is_live(context.now) for other in neighbours(context))


def note_terminal(context: Context, prompt: str) -> None:
    """Remember the tree that the session stands in, and the start of its first prompt."""
    state = context.clone.state
    session = context.actor.session
    if state.home_tree(session) != context.clone.tree.name:
        state.set_home_tree(session, context.clone.tree.name)
    if prompt.strip() and not is_injected(prompt) and not state.first_prompt(session):
        state.set_first_prompt(session, plain(" ".join(prompt.split()), _PROMPT_CHARS))
