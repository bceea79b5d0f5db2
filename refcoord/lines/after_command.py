"""Finding out what a shell command really changed (spec L11)."""

from __future__ import annotations

import os

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core import limits
from refcoord.core.model import Actor
from refcoord.core.policy import blocking_claim, is_free
from refcoord.git.snapshots import take_snapshot
from refcoord.git.status import committed_among, dirty_files
from refcoord.lines.journal import FileJournal, ObservedChange
from refcoord.lines.owners import uncertain
from refcoord.lines.record import note_edit
from refcoord.system import fast
from refcoord.system.files import file_version, is_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_CLOCK_TICK = 0.05


def command_starts(context: Context, targets: list[str], dirty: set[str]) -> None:
    """Copy the dirty files. `targets` are the files and folders that the command names."""
    clone = context.clone
    versions = {path: file_version(clone.tree.absolute(path)) for path in sorted(dirty)}
    copies = 0
    for path in {**dict.fromkeys(among(versions, targets)), **versions}:
        if copies == limits.COPIES_PER_COMMAND:
            break
        if not (journal := FileJournal(clone.tree, path)).has_kept(versions[path]):
            journal.keep(versions[path], take_snapshot(clone.tree.absolute(path)))
            copies += 1
    facts = fast.dumps([targets, versions])
    clone.commands.put(context.actor, clone.tree.name, facts, context.now)


def command_ends(context: Context) -> list[str]:
    """Record what the command changed, and return notes for the agent."""
    clone = context.clone
    notes = []
    for command in clone.commands.of_actor(context.actor, clone.tree.name):
        clone.commands.forget(context.actor, clone.tree.name)
        changed = _record(context, command.started, command.facts, dirty_files(clone.git))
        notes = _claim_notes(context, changed)
    return notes


def catch_up(context: Context) -> None:
    """Record what the session's running commands have done so far: one may be calling us."""
    clone = context.clone
    actor = context.actor
    for command in clone.commands.of_session(actor.session, clone.tree.name):
        runner = Actor(session=actor.session, kind=actor.kind, subagent=command.subagent)
        dirty = dirty_files(clone.git)
        _record(context.acting_as(runner), command.started, command.facts, dirty)
        command_starts(context.acting_as(runner), fast.loads(command.facts)[0], dirty)


def _record(context: Context, started: float, facts: str, dirty: set[str]) -> list[str]:
    """Journal what has changed since a command started, and return the files left dirty."""
    targets, versions = fast.loads(facts)
    tree = context.clone.tree
    changed = []
    seen = {}
    # What a merge stops halfway through is the merge's doing.
    is_merging = tree.is_integrating()
    paths = sorted({*dirty, *versions})
    if len(paths) > limits.EDITS_PER_CLONE:
        # An unignored `node_modules` must not crowd out the files that matter.
        first = {*targets, *committed_among(context.clone.git, set(paths))}
        paths = sorted(paths, key=lambda path: path not in first)[: limits.EDITS_PER_CLONE]
    named = set(among(paths, targets))
    for path in paths:
        file = tree.absolute(path)
        is_named = path in named
        version = file_version(file)
        if version == versions.get(path) or (is_merging and not is_named) or is_folder(file):
            continue
        # A file can become dirty because HEAD moved. One that moved with its folder looks as old.
        if path not in targets and _is_older(file, started):
            continue
        journal = FileJournal(tree, path)
        before = journal.kept(versions[path]) if path in versions else None
        if path in versions and before is None:
            continue  # too many to copy: it stays unowned
        author = context.actor.session if is_named else uncertain(context.actor.session)
        seen[path] = ObservedChange(author=author, before=before, after=take_snapshot(file))
        journal.add(seen[path])
        if path in dirty:
            changed.append(path)
            if is_named or not _is_only_reformatted(seen[path]):
                note_edit(context, path, version)
    _follow_moves(context.clone, seen, context.now)
    return changed


def _is_only_reformatted(seen: ObservedChange) -> bool:
    """Whether only layout changed. A formatter does not join in others' work (spec L4)."""
    if seen.before is None or seen.before.mode != seen.after.mode or seen.after.is_large:
        return False
    from refcoord.lines.formatting import without_layout

    before, after = (
        without_layout(snapshot.data.decode("latin-1").replace("\n", ""))
        for snapshot in (seen.before, seen.after)
    )
    return before == after


def _follow_moves(clone: Clone, seen: dict[str, ObservedChange], now: float) -> None:
    """Carry owners along with each dirty file that has turned up under another name."""
    gone = {s.before.data: path for path, s in seen.items() if s.before and not s.after.mode}
    moves = {
        gone[s.after.data]: path
        for path, s in seen.items()
        if s.after.mode and s.after.data in gone
    }
    if moves:
        from refcoord.lines.reassign import follow_renames

        follow_renames(clone, moves, {new: seen[new].author for new in moves.values()}, now)


def _is_older(file: str, moment: float) -> bool:
    has_change_time = os.name != "nt" and os.path.lexists(file)
    return has_change_time and os.lstat(file).st_ctime < moment - _CLOCK_TICK


def among(paths: Iterable[str], targets: list[str]) -> list[str]:
    """The paths that are one of these files, or in one of these folders."""
    starts = tuple(target and target + "/" for target in targets)
    return [path for path in paths if (path + "/").startswith(starts)] if starts else []


def _claim_notes(context: Context, paths: list[str]) -> list[str]:
    """Notes on those of these changed files that someone else has claimed."""
    found = [
        (path, blocking_claim(context.clone.claims.covering(path), context.actor, context.now))
        for path in paths
    ]
    blocked = [
        (path, claim)
        for path, claim in found
        if claim and not is_free(path, context.clone.settings)
    ]
    if not blocked:
        return []
    from refcoord.core import messages
    from refcoord.lines import messages as line_messages

    facts = [messages.claimed(path, claim, context.now) for path, claim in blocked]
    return messages.listing([line_messages.changed_under_claim(fact) for fact in facts], most=5)
