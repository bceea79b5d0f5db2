"""Telling each side, once, of a conflict that no write of its own was stopped for (spec M9)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.conflicts import messages
from refcoord.conflicts.forecast import SAME_FILE, Conflict, conflicts_of
from refcoord.conflicts.scene import Scene
from refcoord.core.model import HERE, Actor, Session
from refcoord.core.work import Work
from refcoord.lines.versions import content_id
from refcoord.view.state import Topic


def tell_sessions(scene: Scene) -> None:
    """Leave word for the sessions at work on each branch that has come into conflict."""
    clone = scene.clone
    live = [session for session in clone.sessions.live(scene.now) if session.clone == HERE]
    facts = (scene.fingerprint, sorted(s.session for s in live), clone.edits.fingerprint())
    fingerprint = content_id(ascii(facts).encode())
    if not live or fingerprint == clone.state.conflicts_told:
        return
    for work in scene.works:
        if work.tree is None or scene.trees[work.tree].may_have_conflicts():
            continue
        sessions = _at_work_on(scene, work, live)
        found = conflicts_of(scene, work) if sessions else []
        for session in sessions:
            actor = Actor(session=session.session, kind=session.session_kind)
            there = clone.in_worktree(work.tree) or clone
            context = Context(clone=there, actor=actor, now=scene.now, folder=there.tree.root)
            own = [c for c in found if _concerns(scene, work, session, sessions, c.path)]
            with clone.db:
                for text in untold(context, own):
                    clone.sessions.notify(session.session, text, scene.now)
    clone.state.conflicts_told = fingerprint


def news_fingerprint(clone: Clone) -> object:
    """Something that changes whenever a sync or a hook brings word of anyone's work."""
    state = clone.state
    return state.remote_branches, state.downloads, state.default_branch, clone.edits.fingerprint()


def news_for(context: Context, paths: list[str] | None = None) -> list[str]:
    """Say what the actor has yet to hear of its branch's conflicts. `paths` are being committed."""
    clone = context.clone
    scene = Scene(clone, context.now)
    work = scene.checked_out(clone.tree.name)
    if work is None or clone.tree.may_have_conflicts():
        return []
    scene.uncommitted(work).update(paths or [])
    return untold(context, conflicts_of(scene, work, paths))


def untold(context: Context, conflicts: list[Conflict]) -> list[str]:
    """Word the conflicts that are news to the actor, and count them as told."""
    worth_telling = [c for c in conflicts if not c.is_quiet and c.kind != SAME_FILE]
    news = [c for c in worth_telling if is_first_time(context, Topic.MERGE_CONFLICT, c)]
    return [messages.news(context, news)] if news else []


def is_first_time(context: Context, topic: str, conflict: Conflict, *which: str) -> bool:
    return context.clone.told.first_time(
        topic, *subject(context, conflict), *which, now=context.now
    )


def subject(context: Context, conflict: Conflict) -> tuple[str, ...]:
    """What makes a conflict the same one to a session."""
    return context.actor.session, context.clone.branch, conflict.party.key, conflict.matter


def _at_work_on(scene: Scene, work: Work, live: list[Session]) -> list[Session]:
    clone = scene.clone
    names = {edit.session for edit in clone.edits.open_here(work.tree or "")}
    names.update(filter(None, map(clone.sessions.committer, work.commits.split()[:1])))
    return [s for s in live if s.session in names or clone.state.home_tree(s.session) == work.tree]


def _concerns(
    scene: Scene, work: Work, session: Session, present: list[Session], path: str
) -> bool:
    """Whether the file is this session's, or that of no other session that is still there."""
    edits = scene.clone.edits.of_file(path)
    makers = {edit.session for edit in edits if edit.clone == HERE and edit.branch == work.branch}
    return session.session in makers or makers.isdisjoint(other.session for other in present)
