"""Reading the journal's files, of this version and the first, and saving a file's ownership."""

from __future__ import annotations

import os

from refcoord.core import limits
from refcoord.core.errors import RefcoordError
from refcoord.core.model import Attribution, Struct, Version
from refcoord.lines.journal import (
    HISTORY,
    OWNERSHIP,
    STEP,
    VERSION,
    AnnouncedEdit,
    FileJournal,
    Observation,
    stored_version,
)
from refcoord.lines.owners import Owners
from refcoord.lines.versions import PRIVATE
from refcoord.system import fast
from refcoord.system.files import write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from refcoord.lines.losses import Loss
    from refcoord.lines.replay import FileOwnership
    from refcoord.lines.weave import Weave

_SIGNS_OF_DAMAGE = (ValueError, LookupError, TypeError)


class DamagedJournalError(Exception):
    """A journal file cannot be read."""


class KeptVersion(Struct):
    """An entry of a file's history."""

    path: str
    at: int
    version: Version
    # None if the hook that saw it did not know.
    authors: Owners | None
    cause: str
    # When it was last seen; `at` is when it was first.
    last_at: int = 0
    # Whether it was since removed on purpose, set aside or dismissed.
    is_accounted_for: bool = False


def load_history(journal: FileJournal) -> list[KeptVersion]:
    """Each version of the file that was kept, oldest first. Its content may have been dropped."""
    return _parse_history(journal.read(HISTORY) or b"")


def compact_history(journal: FileJournal) -> None:
    """Rewrite a history with each version once, and none whose content is gone."""
    before = journal.read(HISTORY)
    if before is None:
        return
    lines: list[list[object]] = []
    for kept in _parse_history(before):
        if os.path.exists(journal.store.place(kept.version.id)):
            facts = [stored_version(kept.version), kept.authors, kept.cause]
            lines += [[kept.path, at, *facts] for at in dict.fromkeys((kept.at, kept.last_at))]
            if kept.is_accounted_for:
                lines.append([kept.path])
    after = "".join(f"\n{fast.dumps(line)}" for line in lines).encode()
    if after and after == before:
        return
    # Hooks append without the lock.
    after += (journal.read(HISTORY) or b"")[len(before) :]
    if after:
        write_atomically(os.path.join(journal.folder, HISTORY), after, PRIVATE)
    else:
        journal.remove(HISTORY)


def _parse_history(content: bytes) -> list[KeptVersion]:
    found: dict[tuple[str, int], KeptVersion] = {}
    for line in content.split(b"\n"):
        try:
            path, *facts = fast.loads(line.decode())
            if not facts:
                for earlier in found.values():
                    earlier.is_accounted_for = True
                continue
            at, stored, authors, cause = facts
            version = _version(stored)
        except _SIGNS_OF_DAMAGE:
            continue  # a line that a kill cut short costs only itself
        kept = found.pop((version.id, version.permissions), None)
        if not kept or (kept.authors is None and authors is not None):
            authors = authors and tuple(authors)
            kept = KeptVersion(path=path, at=at, version=version, authors=authors, cause=cause)
        kept.last_at = at
        kept.is_accounted_for = False
        found[version.id, version.permissions] = kept
    return list(found.values())


def load_seen(journal: FileJournal, name: str) -> Version | None:
    try:
        facts, inline = _read(journal, name)
        return _version(facts["file"]) if "file" in facts else inline[0]
    except _SIGNS_OF_DAMAGE:
        return None  # a damaged note is as good as none


def load_observations(journal: FileJournal, name: str) -> list[Observation]:
    """Read a step. Raises `DamagedJournalError`."""
    try:
        facts, inline = _read(journal, name)
        if "author" in facts:
            return _first_version_step(name, facts, inline)
        seen = Observation(
            at=float(facts["at"]),
            version=facts["file"] and _version(facts["file"]),
            by=facts["by"] and _attribution(facts["by"]),
        )
        if edit := facts.get("announced"):
            seen.announced = AnnouncedEdit(
                by=_attribution(edit["by"]),
                outcome=edit["outcome"] and _version(edit["outcome"]),
                hunks=edit["hunks"] and [tuple(hunk) for hunk in edit["hunks"]],
            )
        return [seen]
    except _SIGNS_OF_DAMAGE as error:
        raise DamagedJournalError from error


def load_ownership(journal: FileJournal) -> tuple[FileOwnership | None, list[str]]:
    """Read the ownership, and the names of the steps in it. Raises `DamagedJournalError`."""
    from refcoord.lines.replay import FileOwnership

    try:
        facts, _ = _read(journal, OWNERSHIP)
        if not facts:
            return None, []
        ownership = FileOwnership(
            weave=_weave(facts["weave"]),
            losses=[_loss(journal, stored) for stored in facts["losses"]],
            mode_owners=tuple(facts["mode_owners"]),
            mode=facts["mode"],
            version=_version(facts["file"]) if facts.get("file") else None,
            seen_at=facts.get("seen_at", 0),
            applied_calls=tuple(facts.get("applied", ())),
            causes=facts.get("causes", {}),
        )
        return ownership, facts["folded"]
    except _SIGNS_OF_DAMAGE as error:
        raise DamagedJournalError from error


def save_ownership(journal: FileJournal, ownership: FileOwnership, replayed: list[str]) -> None:
    """Save the ownership, and delete the steps that are now in it.

    It names those, so that a kill before they are gone repeats none.
    """
    if ownership.owners or ownership.losses or set(journal.names(STEP)).difference(replayed):
        facts = {
            "weave": ownership.weave,
            "losses": [_stored_loss(journal, loss) for loss in ownership.losses],
            "mode_owners": ownership.mode_owners,
            "mode": ownership.mode,
            "file": ownership.version and stored_version(ownership.version),
            "seen_at": ownership.seen_at,
            "applied": ownership.applied_calls,
            "causes": ownership.causes,
            "folded": replayed,
        }
        journal.write(OWNERSHIP, facts)
    else:
        journal.remove(OWNERSHIP)
    for name in replayed:
        journal.remove(name)


def _read(journal: FileJournal, name: str) -> tuple[dict[str, Any], list[Version]]:
    """Read a file's facts. The first version put contents after them, which move to the store."""
    content = journal.read(name)
    if content is None:
        return {}, []
    _, header, rest = content.split(b"\n", 2)
    facts, *layout = fast.loads(header.decode())
    if not isinstance(facts, dict):
        raise ValueError("not a journal file")
    # A newer release's file would otherwise count as damaged, and be replaced.
    if (version := facts.get("version", 1)) > VERSION:
        raise RefcoordError(
            f"a newer refcoord wrote this clone's journal (version {version}). Upgrade refcoord."
        )
    [shapes] = layout
    if sum(size for _, size, _ in shapes) != len(rest):
        raise ValueError("cut short")
    inline = []
    for mode, size, is_large in shapes:
        inline.append(_first_version_content(journal, mode, rest[:size], is_large=is_large))
        rest = rest[size:]
    return facts, inline


def _first_version_content(
    journal: FileJournal, mode: str, data: bytes, *, is_large: bool
) -> Version:
    if is_large:
        return Version(mode=mode, id=data.decode(), size=limits.JOURNAL_FILE_BYTES + 1)
    if not mode:
        return Version(mode="")
    version = Version(mode=mode, id=journal.store.put(data), size=len(data))
    journal.keep(version, data)
    return version


def _first_version_step(
    name: str, facts: dict[str, Any], inline: list[Version]
) -> list[Observation]:
    at = int(name.split("-")[1]) / 1e9
    after, *before = inline
    author = facts["author"]
    by = Attribution(authors=(author,), aware=(author,), call=name if facts["deliberate"] else "")
    return [
        Observation(at=at, version=before[0] if before else None),
        Observation(at=at, version=after, by=by),
    ]


def _version(stored: Any) -> Version:
    mode, version_id, size, permissions, changed_at = stored
    return Version(
        mode=mode, id=version_id, size=size, permissions=permissions, changed_at=changed_at
    )


def _attribution(stored: Any) -> Attribution:
    return Attribution(
        authors=tuple(stored["authors"]),
        cause=stored["cause"],
        aware=tuple(stored["aware"]),
        call=stored["call"],
    )


def _stored_loss(journal: FileJournal, loss: Loss) -> dict[str, object]:
    loss.weave_id = loss.weave_id or journal.store.put(fast.dumps(loss.load_weave()).encode())
    return {
        "session": loss.session,
        "weave_id": loss.weave_id,
        "file": loss.version and stored_version(loss.version),
        "traces": loss.traces,
        "lines": loss.lines,
        "mode": loss.mode,
        "at": loss.at,
        "by": loss.by,
        "cause": loss.cause,
        "is_news": loss.is_news,
        "by_itself": loss.by_itself,
    }


def _loss(journal: FileJournal, stored: Any) -> Loss:
    from refcoord.lines.losses import Loss, lost_changes
    from refcoord.lines.weave import committed_text, unchanged

    def load_weave() -> Weave:
        if "weave" in stored:
            return _weave(stored["weave"])
        return _weave(fast.loads((journal.store.get(stored["weave_id"]) or b"[]").decode()))

    loss = Loss(
        session=stored["session"],
        load_weave=load_weave,
        weave_id=stored.get("weave_id", ""),
        version=_version(stored["file"]) if stored.get("file") else None,
        traces=[tuple(trace) for trace in stored.get("traces", ())],
        lines=stored.get("lines", 0),
        mode=stored.get("mode", ""),
        at=stored["at"],
        by=tuple(stored.get("by", ())),
        cause=stored.get("cause", ""),
        is_news=stored["is_news"],
        by_itself=stored["by_itself"],
    )
    if "weave" in stored:  # the first version kept no traces
        weave = load_weave()
        loss.traces, loss.lines = lost_changes(
            weave, unchanged(committed_text(weave)), loss.session
        )
    return loss


def _weave(stored: Any) -> Weave:
    return [(mark, text, tuple(owners)) for mark, text, owners in stored]
