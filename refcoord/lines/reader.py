"""Replaying files' journals against the repository (spec L6)."""

from __future__ import annotations

import os
import time

from refcoord.clone.clone import Clone
from refcoord.core import limits
from refcoord.core.model import HERE, NAMED, TERMINAL, Attribution, Struct
from refcoord.core.policy import is_live
from refcoord.git.blobs import (
    Converter,
    Entry,
    is_large,
    read_entries,
    recent_entries,
    to_lines,
    tree_entries,
)
from refcoord.git.snapshots import EXECUTABLE_MODE, FILE_MODE, Snapshot
from refcoord.lines.attribution import Candidates
from refcoord.lines.journal import STEP, FileJournal, Observation
from refcoord.lines.journal_files import (
    DamagedJournalError,
    load_observations,
    load_ownership,
    save_ownership,
)
from refcoord.lines.owners import UNOWNED, Owners, session_of
from refcoord.lines.replay import FileOwnership, Step, ToolEdit, replay
from refcoord.lines.traces import count_lines, share_shown
from refcoord.lines.versions import Version, read_file
from refcoord.lines.weave import unchanged
from refcoord.system.files import file_version, stamp

# What replaying a step costs besides its content, in bytes of content.
_STEP_COST = 16 << 10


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

    def read(self, path: str, default_owner: str, clean_version: str | None) -> File:
        """Replay one file. `clean_version` is its stamp if git has just called it unchanged."""
        journal = FileJournal(self._clone.tree, path)
        committed = self._entries.get(path)
        base = self._texts.get(path, [])
        file = File(path=path, committed=committed, version=file_version(journal.file))
        at = time.time()
        version, data = read_file(journal.file, limits.JOURNAL_FILE_BYTES)
        is_clean = clean_version == file.version == file_version(journal.file)
        names = journal.names(STEP)
        try:
            ownership, replayed = load_ownership(journal)
            steps = {n: load_observations(journal, n) for n in names if n not in replayed}
        except DamagedJournalError:
            ownership, steps = None, {}
            file.damage = "its journal is damaged"
        if is_clean and version.mode and not committed:  # git has come to ignore it
            ownership, steps = None, {}
        if version.is_large and (ownership or steps or not is_clean):
            version = journal.look_once()
        elif data is not None and not is_clean and version.id != _last_id(ownership, steps):
            journal.keep(version, data)
        is_first = ownership is None
        file.ownership = ownership = ownership or FileOwnership(weave=unchanged(base), losses=[])
        file.mode = self._recorded_mode(version.mode, committed)

        # What a hook has added since the file was read waits for the next reader.
        later = {name for name, seen in steps.items() if at < seen[-1].at <= time.time()}
        observations = [seen for name in steps if name not in later for seen in steps[name]]
        observations.sort(key=lambda seen: seen.at)
        timeline = self._timeline(journal, observations, default_owner, is_first=is_first)
        snapshot = (
            journal.store.snapshot(version)
            if data is None
            else Snapshot(mode=version.mode, data=data)
        )
        work = base if is_clean or not snapshot else self._converter.clean(path, snapshot, base)
        if version.is_large:
            _respell(ownership, timeline, _spellings_of(version, journal.file), work)
        by = self._attribute(path, version, at, default_owner)
        last = max([at, *(step.at for step in timeline)])
        timeline.append(Step(at=last, text=work, by=by, version=version, mode=file.mode))

        known = list(map(id, ownership.losses))
        waiting = replay(
            ownership, timeline, base, committed.mode if committed else "", time.time()
        )
        if any(id(loss) not in known for loss in ownership.losses):
            self._drop_committed_losses(path, ownership)
        for loss in ownership.losses:
            if loss.is_news and self._may_tell:
                loss.is_news = False
                self.lost.setdefault(loss.session or TERMINAL, []).append(path)
        later |= _still_announced(steps, waiting, at)
        save_ownership(journal, ownership, [name for name in names if name not in later])
        return file

    def _timeline(
        self,
        journal: FileJournal,
        observations: list[Observation],
        default_owner: str,
        *,
        is_first: bool,
    ) -> list[Step]:
        path = journal.path
        committed = self._entries.get(path)
        base = self._texts.get(path, [])
        texts: dict[tuple[str, str], list[str] | None] = {}

        def lines_of(version: Version | None) -> list[str] | None:
            if version is None:
                return base
            if (key := (version.mode, version.id)) not in texts:
                snapshot = journal.store.snapshot(version)
                texts[key] = self._converter.clean(path, snapshot, base) if snapshot else None
            return texts[key]

        timeline: list[Step] = []
        for seen in _within_budget(observations):
            version, edit = seen.version, seen.announced
            # A large file cannot be compared with the committed one.
            is_as_committed = is_first and not (timeline or seen.by) and is_large(base)
            text = base if is_as_committed and version and version.is_large else lines_of(version)
            if text is None:
                continue
            is_tools = seen.by is not None and bool(seen.by.call)
            by = None if is_tools else seen.by
            step = Step(
                at=seen.at,
                text=text,
                by=by or self._attribute(path, version, seen.at, default_owner),
                ends=seen.by if is_tools else None,
                version=version,
                mode=self._recorded_mode(version.mode, committed) if version else "",
            )
            if edit:
                after = lines_of(edit.outcome) if edit.outcome else None
                step.announces = ToolEdit(by=edit.by, before=text, after=after, hunks=edit.hunks)
            timeline.append(step)
        return timeline

    def _attribute(
        self, path: str, version: Version | None, seen_at: float, default_owner: str
    ) -> Attribution:
        """Attribute a change that no hook has reported, by the commands that ran at its time."""
        tree = self._clone.tree
        moment = (version and version.changed_at) or seen_at
        running = (
            [] if tree.is_integrating() else self._clone.commands.running_at(moment, tree.name)
        )
        by = Candidates(running, moment).attribute(path)
        return by or Attribution(authors=(default_owner,), aware=(default_owner,))

    def _drop_committed_losses(self, path: str, ownership: FileOwnership) -> None:
        """Lines have not vanished if a commit that HEAD has just left holds them."""
        git = self._clone.git
        earlier = {e.blob: e for e in recent_entries(git, path)}
        for counts in map(count_lines, read_entries(git, earlier).values()):
            ownership.losses = [x for x in ownership.losses if share_shown(x.traces, counts) < 1]

    def _recorded_mode(self, mode: str, committed: Entry | None) -> str:
        usual = committed.mode if committed else FILE_MODE
        if {mode, usual} != {FILE_MODE, EXECUTABLE_MODE}:
            return mode
        if self._trusts_modes is None:
            self._trusts_modes = (
                self._clone.git.maybe("config", "--bool", "core.fileMode") != "false"
            )
        return mode if self._trusts_modes else usual


def _last_id(ownership: FileOwnership | None, steps: dict[str, list[Observation]]) -> str:
    versions = [ownership and ownership.version, *(seen[-1].version for seen in steps.values())]
    return versions[-1].id if versions[-1] else ""


def _still_announced(
    steps: dict[str, list[Observation]], waiting: list[ToolEdit], now: float
) -> set[str]:
    """The steps whose edit may yet be made, as when the person is asked for permission."""
    attributions = [id(edit.by) for edit in waiting]
    return {
        name
        for name, (seen, *_) in steps.items()
        if seen.announced
        and id(seen.announced.by) in attributions
        and now < seen.at + limits.EDIT_WAITS
    }


def _within_budget(observations: list[Observation]) -> list[Observation]:
    """Join one author's successive changes, if replaying each would take too long."""
    sizes = (_STEP_COST + (seen.version.size if seen.version else 0) for seen in observations)
    if (
        sum(size for size in sizes if size <= limits.JOURNAL_FILE_BYTES + _STEP_COST)
        <= limits.REPLAY_BYTES
    ):
        return observations
    kept: list[Observation] = []
    for seen in observations[:-1]:
        last = kept[-1] if kept else None
        if last and last.version and seen.version and last.version.id == seen.version.id:
            continue
        if last and last.by and seen.by and last.by.authors == seen.by.authors:
            kept.pop()
        kept.append(Observation(at=seen.at, version=seen.version, by=seen.by))
    return [*kept, observations[-1]]


def _spellings_of(version: Version, file: str) -> list[list[str]]:
    """The lines that stand for a large file: by content, and as the first journal had it."""
    names = (version.id, " ".join(map(str, stamp(file)[1:3])))
    return [
        to_lines(Snapshot(mode=version.mode, data=name.encode(), is_large=True)) for name in names
    ]


def _respell(
    ownership: FileOwnership, timeline: list[Step], spellings: list[list[str]], work: list[str]
) -> None:
    """Spell a large file alike everywhere. Once committed, it goes by git's id for it."""
    if is_large(work):
        ownership.weave = [
            (mark, work[0] if [text] in spellings else text, owners)
            for mark, text, owners in ownership.weave
        ]
        for step in timeline:
            step.text = work if step.text in spellings else step.text
