"""Which session made which commit, and stopping another from carrying or rewriting it (spec L9)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.model import PERSON
from refcoord.git.run import Git
from refcoord.view.state import Topic

# Starts the key of a commit's second credit, which its subagent has until it finishes.
_BY_SUBAGENT = "subagent "


def credit(context: Context, revision: str) -> str:
    """Remember that the acting agent made this commit, and return its id."""
    keys = _keys(context.clone.git, ["-1", revision])[0]
    if context.actor.kind != PERSON:
        name = context.actor.session
        for key in keys:
            context.clone.sessions.credit_commit(key, name, context.now)
        tree = context.clone.tree.name
        if subagent := context.clone.commands.subagent_running("commit", name, tree, context.now):
            key = _BY_SUBAGENT + keys[0]
            context.clone.sessions.credit_commit(key, f"{name}/{subagent}", context.now)
    return keys[0]


def makers(clone: Clone, git: Git, revisions: list[str]) -> dict[str, str]:
    """The session behind each selected commit, where one is known."""
    found = {}
    for commit, likeness in _keys(git, revisions):
        if name := clone.sessions.committer(commit) or clone.sessions.committer(likeness):
            found[commit] = name
    return found


def stop_once(context: Context, deed: str, made_by: dict[str, str]) -> str:
    """A refusal, the first time that an agent is about to do this to another party's commit."""
    actor = context.actor
    if actor.kind == PERSON:
        return ""
    others = [
        (commit, maker)
        for commit, name in made_by.items()
        if (maker := _other_party(context, deed, commit, name))
        and context.clone.told.first_time(
            Topic.STOPPED_AT_COMMIT, deed, actor.authors[-1], commit, now=context.now
        )
    ]
    if not others:
        return ""
    from refcoord.lines import messages

    return messages.others_commits(deed, others)


def _other_party(context: Context, deed: str, commit: str, session: str) -> str:
    """The other session or running subagent that made a commit, or "" if the actor is free."""
    if session not in context.actor.names:
        return session
    if deed == "push":  # its hook cannot tell subagents apart
        return ""
    subagent = context.clone.sessions.committer(_BY_SUBAGENT + commit) or ""
    return "" if subagent in context.actor.authors else subagent


def _keys(git: Git, revisions: list[str]) -> list[list[str]]:
    """Each commit's id, and what stays the same about it through a rebase."""
    described = ("--no-commit-header", "--format=%H %at %ae %f")
    listing = git.raw("rev-list", *described, *revisions, "--", ok=(0, 128)).decode(
        errors="replace"
    )
    return [line.split(" ", 1) for line in listing.split("\n") if line]
