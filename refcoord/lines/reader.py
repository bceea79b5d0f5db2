"""Replaying files' journals against the repository (spec L6)."""

from __future__ import annotations

import os
import time

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.core.model import HERE, NAMED, TERMINAL, Attribution, Struct, Version
from refcoord.core.policy import is_live
from refcoord.git.blobs import (
    Converter,
    Entry,
    is_large,
    read_entries,
    recent_entries,
    tree_entries,
)
from refcoord.git.snapshots import EXECUTABLE_MODE, FILE_MODE, Snapshot
from refcoord.lines.attribution import Candidates
from refcoord.lines.backlog import Backlog, load_backlog, within_budget
from refcoord.lines.journal import FileJournal, Observation
from refcoord.lines.journal_files import (
    save_ownership,
)
from refcoord.lines.large_files import respell
from refcoord.lines.losses import Loss, is_held_by
from refcoord.lines.owners import UNOWNED, Owners, session_of
from refcoord.lines.replay import FileOwnership, Step, replay
from refcoord.lines.tool_edits import ToolEdit
from refcoord.lines.versions import read_file
from refcoord.lines.weave import unchanged
from refcoord.system.files import file_version


class File(Struct):
    """A file with uncommitted changes, or with lost ones."""

    path: str
    # None if the journal knows nothing of the file, and nobody asked for its lines.
    ownership: FileOwnership | None = None
    committed: Entry | None = None
    # Its mode as git would record it, and its version, when it was read.
    mode: str = ""
    version: str = ""
    # Why what the journal held was of no use.
    damage: str = ""

    @property
    def owners(self) -> Owners:
        return self.ownership.owners if self.ownership else (UNOWNED,)

    @property
    def parties(self) -> Owners:
        """The owners, and the subagents among them."""
        return self.ownership.parties if self.ownership else (UNOWNED,)

    def has_changes_of(self, session: str) -> bool:
        return session in map(session_of, self.owners)


def converter_for(clone: Clone, paths: list[str]) -> Converter:
    return Converter(clone.git, paths, clone.tree.state_path(f"objects-{os.getpid()}"))


def default_owner(clone: Clone, path: str, now: float) -> str:
    """Who owns changes that no hook saw: a named session without hooks, under its claims."""
    for claim in clone.claims.covering(path):
        if (claim.clone, claim.session_kind, claim.tree) == (HERE, NAMED, clone.tree.name):
            session = clone.sessions.named(claim.session)
            if is_live(claim, now) and session and not session.client:
                return claim.session
    return UNOWNED


class Reader:
    """Replays journals one by one, having asked git about all of them at once."""

    def __init__(self, clone: Clone, paths: list[str], may_tell: bool, now: float) -> None:
        self._clone = clone
        self._may_tell = may_tell
        self._now = now
        self._entries = tree_entries(clone.git, "HEAD", paths)
        self._texts = read_entries(clone.git, self._entries)
        self._converter = converter_for(clone, paths)
        self._trusts_modes: bool | None = None
        # The files from which each session's work has newly vanished.
        self.lost: dict[str, list[str]] = {}

    def read(self, path: str, default_owner: str, clean_stamp: str | None) -> File:
        """Replay one file. `clean_stamp` is its stamp if git has just called it unchanged."""
        journal = FileJournal(self._clone.tree, path)
        look = _look(journal, clean_stamp)
        file = File(path=path, committed=self._entries.get(path), version=look.stamp)
        file.mode = self._recorded_mode(look.version, file.committed)
        backlog = load_backlog(journal, look.at)
        if backlog.is_damaged:
            file.damage = "its journal is damaged"
        if look.is_clean and look.version.mode and not file.committed:  # git has come to ignore it
            backlog.abandon()
        _keep(journal, look, backlog)

        saved = backlog.ownership and _summary(backlog.ownership)
        base = self._texts.get(path, [])
        file.ownership = backlog.ownership or FileOwnership(weave=unchanged(base), losses=[])
        timeline = self._timeline(journal, backlog, look, default_owner)
        if look.version.is_large:
            respell(file.ownership, timeline, look.version, journal.file)
        earlier = list(file.ownership.losses)
        base_mode = file.committed.mode if file.committed else ""
        waiting = replay(file.ownership, timeline, base, base_mode, time.time())
        self._drop_committed_losses(path, file.ownership, earlier)
        self._collect_news(path, file.ownership)
        if backlog.steps or backlog.is_damaged or _summary(file.ownership) != saved:
            save_ownership(journal, file.ownership, backlog.finished_steps(waiting, look.at))
        return file

    def _timeline(
        self, journal: FileJournal, backlog: Backlog, look: _Look, default_owner: str
    ) -> list[Step]:
        """Turn what the hooks saw into steps. The last is the file as it is now."""
        path = journal.path
        base = self._texts.get(path, [])
        texts: dict[tuple[str, str], list[str] | None] = {}

        def lines_of(version: Version) -> list[str] | None:
            if (key := (version.mode, version.id)) not in texts:
                if look.data is not None and version.id == look.version.id:
                    snapshot: Snapshot | None = Snapshot(mode=version.mode, data=look.data)
                else:
                    snapshot = journal.store.snapshot(version)
                texts[key] = self._converter.clean(path, snapshot, base) if snapshot else None
            return texts[key]

        def step_for(seen: Observation, text: list[str]) -> Step:
            ends = seen.by if seen.by and seen.by.call else None
            reported = None if ends else seen.by
            step = Step(
                at=seen.at,
                text=text,
                by=reported or self._attribute(path, seen, default_owner),
                ends=ends,
                version=seen.version,
                mode=self._recorded_mode(seen.version, self._entries.get(path)),
            )
            if edit := seen.announced:
                after = lines_of(edit.outcome) if edit.outcome else None
                step.announces = ToolEdit(by=edit.by, before=text, after=after, hunks=edit.hunks)
            return step

        timeline: list[Step] = []
        for seen in within_budget(backlog.observations):
            # A large file cannot be compared with the committed one, so it starts out as that.
            is_start = not (backlog.ownership or timeline or seen.by)
            if not seen.version or (is_start and seen.version.is_large and is_large(base)):
                timeline.append(step_for(seen, base))
            elif (text := lines_of(seen.version)) is not None:
                timeline.append(step_for(seen, text))
        now = Observation(at=max([look.at, *(s.at for s in timeline)]), version=look.version)
        text = base if look.is_clean else lines_of(look.version)
        return [*timeline, step_for(now, base if text is None else text)]

    def _attribute(self, path: str, seen: Observation, default_owner: str) -> Attribution:
        """Attribute a change that no hook has reported, by the commands that ran at its time."""
        tree = self._clone.tree
        moment = (seen.version and seen.version.changed_at) or seen.at
        running = (
            [] if tree.is_integrating() else self._clone.commands.running_at(moment, tree.name)
        )
        by = Candidates(running, moment).attribute(path)
        return by or Attribution(authors=(default_owner,), aware=(default_owner,))

    def _drop_committed_losses(
        self, path: str, ownership: FileOwnership, earlier: list[Loss]
    ) -> None:
        """Drop the new losses whose lines are in a commit that HEAD has just left."""
        new = [loss for loss in ownership.losses if not any(loss is old for old in earlier)]
        if not new:
            return
        git = self._clone.git
        texts = read_entries(git, {entry.blob: entry for entry in recent_entries(git, path)})
        for loss in new:
            if any(is_held_by(loss, text) for text in texts.values()):
                ownership.losses.remove(loss)

    def _collect_news(self, path: str, ownership: FileOwnership) -> None:
        for loss in ownership.losses:
            if loss.is_news and self._may_tell:
                loss.is_news = False
                self.lost.setdefault(loss.session or TERMINAL, []).append(path)

    def _recorded_mode(self, version: Version | None, committed: Entry | None) -> str:
        """The mode that git would record for a version. With none, the file is as committed."""
        if version is None:
            return committed.mode if committed else ""
        mode = version.mode
        usual = committed.mode if committed else FILE_MODE
        if {mode, usual} != {FILE_MODE, EXECUTABLE_MODE}:
            return mode
        if self._trusts_modes is None:
            self._trusts_modes = (
                self._clone.git.maybe("config", "--bool", "core.fileMode") != "false"
            )
        return mode if self._trusts_modes else usual


class _Look(Struct):
    """A working file as the reader finds it."""

    at: float
    stamp: str
    version: Version
    # None if it is missing, or too large to compare by line.
    data: bytes | None
    is_clean: bool


def _summary(ownership: FileOwnership) -> tuple[object, ...]:
    """What a replay without steps can change. Saving thousands of unchanged files is slow."""
    news = [loss.is_news for loss in ownership.losses]
    return ownership.version, ownership.weave, ownership.mode_owners, news


def _look(journal: FileJournal, clean_stamp: str | None) -> _Look:
    stamp = file_version(journal.file)
    at = time.time()
    version, data = read_file(journal.file, limits.JOURNAL_FILE_BYTES)
    is_clean = clean_stamp == stamp == file_version(journal.file)
    return _Look(at=at, stamp=stamp, version=version, data=data, is_clean=is_clean)


def _keep(journal: FileJournal, look: _Look, backlog: Backlog) -> None:
    """Keep the version that was found, unless git or the journal has it."""
    if look.version.is_large and (backlog.ownership or backlog.observations or not look.is_clean):
        look.version = journal.look_once()
    elif look.data is not None and not look.is_clean and look.version.id != backlog.latest_id:
        journal.keep(look.version, look.data)
