"""Taking over changes that are put down to someone else, or to nobody (spec L13)."""

from enum import Enum, auto

from refcoord.errors import RefcoordError, RefusedError, UsageError
from refcoord.ops.edits import review
from refcoord.ops.tree.ownership import examine_locked, journal_lock
from refcoord.ops.tree.shares import select
from refcoord.rules.lines import tree_messages
from refcoord.rules.lines.obstacles import obstacles
from refcoord.rules.lines.owners import UNOWNED, Owners, is_clash, joint, session_of
from refcoord.rules.messages import Shell
from refcoord.rules.model import PERSON, Actor, Target
from refcoord.rules.text import quoted
from refcoord.storage.clone import Clone
from refcoord.storage.state.journal import Page
from refcoord.storage.state.sheet_files import save_sheet


class Extent(Enum):
    ALL = auto()
    CLASHES = auto()  # the lines that the session and someone else have both changed
    UNCERTAIN = auto()  # what happened during the session's own commands


def adopt(
    clone: Clone,
    actor: Actor,
    targets: list[Target],
    extent: Extent,
    forced_because: str | None,
    shell: Shell,
    now: float,
) -> list[str]:
    """Returns the files in which something changed hands."""
    if forced_because == "":
        raise UsageError("--force needs a reason, which the owner will see. Add: -m 'the reason'")
    paths, adopter = (
        list(select(clone, actor, targets, now)),
        (UNOWNED if actor.kind == PERSON else actor.session,),
    )

    def is_wanted(owners: Owners) -> bool:
        is_involved = not actor.names.isdisjoint(map(session_of, owners))
        if extent is Extent.ALL:
            return owners not in ((), adopter)
        return is_involved and owners != adopter and is_clash(owners) == (extent is Extent.CLASHES)

    with journal_lock(clone):
        files = examine_locked(clone, now, paths, every_line=True)
        sheets = {path: file.sheet for path, file in files.items() if file.sheet}
        taken = {
            path: owners
            for path, sheet in sheets.items()
            if (
                owners := joint(
                    *filter(is_wanted, [sheet.mode_owners, *(line[2] for line in sheet.weave)])
                )
            )
        }
        if not taken:
            raise RefcoordError(
                f"there is nothing to adopt there. To see whose is whose: {shell.command('status')}"
            )
        sessions = {session.session: session for session in clone.sessions.own()}
        found = obstacles(taken, actor.names, sessions, now)
        if (
            firm := [obstacle for obstacle in found if obstacle.is_firm]
        ) and forced_because is None:
            words = "adopt --clashes" if extent is Extent.CLASHES else "adopt"
            command = shell.command(f"{words} --force -m 'the reason'", *taken)
            lines = ["these changes are a live session's:", *tree_messages.whose(firm, now)]
            raise RefusedError(
                "\n".join([*lines, f"Only if a person decides to take them over: {command}"])
            )
        for path in taken:
            sheets[path].reassign(lambda owners: adopter if is_wanted(owners) else owners)
            save_sheet(Page(clone.tree, path), sheets[path], [])
        examine_locked(clone, now, list(taken))
    for name in {obstacle.owner for obstacle in firm}:
        lost = [obstacle.path for obstacle in firm if obstacle.owner == name]
        clone.sessions.notify(
            name, tree_messages.adopted(actor.session, lost, quoted(forced_because or "")), now
        )
    review(clone)
    return list(taken)
