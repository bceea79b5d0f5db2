"""Giving lines a new owner: by `adopt`, a rename or a transcript."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.model import PERSON, Claim, Struct, Target
from refcoord.core.paths import covers
from refcoord.core.policy import default_lifetime
from refcoord.core.text import quoted, shell_word
from refcoord.lines import messages
from refcoord.lines.credit import credit_written_lines, follow_rename
from refcoord.lines.journal import FileJournal
from refcoord.lines.journal_files import save_ownership
from refcoord.lines.obstacles import may_return, obstacles
from refcoord.lines.owners import (
    UNOWNED,
    Owners,
    is_clash,
    joint,
    session_of,
    sessions_in,
    uncertain,
)
from refcoord.lines.ownership import examine_locked, journal_lock
from refcoord.lines.reader import File
from refcoord.lines.record import PastEdit
from refcoord.lines.share import select
from refcoord.system.paths import real_path

# A tool reports a move in one hook, so its old name was emptied just now.
_MOVE_SECONDS = 1


class Extent(Enum):
    ALL = auto()
    CLASHES = auto()  # the lines that the session and someone else have both changed
    UNCERTAIN = auto()  # what happened during the session's own commands


class Adopted(Struct):
    files: list[str]
    claims: list[Claim]
    # The files with changes that were only probably the session's, and stay uncertain.
    uncertain: list[str]


@contextmanager
def changing_owners(
    clone: Clone,
    now: float,
    paths: list[str],
    *,
    every_line: bool = False,
    quietly: bool = False,
) -> Iterator[dict[str, File]]:
    """Lock the journal, examine these files, and save their ownership as the block leaves it.

    Nothing is saved if the block raises. `every_line` and `quietly` are those of `examine_locked`.
    """
    with journal_lock(clone):
        files = examine_locked(clone, now, paths, every_line=every_line, quietly=quietly)
        yield files
        for path, file in files.items():
            if file.ownership:
                save_ownership(FileJournal(clone.tree, path), file.ownership, [])
        examine_locked(clone, now, paths)


def adopt(
    context: Context, targets: list[Target], extent: Extent, forced_because: str | None
) -> list[str]:
    """Give changes to the actor, and return the files in which any changed hands (spec L13)."""
    clone = context.clone
    actor = context.actor
    now = context.now
    paths = list(select(context, targets))
    adopter = (UNOWNED if actor.kind == PERSON else actor.session,)

    def is_wanted(owners: Owners) -> bool:
        is_involved = not actor.names.isdisjoint(map(session_of, owners))
        if extent is Extent.ALL:
            return owners not in ((), adopter)
        return is_involved and owners != adopter and is_clash(owners) == (extent is Extent.CLASHES)

    with changing_owners(clone, now, paths, every_line=True) as files:
        ownerships = {path: file.ownership for path, file in files.items() if file.ownership}
        taken: dict[str, Owners] = {}
        for path, ownership in ownerships.items():
            present = [ownership.mode_owners, *(owners for _, _, owners in ownership.weave)]
            if wanted := joint(*filter(is_wanted, present)):
                taken[path] = wanted
        if not taken:
            raise RefcoordError(
                "there is nothing to adopt there. To see whose is whose: "
                + context.hints.command("status")
            )
        sessions = {session.session: session for session in clone.sessions.own()}
        found = obstacles(taken, actor.names, sessions, now)
        firm = [obstacle for obstacle in found if obstacle.needs_force]
        if firm and forced_because is None:
            words = "adopt --clashes" if extent is Extent.CLASHES else "adopt"
            command = context.hints.command(f"{words} --force -m 'the reason'", *taken)
            lines = ["these changes are a live session's:", *messages.whose(firm, now)]
            raise RefusedError(
                "\n".join([*lines, f"Only if a person decides to take them over: {command}"])
            )
        for path in taken:
            ownerships[path].reassign(lambda owners: adopter if is_wanted(owners) else owners)
    for name in {obstacle.owner for obstacle in firm}:
        lost = [obstacle.path for obstacle in firm if obstacle.owner == name]
        clone.sessions.notify(
            name, messages.adopted(actor, lost, quoted(forced_because or "")), now
        )
    return list(taken)


def adopt_from(
    context: Context, name: str, targets: list[Target], forced_because: str | None
) -> Adopted:
    """Put the actor in a session's place: its lines, its claims on those files, its open edits."""
    clone = context.clone
    actor = context.actor
    now = context.now
    if name == actor.session:
        raise RefcoordError(f"this session is {name}, so those changes are its own already.")
    paths = list(files_of(context, name, targets))
    session = clone.sessions.named(name)
    if name not in actor.names and may_return(session) and forced_because is None:
        words = f"adopt --from {shell_word(name)} --force -m 'the reason'"
        command = context.hints.command(words, *(paths if targets else ()))
        raise RefusedError(messages.not_ended(name, session, paths, command, now))
    heir = UNOWNED if actor.kind == PERSON else actor.session
    successors = {name: heir, uncertain(name): heir and uncertain(heir)}

    def inherited(owners: Owners) -> Owners:
        # Its subagents' tags end here.
        return joint(
            successors.get(o, o) for o in owners if o in successors or session_of(o) != name
        )

    with changing_owners(clone, now, paths) as files:
        doubtful = [path for path, file in files.items() if uncertain(name) in file.owners]
        for file in files.values():
            if ownership := file.ownership:
                ownership.reassign(inherited)
                if ownership.causes and name in ownership.causes:
                    ownership.causes.setdefault(heir, ownership.causes.pop(name))
    with clone.db:
        close_edits(clone, name, paths, files)
        claims = _take_claims(context, name, paths)
        clone.sessions.notify(
            name, messages.adopted(actor, paths, quoted(forced_because or "")), now
        )
        if claims:
            notice = messages.claims_adopted(actor, [claim.text for claim in claims])
            clone.sessions.notify(name, notice, now)
    return Adopted(files=paths, claims=claims, uncertain=doubtful if heir else [])


def files_of(context: Context, name: str, targets: list[Target]) -> dict[str, File]:
    """The files in which a session may have changes. If there are none, the error says who has."""
    files = select(context, targets)
    paths: dict[str, list[str]] = {}
    for path, file in files.items():
        for session in sessions_in(file.owners) - {UNOWNED}:
            paths.setdefault(session, []).append(path)
    if name not in paths:
        sessions = context.clone.sessions.own()
        raise RefcoordError(messages.no_lines_of(name, paths, sessions, context.now))
    return {path: files[path] for path in paths[name]}


def close_edits(clone: Clone, name: str, paths: list[str], files: dict[str, File]) -> None:
    """Drop a session's open edits of these paths, unless `files` shows changes of its own there."""
    done = {path for path in paths if not (path in files and files[path].has_changes_of(name))}
    with clone.db:
        for edit in clone.edits.open_here(clone.tree.name):
            if edit.session == name and edit.path in done:
                clone.edits.drop(edit)


def _take_claims(context: Context, name: str, paths: list[str]) -> list[Claim]:
    clone = context.clone
    claims = [
        claim
        for claim in clone.claims.of_session(name)
        if any(covers(claim.target, path) for path in paths)
    ]
    for claim in claims:
        claim.session = context.actor.session
        claim.session_kind = context.actor.kind
        claim.holder_ended = False
        clone.claims.renew(claim, default_lifetime(context.actor, clone.settings), context.now)
    return claims


def follow_moves(context: Context, moves: tuple[tuple[str, str], ...]) -> None:
    """Carry owners along with the files that an editing tool says it moved."""
    pairs = (
        (context.clone.tree.relative(old), context.clone.tree.relative(new)) for old, new in moves
    )
    inside = {old: new for old, new in pairs if old and new}
    follow_renames(context, inside, context.now - _MOVE_SECONDS)


def follow_renames(context: Context, moves: dict[str, str], since: float) -> None:
    """Carry owners over to files' new names. `moves` maps old names to new ones."""
    paths = [*moves, *moves.values()]
    with changing_owners(context.clone, context.now, paths, quietly=True) as files:
        for old, new in moves.items():
            source, destination = (files[p].ownership if p in files else None for p in (old, new))
            if source and destination:
                follow_rename(source, destination, context.actor.authors, since)


def credit_past_edits(context: Context, past: list[PastEdit]) -> None:
    """Give the session the unowned changes in the files that it edited since their last commit."""
    clone = context.clone
    edits: dict[str, list[PastEdit]] = {}
    for edit in past:
        if "\0" not in edit.file and (path := clone.tree.relative(real_path(edit.file))):
            edits.setdefault(path, []).append(edit)
    if not edits:
        return
    with changing_owners(clone, context.now, list(edits), every_line=True) as files:
        for path, file in files.items():
            committed_at = int(clone.git.maybe("log", "-1", "--format=%ct", "--", path) or 0)
            texts = [
                edit.text for edit in edits[path] if edit.at is None or edit.at >= committed_at
            ]
            if file.ownership and texts:
                file.ownership.weave = credit_written_lines(
                    file.ownership.weave, context.actor.session, "\n".join(texts)
                )
