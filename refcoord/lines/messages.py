"""What sessions that share a working tree are told about each other's changes."""

from __future__ import annotations

from refcoord.core.hints import PATHS_IN_A_HINT, Hints
from refcoord.core.messages import listing
from refcoord.core.model import PERSON, Actor, Session
from refcoord.core.text import count, file_list, plain, span
from refcoord.lines.owners import UNOWNED, is_certain, session_of, subagent_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.lines.obstacles import Obstacle
    from refcoord.lines.weave import Line

AGAIN = "If this is really wanted, run the same command again: it will pass."
COMMIT_OWN = "commit -m 'the message'"
# A commit or a worktree would take the whole session's changes, so neither is suggested.
_BESIDE_SUBAGENTS = "Name only the files that you changed, or wait until that subagent finishes."

# Why `discard` leaves a change.
SHARED_LINES = "someone else has changed the same lines"
UNCERTAIN_LINES = "the changes only happened during its commands, and may be someone else's"
TOO_LARGE_TO_RESCUE = "too large to be rescued afterwards"
NOT_REWRITABLE = "the file could not be rewritten without losing something else"
STILL_STAGED = "its staged lines cannot be told from someone else's"


def owner_name(owner: str) -> str:
    if owner == UNOWNED:
        return "unowned"
    return owner if is_certain(owner) else f"uncertain ({session_of(owner)}?)"


def whose(found: list[Obstacle], now: float) -> list[str]:
    """One line for each owner, with its files."""
    by_owner: dict[str, list[Obstacle]] = {}
    for obstacle in found:
        by_owner.setdefault(obstacle.owner, []).append(obstacle)
    return listing(
        [
            f"- {_describe(group[0], now)}: {file_list([o.path for o in group])}"
            for group in by_owner.values()
        ]
    )


def _describe(obstacle: Obstacle, now: float) -> str:
    if obstacle.owner == UNOWNED:
        return "no known session, so perhaps the person's own"
    if subagent_of(obstacle.owner):
        who = _party(obstacle.owner)
    else:
        who = _session_state(session_of(obstacle.owner), obstacle.session, now)
    return who if is_certain(obstacle.owner) else f"uncertain, made during a command of {who}"


def _session_state(name: str, session: Session | None, now: float) -> str:
    if session and not session.ended:
        return f"session {name}, last at work {span(now - session.seen)} ago"
    return f"session {name}, which has ended"


def _party(owner: str) -> str:
    if subagent := subagent_of(owner):
        return f"this session's running subagent {plain(subagent)}"
    return f"session {owner}"


def _has_subagents(found: list[Obstacle]) -> bool:
    return any(subagent_of(obstacle.owner) for obstacle in found)


def commit_of_foreign_lines(found: list[Obstacle], hints: Hints, now: float) -> str:
    lines = [
        "this commit would carry changes that are not this session's:",
        *whose(found, now),
        f"To commit only this session's lines, whatever is staged: {hints.command(COMMIT_OWN)}",
    ]
    return "\n".join(lines if any(o.is_firm for o in found) else [*lines, AGAIN])


def threat(command: str, harm: str, advice: str, found: list[Obstacle], now: float) -> str:
    own = "yours" if _has_subagents(found) else "this session's"
    lines = [f"`{command}` would {harm} uncommitted changes that are not {own}:"]
    lines += [*whose(found, now), _BESIDE_SUBAGENTS if _has_subagents(found) else advice]
    return "\n".join(lines if any(o.is_firm for o in found) else [*lines, AGAIN])


def name_own_files(hints: Hints) -> str:
    return f"Name only this session's own files. To see which they are: {hints.command('status')}"


def work_apart(hints: Hints, session: str) -> str:
    return (
        "To go on in a worktree and branch of this session's own, with its changes: "
        f"{hints.command(f'worktree {session}-work')}"
    )


def others_commits(deed: str, commits: list[tuple[str, str]]) -> str:
    lines = listing([f"- {commit[:10]}, by {_party(maker)}" for commit, maker in commits])
    other = "a subagent" if all(subagent_of(maker) for _, maker in commits) else "another session"
    return "\n".join(
        [f"this would {deed} {count(len(commits), 'commit')} of {other}:", *lines, AGAIN]
    )


def clash(lines: dict[str, list[tuple[int, Line]]], hints: Hints, *, needs_force: bool) -> str:
    shown = [
        f"{plain(path)}:{number} ({', '.join(map(owner_name, owners))}) {mark}{_line_text(text)}"
        for path, found in lines.items()
        for number, (mark, text, owners) in found
    ]
    adopt = "adopt --clashes --force -m 'the reason'" if needs_force else "adopt --clashes"
    return "\n".join(
        [
            "nothing was committed, because someone else has changed the same lines:",
            *listing(shown),
            "To take just those lines over: " + hints.command(adopt, *[*lines][:PATHS_IN_A_HINT]),
        ]
    )


def _line_text(text: str) -> str:
    return "(not text)" if text.startswith("\0") else plain(text, 120)


def vanished(paths: list[str]) -> str:
    paths = list(dict.fromkeys(paths))
    return (
        f"Uncommitted changes of yours have vanished from {file_list(paths)}. "
        "If that was meant, `rescue --dismiss PATH` forgets them. "
        "To bring them back without overwriting newer work: refcoord rescue"
    )


def adopted(adopter: Actor, paths: list[str], reason: str) -> str:
    return f"{_doer(adopter)} has adopted your {_changes_and_why(paths, reason)}."


def claims_adopted(adopter: Actor, claimed: list[str]) -> str:
    return f"{_doer(adopter)} has taken over your claims on {file_list(claimed)}."


def discarded(by: Actor, paths: list[str], reason: str) -> str:
    # The reader may stand in any folder.
    command = Hints(at_root=False).command("rescue", *paths[:PATHS_IN_A_HINT])
    return (
        f"{_doer(by)} has discarded your {_changes_and_why(paths, reason)}. "
        f"Only if they are still wanted: {command}"
    )


def _doer(actor: Actor) -> str:
    return "The person" if actor.kind == PERSON else f"Session {actor.session}"


def _changes_and_why(paths: list[str], reason: str) -> str:
    why = f"; their reason: {reason}" if reason else ""
    return f"uncommitted changes to {file_list(paths)}{why}"


def not_ended(
    name: str, session: Session | None, paths: list[str], command: str, now: float
) -> str:
    return "\n".join(
        [
            "these changes are a live session's:",
            f"- {_session_state(name, session, now)}: {file_list(paths)}",
            f"Only if a person decides so: {command}",
        ]
    )


def no_lines_of(name: str, paths: dict[str, list[str]], sessions: list[Session], now: float) -> str:
    """Say that a session has no changes here, and list those that have. `paths` is by session."""
    known = {session.session: session for session in sessions}
    rows = [
        f"- {_session_state(other, known.get(other), now)}: {file_list(files)}"
        for other, files in sorted(paths.items())
    ]
    others = "These sessions have some:" if rows else "No session has any."
    first = f"no session called {plain(name)} has uncommitted changes there. {others}"
    return "\n".join([first, *listing(rows)])


def changed_under_claim(claimed: str) -> str:
    return f"A claimed file changed while the command ran, and cannot be committed: {claimed}"


def uncommitted(paths: list[str], hints: Hints) -> str:
    return (
        f"This session has uncommitted changes in {file_list(paths, 30)}. Mention that to the "
        "person. Commit only if they have asked for it or approved it, and then with this command, "
        f"which leaves other sessions' lines alone: {hints.command(COMMIT_OWN)}"
    )


def ownership_unknown(cause: str, paths: list[str]) -> str:
    return (
        f"Cannot tell whose changes are whose ({cause}), so here is every dirty file; some may be "
        f"other sessions': {file_list(paths, 200)}. Mention that to the person, and commit nothing "
        "that they have not approved."
    )
