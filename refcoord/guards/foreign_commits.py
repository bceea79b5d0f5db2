"""Which session made which commit, and stopping another from carrying or rewriting it (spec L9)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.model import PERSON
from refcoord.git.run import Git
from refcoord.view.state import Topic


def credit(context: Context, revision: str) -> str:
    """Remember that the acting agent made this commit, and return its id."""
    keys = _keys(context.clone.git, ["-1", revision])[0]
    for key in keys if context.actor.kind != PERSON else ():
        context.clone.sessions.credit_commit(key, context.actor.session, context.now)
    return keys[0]


def makers(clone: Clone, git: Git, revisions: list[str]) -> dict[str, str]:
    """The session behind each selected commit, where one is known."""
    found = {}
    for commit, likeness in _keys(git, revisions):
        if name := clone.sessions.committer(commit) or clone.sessions.committer(likeness):
            found[commit] = name
    return found


def stop_once(context: Context, deed: str, made_by: dict[str, str]) -> str:
    """A refusal, the first time that an agent is about to do this to another session's commit."""
    others = [
        (commit, name)
        for commit, name in made_by.items()
        if context.actor.kind != PERSON
        and name not in context.actor.names
        and context.clone.told.first_time(
            Topic.STOPPED_AT_COMMIT, deed, context.actor.session, commit, now=context.now
        )
    ]
    if not others:
        return ""
    from refcoord.lines import messages

    return messages.others_commits(deed, others)


def _keys(git: Git, revisions: list[str]) -> list[list[str]]:
    """Each commit's id, and what stays the same about it through a rebase."""
    described = ("--no-commit-header", "--format=%H %at %ae %f")
    listing = git.raw("rev-list", *described, *revisions, "--", ok=(0, 128)).decode(
        errors="replace"
    )
    return [line.split(" ", 1) for line in listing.split("\n") if line]
