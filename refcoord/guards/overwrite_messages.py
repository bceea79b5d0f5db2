"""What is said about a write over others' lines.

Owners are named as sessions: an agent reads its own user's name as that person's edit.
"""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.core.messages import listing, ways_past_lock
from refcoord.core.text import plain, shell_word, span
from refcoord.lines.obstacles import session_argument
from refcoord.lines.overwritten import ChangedLine, counts_whole
from refcoord.lines.owners import UNOWNED, session_of, subagent_of

_LINES_SHOWN, _LINE_CHARS = 8, 120
_AGAIN = "If this change is needed, make the same call again: it will pass."


def stop(context: Context, path: str, lines: list[ChangedLine]) -> str:
    ways = [way for owner in _owners(lines) for way in _ways_on(context, path, owner)]
    heading = f"this would overwrite uncommitted changes in {plain(path)}."
    return "\n".join([heading, *_evidence(context, lines), *ways, _AGAIN])


def note(context: Context, path: str, lines: list[ChangedLine]) -> str:
    heading = f"This overwrites uncommitted changes in {plain(path)}."
    return "\n".join([heading, *_evidence(context, lines)])


def locked(context: Context, path: str, owners: list[str]) -> str:
    facts = [f"{plain(path)} has uncommitted changes by {_describe(context, o)}." for o in owners]
    after_clear = [way for owner in owners for way in _way_after_clear(context, owner)]
    return "\n".join([*listing(facts), ways_past_lock(context.hints, path), *after_clear])


def notice(context: Context, path: str) -> str:
    return (
        f"Session {context.actor.session} is changing uncommitted lines of yours in {plain(path)}. "
        "Read the file again before you edit it."
    )


def is_at_work(context: Context, owner: str) -> bool:
    session = context.clone.sessions.named(session_of(owner))
    return session is not None and session.is_live(context.now)


def _owners(lines: list[ChangedLine]) -> list[str]:
    return list(dict.fromkeys(line.owner for line in lines))


def _evidence(context: Context, lines: list[ChangedLine]) -> list[str]:
    shown = []
    for owner in _owners(lines):
        theirs = [_show(line) for line in lines if line.owner == owner]
        shown += [f"By {_describe(context, owner)}:", *listing(theirs, _LINES_SHOWN)]
    return shown


def _show(line: ChangedLine) -> str:
    if counts_whole(line):
        return "  the whole file, which is binary or large"
    return f"  {line.number}: {line.mark}{plain(line.text, _LINE_CHARS)}"


def _describe(context: Context, owner: str) -> str:
    if owner == UNOWNED:
        return "no session, so probably by the person"
    if subagent_of(owner):
        return "another running subagent of this session"
    session = context.clone.sessions.named(owner)
    if session and session.is_live(context.now):
        return f"session {owner} in this tree, last at work {span(context.now - session.seen)} ago"
    return f"session {owner}, which is no longer at work"


def _ways_on(context: Context, path: str, owner: str) -> list[str]:
    hints = context.hints
    if owner == UNOWNED or subagent_of(owner):
        return [
            "Keep those lines, and edit only what has to change. To see all that is uncommitted: "
            + hints.git("diff HEAD", path)
        ]
    if not is_at_work(context, owner):
        whose = session_argument(owner, context.clone.sessions.named(owner))
        return [f"To carry on with that session's work: {hints.command(f'adopt --from {whose}')}"]
    send = hints.command(f"send {shell_word(owner)} info 'what you need changed'")
    return [f"To leave the change to that session: {send}", *_way_after_clear(context, owner)]


def _way_after_clear(context: Context, owner: str) -> list[str]:
    """Suggest `adopt` where the other session may be this conversation from before `/clear`."""
    own = context.clone.sessions.named(context.actor.session)
    other = context.clone.sessions.named(owner)
    if not (context.actor.loses_session_on_clear and own and other and own.client == other.client):
        return []
    command = context.hints.command(f"adopt --from {shell_word(owner)} --force -m 'after /clear'")
    return [f"If that session is this conversation from before /clear: {command}"]
