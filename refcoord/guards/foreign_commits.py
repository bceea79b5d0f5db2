"""Which session made which commit, and stopping another from carrying or rewriting it (spec L9)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.core.model import PERSON, Actor
from refcoord.git.run import Git
from refcoord.view.state import Topic


def credit(clone: Clone, actor: Actor, revision: str, now: float) -> str:
    """Returns the commit's id."""
    keys = _keys(clone.git, ["-1", revision])[0]
    for key in keys if actor.kind != PERSON else ():
        clone.sessions.credit_commit(key, actor.session, now)
    return keys[0]


def makers(clone: Clone, git: Git, revisions: list[str]) -> dict[str, str]:
    """The session behind each selected commit, where one is known."""
    found = {}
    for commit, likeness in _keys(git, revisions):
        if name := clone.sessions.committer(commit) or clone.sessions.committer(likeness):
            found[commit] = name
    return found


def stop_once(clone: Clone, actor: Actor, deed: str, made_by: dict[str, str], now: float) -> str:
    """A refusal, the first time that an agent is about to do this to another session's commit."""
    others = [
        (commit, name)
        for commit, name in made_by.items()
        if actor.kind != PERSON
        and name not in actor.names
        and clone.told.first_time(Topic.STOPPED_AT_COMMIT, deed, actor.session, commit, now=now)
    ]
    if not others:
        return ""
    from refcoord.lines import messages as line_messages

    return line_messages.others_commits(deed, others)


def _keys(git: Git, revisions: list[str]) -> list[list[str]]:
    """Each commit's id, and what stays the same about it through a rebase."""
    described = ("--no-commit-header", "--format=%H %at %ae %f")
    listing = git.raw("rev-list", *described, *revisions, "--", ok=(0, 128)).decode(
        errors="replace"
    )
    return [line.split(" ", 1) for line in listing.split("\n") if line]
