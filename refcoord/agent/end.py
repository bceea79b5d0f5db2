"""What happens when a conversation ends, or is cleared and goes on under a new id."""

from collections.abc import Iterator

from refcoord.clone.clone import Clone
from refcoord.clone.conversations import forget_visits, note_visit, visited_trees
from refcoord.clone.sessions import recognise
from refcoord.core.model import OPEN, Caller, Claim
from refcoord.core.paths import covers
from refcoord.git.run import Git
from refcoord.git.status import dirty_files
from refcoord.sync import trigger


def end_session(caller: Caller, folder: str, now: float) -> None:
    """Release the session's claims everywhere, except where it leaves uncommitted changes."""
    for clone in _clones_of(caller.conversation, folder):
        name = recognise(clone, caller).session
        if session := clone.sessions.named(name):
            session.ended = True
            session.live_until = 0
            with clone.db:
                clone.sessions.put([session])
                clone.edits.pass_to_parent(name)
            if claims := clone.claims.of_session(name):
                from refcoord.claims.local import end_claims

                end_claims(clone, _finished(clone, name, claims, now), "session-ended", now)
            trigger.keep_syncing(clone, now)


def hand_over(caller: Caller, successor: str, folder: str) -> None:
    """Let another conversation carry on as the caller's session."""
    for clone in _clones_of(caller.conversation, folder):
        if name := clone.sessions.unlink(caller.conversation):
            clone.sessions.link(successor, name)
        note_visit(successor, clone.tree.root)


def _finished(clone: Clone, session: str, claims: list[Claim], now: float) -> list[Claim]:
    from refcoord.lines.ownership import is_held

    edits = [edit for edit in clone.edits.own() if edit.state == OPEN]
    own = {edit.path for edit in edits if edit.session == session}
    trees = {edit.tree for edit in edits if edit.session == session} | {c.tree for c in claims}
    left: set[str] = set()
    for tree in filter(None, map(clone.worktree_named, trees)):
        left |= dirty_files(Git(tree.root))
    if is_held(clone, now):
        left |= own
    # A change that no hook saw may be this session's too.
    left -= {edit.path for edit in edits} - own
    return [claim for claim in claims if not any(covers(claim.target, path) for path in left)]


def _clones_of(conversation: str, folder: str) -> Iterator[Clone]:
    trees = visited_trees(conversation, folder)
    forget_visits(conversation)
    return map(Clone, trees)
