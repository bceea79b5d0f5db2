"""Giving lines a new owner: by `adopt`, an ended session, a rename or a transcript."""

from enum import Enum, auto

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.model import PERSON, Target
from refcoord.core.text import quoted
from refcoord.lines import messages as line_messages
from refcoord.lines.journal import FileJournal
from refcoord.lines.journal_files import save_ownership
from refcoord.lines.obstacles import obstacles
from refcoord.lines.owners import UNOWNED, Owners, is_clash, joint, session_of
from refcoord.lines.ownership import examine_locked, journal_lock
from refcoord.lines.record import PastEdit
from refcoord.lines.replay import credit_written_lines, follow_rename
from refcoord.lines.share import select
from refcoord.system.paths import real_path


class Extent(Enum):
    ALL = auto()
    CLASHES = auto()  # the lines that the session and someone else have both changed
    UNCERTAIN = auto()  # what happened during the session's own commands


def adopt(
    context: Context, targets: list[Target], extent: Extent, forced_because: str | None
) -> list[str]:
    """Returns the files in which something changed hands."""
    clone = context.clone
    actor = context.actor
    now = context.now
    paths, adopter = (
        list(select(context, targets)),
        (UNOWNED if actor.kind == PERSON else actor.session,),
    )

    def is_wanted(owners: Owners) -> bool:
        is_involved = not actor.names.isdisjoint(map(session_of, owners))
        if extent is Extent.ALL:
            return owners not in ((), adopter)
        return is_involved and owners != adopter and is_clash(owners) == (extent is Extent.CLASHES)

    with journal_lock(clone):
        files = examine_locked(clone, now, paths, every_line=True)
        ownerships = {path: file.ownership for path, file in files.items() if file.ownership}
        taken = {
            path: owners
            for path, ownership in ownerships.items()
            if (
                owners := joint(
                    *filter(
                        is_wanted, [ownership.mode_owners, *(line[2] for line in ownership.weave)]
                    )
                )
            )
        }
        if not taken:
            raise RefcoordError(
                "there is nothing to adopt there. To see whose is whose: "
                + context.hints.command("status")
            )
        sessions = {session.session: session for session in clone.sessions.own()}
        found = obstacles(taken, actor.names, sessions, now)
        if (
            firm := [obstacle for obstacle in found if obstacle.is_firm]
        ) and forced_because is None:
            words = "adopt --clashes" if extent is Extent.CLASHES else "adopt"
            command = context.hints.command(f"{words} --force -m 'the reason'", *taken)
            lines = ["these changes are a live session's:", *line_messages.whose(firm, now)]
            raise RefusedError(
                "\n".join([*lines, f"Only if a person decides to take them over: {command}"])
            )
        for path in taken:
            ownerships[path].reassign(lambda owners: adopter if is_wanted(owners) else owners)
            save_ownership(FileJournal(clone.tree, path), ownerships[path], [])
        examine_locked(clone, now, list(taken))
    for name in {obstacle.owner for obstacle in firm}:
        lost = [obstacle.path for obstacle in firm if obstacle.owner == name]
        clone.sessions.notify(
            name, line_messages.adopted(actor.session, lost, quoted(forced_because or "")), now
        )
    return list(taken)


def hand_lines_over(clone: Clone, path: str, leavers: set[str], heir: str, now: float) -> None:
    """A change that was only presumed to be the leaver's is only presumed to be the heir's."""

    def inherited(owners: Owners) -> Owners:
        return joint(
            o.removesuffix(session_of(o)) + heir if session_of(o) in leavers else o for o in owners
        )

    with journal_lock(clone):
        file = examine_locked(clone, now, [path]).get(path)
        if file and file.ownership:
            file.ownership.reassign(inherited)
            save_ownership(FileJournal(clone.tree, path), file.ownership, [])


def follow_moves(context: Context, moves: tuple[tuple[str, str], ...]) -> None:
    """For an editing tool that says which files it moved."""
    pairs = (
        (context.clone.tree.relative(old), context.clone.tree.relative(new)) for old, new in moves
    )
    inside = {old: new for old, new in pairs if old and new}
    follow_renames(
        context.clone, inside, dict.fromkeys(inside.values(), context.actor.session), context.now
    )


def follow_renames(clone: Clone, moves: dict[str, str], movers: dict[str, str], now: float) -> None:
    """`moves` maps old names to new ones, and `movers` new ones to who moved them."""
    with journal_lock(clone):
        files = examine_locked(clone, now, [*moves, *moves.values()], quietly=True)
        for old, new in moves.items():
            source, destination = (files[p].ownership if p in files else None for p in (old, new))
            if source and destination:
                follow_rename(source, destination, movers[new], now)
                save_ownership(FileJournal(clone.tree, old), source, [])
                save_ownership(FileJournal(clone.tree, new), destination, [])
        examine_locked(clone, now, [*moves, *moves.values()])


def credit_past_edits(context: Context, past: list[PastEdit]) -> None:
    """Give the session the unowned changes in the files that it edited since their last commit."""
    clone = context.clone
    edits: dict[str, list[PastEdit]] = {}
    for edit in past:
        if "\0" not in edit.file and (path := clone.tree.relative(real_path(edit.file))):
            edits.setdefault(path, []).append(edit)
    if not edits:
        return
    with journal_lock(clone):
        for path, file in examine_locked(clone, context.now, list(edits), every_line=True).items():
            committed_at = int(clone.git.maybe("log", "-1", "--format=%ct", "--", path) or 0)
            texts = [
                edit.text for edit in edits[path] if edit.at is None or edit.at >= committed_at
            ]
            if file.ownership and texts:
                file.ownership.weave = credit_written_lines(
                    file.ownership.weave, context.actor.session, "\n".join(texts)
                )
                save_ownership(FileJournal(clone.tree, path), file.ownership, [])
        examine_locked(clone, context.now, list(edits))
