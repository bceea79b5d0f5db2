"""Finding out what a shell command really changed (spec L11)."""

from __future__ import annotations

import time

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core import limits
from refcoord.core.model import Version
from refcoord.core.policy import blocking_claim, is_free
from refcoord.git.status import committed_among, dirty_files
from refcoord.lines.attribution import Candidates, among
from refcoord.lines.journal import OWNERSHIP, STEP, FileJournal, Observation
from refcoord.lines.owners import UNOWNED, is_certain, joint, sessions_in
from refcoord.lines.record import note_edit
from refcoord.system import fast
from refcoord.system.files import file_version, is_folder
from refcoord.view.commands import Command, Effects

_CLOCK_TICK = 0.05
# Of the files that already had a history, a hook replays this many. The rest wait to be asked for.
_REPLAYED_AT_ONCE = 200


def command_starts(
    context: Context, call: tuple[str, str], effects: Effects, dirty: set[str]
) -> None:
    """Keep the dirty files, and record the command. `call` is its id and its text."""
    clone = context.clone
    stamps = _keep_dirty(clone, dirty, effects.named)
    clone.commands.start(context.actor, clone.tree.name, call, effects, stamps, context.now)


def command_ends(context: Context, command: Command, *, is_reported: bool = True) -> list[str]:
    """Record what the command changed, and return notes for the agent."""
    clone = context.clone
    command.is_reported = is_reported
    command.ended = time.time()
    changed = _record(context, command, dirty_files(clone.git))
    clone.commands.end(command, command.ended)
    return _claim_notes(context, changed)


def catch_up(context: Context) -> None:
    """Record what the session's running commands have done so far: one may be calling us."""
    clone = context.clone
    running = clone.commands.running(context.actor.session, clone.tree.name)
    dirty = dirty_files(clone.git) if running else set()
    for command in running:
        _record(context.acting_as(command.actor), command, dirty)
        clone.commands.set_stamps(command, _keep_dirty(clone, dirty, []))


def _keep_dirty(clone: Clone, dirty: set[str], named: list[str]) -> dict[str, str]:
    """Keep as many of the dirty files as one hook may, and return the stamps of all."""
    stamps = {path: file_version(clone.tree.absolute(path)) for path in sorted(dirty)}
    unseen = [p for p, stamp in stamps.items() if not FileJournal(clone.tree, p).has_seen(stamp)]
    room = limits.KEPT_PER_HOOK_BYTES
    for path in _most_important(clone, unseen, named, limits.COPIES_PER_COMMAND):
        room -= FileJournal(clone.tree, path).look_once(most=_size_limit(room)).size
    return stamps


def _most_important(clone: Clone, paths: list[str], named: list[str], most: int) -> list[str]:
    """Choose `most` files, so that an unignored `node_modules` crowds out none that matter."""
    if len(paths) <= most:
        return paths
    first = {*named, *committed_among(clone.git, set(paths))}
    crowd: dict[str, int] = {}
    for folder in (path.partition("/")[0] for path in paths):
        crowd[folder] = crowd.get(folder, 0) + 1
    return sorted(paths, key=lambda path: (path not in first, crowd[path.partition("/")[0]]))[:most]


def _size_limit(room: int) -> int:
    """Once a hook has kept its share, it keeps only the files that it compares by line."""
    return limits.KEPT_FILE_BYTES if room > 0 else limits.JOURNAL_FILE_BYTES


def _record(context: Context, command: Command, dirty: set[str]) -> list[str]:
    """Journal what has changed since a command started. Returns the files that may be its work."""
    clone = context.clone
    stamps: dict[str, str] = fast.loads(command.stamps)
    named = command.known_effects().named
    paths = [
        path
        for path in sorted({*dirty, *stamps})
        if file_version(clone.tree.absolute(path)) != stamps.get(path)
    ]
    if clone.tree.is_integrating():  # what a merge stops halfway through is the merge's doing
        paths = among(paths, named)
    recorder = _Recorder(context, command, stamps, named)
    for path in _most_important(clone, paths, named, limits.EDITS_PER_CLONE):
        recorder.record(path, is_dirty=path in dirty)
    return recorder.finish()


class _Recorder:
    """Journals the files that have changed during one command."""

    def __init__(
        self, context: Context, command: Command, stamps: dict[str, str], named: list[str]
    ) -> None:
        self._context = context
        self._command = command
        self._stamps = stamps
        self._named = named
        self._room = limits.KEPT_PER_HOOK_BYTES
        self._own: dict[str, str] = {}
        # The files in which the change may be an editing tool's, or only of layout.
        self._to_replay: list[str] = []
        self._changes: dict[str, tuple[Version | None, Version]] = {}

    def record(self, path: str, *, is_dirty: bool) -> None:
        command = self._command
        journal = FileJournal(self._context.clone.tree, path)
        if is_folder(journal.file):
            return
        stamp = file_version(journal.file)
        at = time.time()
        after = journal.look_once(most=_size_limit(self._room))
        self._room -= after.size
        # A file can become dirty because HEAD moved. One that moved with its folder looks as old.
        is_old = 0 < after.changed_at < command.started - _CLOCK_TICK
        was_clock_set_back = at < command.started
        if is_old and not was_clock_set_back and path not in self._named:
            return
        by = self._candidates(after.changed_at or at).attribute(path)
        assert by
        before = journal.seen_as(self._stamps[path]) if path in self._stamps else None
        has_past = path in self._stamps or bool(journal.names((OWNERSHIP, STEP)))
        if path in self._stamps and not before:  # it was one of too many to keep
            by.authors = joint(by.authors, [UNOWNED])
        elif has_past:
            # The first hook may have found a change made while it ran.
            before_at = max(command.started, before.changed_at if before else 0)
            journal.add(Observation(at=min(before_at, at), version=before))
        journal.add(Observation(at=at, version=after, by=by))
        self._changes[path] = (before, after)
        is_own = command.session in sessions_in(by.authors)
        if has_past:
            self._to_replay.append(path)
        if is_dirty and is_own and (not has_past or all(map(is_certain, by.authors))):
            self._own[path] = stamp

    def finish(self) -> list[str]:
        context = self._context
        with context.clone.db:
            for path, stamp in self._own.items():
                note_edit(context, path, stamp)
        self._follow_moves()
        if not self._to_replay:
            return list(self._own)
        from refcoord.lines.ownership import examine

        files = examine(context.clone, context.now, self._to_replay[:_REPLAYED_AT_ONCE])
        replayed = (p for p, file in files.items() if file.has_changes_of(context.actor.session))
        return list(dict.fromkeys([*self._own, *replayed]))

    def _candidates(self, changed_at: float) -> Candidates:
        command = self._command
        moment = min(max(changed_at, command.started), command.ended or time.time())
        running = self._context.clone.commands.running_at(moment, command.tree)
        return Candidates([command, *(c for c in running if c.rowid != command.rowid)], moment)

    def _follow_moves(self) -> None:
        """Carry owners along with each dirty file that has turned up under another name."""
        changes = self._changes.items()
        gone = {before.id: path for path, (before, after) in changes if before and not after.mode}
        moves = {gone[new.id]: path for path, (_, new) in changes if new.mode and new.id in gone}
        if moves:
            from refcoord.lines.reassign import follow_renames

            follow_renames(self._context, moves, self._command.started)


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
