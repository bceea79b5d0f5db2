"""Keeping one session from committing or discarding another's lines (spec L8)."""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.core.model import PERSON, Verdict
from refcoord.core.policy import is_free
from refcoord.git.blobs import index_entries, is_large, read_entries
from refcoord.git.run import Git
from refcoord.lines import messages
from refcoord.lines.obstacles import Obstacle, obstacles, of_sessions, subagent_obstacles
from refcoord.lines.owners import UNOWNED, Owners, joint
from refcoord.lines.ownership import examine
from refcoord.lines.reader import File
from refcoord.lines.rebase import owners_of_staged
from refcoord.lines.weave import owners_in
from refcoord.system.files import file_version
from refcoord.view.state import Topic


def in_the_way(context: Context, owners: dict[str, Owners]) -> list[Obstacle]:
    guarded = {
        path: found for path, found in owners.items() if not is_free(path, context.clone.settings)
    }
    sessions = {session.session: session for session in context.clone.sessions.own()}
    return obstacles(guarded, context.actor.names, sessions, context.now)


def changes_in_the_way(context: Context, paths: list[str]) -> list[Obstacle]:
    """The changes to these working files by other sessions, and by other running subagents."""
    clone = context.clone
    actor = context.actor
    files = examine(clone, context.now, paths)
    parties = {p: file.parties for p, file in files.items() if not is_free(p, clone.settings)}
    running = {edit.subagent for edit in clone.edits.of_session(actor.session)}
    return [
        *in_the_way(context, {path: file.owners for path, file in files.items()}),
        *subagent_obstacles(parties, actor, running, clone.sessions.named(actor.session)),
    ]


def obstacles_that_stop(
    context: Context, deed: str, found: list[Obstacle], blobs: dict[str, str] | None = None
) -> list[Obstacle]:
    """The obstacles that stop this deed: all if one is firm, else those not met before.

    A change is a new one when its working file has changed, or its blob if one is given.
    """
    if any(obstacle.is_firm for obstacle in found):
        return found

    def key_of(obstacle: Obstacle) -> str:
        version = (blobs or {}).get(obstacle.path) or file_version(
            context.clone.tree.absolute(obstacle.path)
        )
        return f"{deed} {context.actor.authors[-1]} {obstacle.owner} {version} {obstacle.path!a}"

    with context.clone.db:
        return [
            o
            for o in found
            if context.clone.told.first_time(Topic.STOPPED_AT_LINES, key_of(o), now=context.now)
        ]


def staged_owners(git: Git, files: dict[str, File], paths: list[str]) -> dict[str, Owners]:
    """Whose changes the index that `git` sees holds, for these staged files."""
    known = [path for path in paths if path in files and files[path].ownership]
    entries = index_entries(git, known)
    texts = read_entries(git, entries)
    owners: dict[str, Owners] = {}
    for path in paths:
        file = files.get(path)
        text = texts.get(path, [])
        if file is None or file.ownership is None:
            owners[path] = (UNOWNED,)
            continue
        lines = (
            owners_in(file.ownership.weave)
            if is_large(text)
            else owners_of_staged(file.ownership.weave, text)
        )
        has_mode = file.committed and path in entries and entries[path].mode != file.committed.mode
        owners[path] = joint(lines, file.ownership.mode_owners if has_mode else ())
    return owners


def guard_commit(context: Context, git: Git, paths: list[str]) -> Verdict:
    running = context.clone.commands.running(context.actor.session, context.clone.tree.name)
    if any(command.known_effects().added for command in running):
        from refcoord.lines.answers import answer_by_adding

        answer_by_adding(context, running)
    owners = staged_owners(git, examine(context.clone, context.now, paths), paths)
    found = in_the_way(context, owners)
    if context.actor.kind == PERSON:
        facts = messages.whose([obstacle for obstacle in found if obstacle.is_firm], context.now)
        return Verdict(
            notes=["\n".join(["this commit holds agents' work:", *facts])] if facts else []
        )
    session = context.clone.sessions.named(context.actor.session)
    # No hook sees what a merge brings, nor anything that a session without a client does.
    if context.clone.tree.is_integrating() or not (session and session.client):
        found = of_sessions(found)
    # The user's own hooks may rewrite the working files at every attempt.
    blobs = {p: entry.blob for p, entry in index_entries(git, [o.path for o in found]).items()}
    if found := obstacles_that_stop(context, "commit", found, blobs):
        return Verdict(
            refusal=messages.commit_of_foreign_lines(found, context.hints, context.now),
            notes=[],
        )
    return Verdict(notes=[])
