"""Recording what an editing tool does to a file. It runs on every write, so it only copies."""

from __future__ import annotations

import os
import time

from refcoord.clone.context import Context
from refcoord.clone.ignores import is_ignored
from refcoord.core import limits
from refcoord.core.model import OPEN, Actor, Attribution, Edit, Struct, Version
from refcoord.core.paths import is_storable
from refcoord.core.policy import is_free
from refcoord.git.snapshots import FILE_MODE
from refcoord.lines.intent import Intent, as_stored, foresee
from refcoord.lines.journal import AnnouncedEdit, FileJournal, Observation
from refcoord.lines.versions import content_id, read_file
from refcoord.system.files import file_version

_WATCHED_FILES = 200


class PastEdit(Struct):
    """An edit that a conversation made before our hooks saw it."""

    file: str
    # The text that it wrote or replaced.
    text: str
    at: float | None


def before_edit(context: Context, path: str, intent: Intent | None, call_id: str = "") -> None:
    """Keep the file, and record what the tool will make of it. The second hook may never run."""
    clone = context.clone
    if is_ignored(clone, path):
        return
    journal = FileJournal(clone.tree, path)
    stamp = file_version(journal.file)
    at = time.time()
    before, data = journal.look()
    announced = _announce(journal, tool_call(context.actor, call_id), intent, before, data)
    journal.add(Observation(at=at, version=before, announced=announced))
    # An open edit that exists keeps its version, by which a change behind its back is noticed.
    if not clone.edits.is_open(context.actor, clone.tree.name, path):
        note_edit(context, path, stamp)


def after_edit(context: Context, path: str, intent: Intent | None, call_id: str = "") -> None:
    """Record that the tool has written the file."""
    clone = context.clone
    journal = FileJournal(clone.tree, path)
    by = tool_call(context.actor, call_id)
    stamp = file_version(journal.file)
    at = time.time()
    after, data = read_file(journal.file)
    # Asking may start git, and the first hook has asked if it kept this content.
    was_foreseen = os.path.isdir(journal.folder) and _is_kept(journal, after.id)
    if not was_foreseen and is_ignored(clone, path):
        return
    if data is not None:
        journal.keep(after, data, by)
    if intent and intent.original is not None and data is not None:
        # The tool may have found other text than the first hook did, which nobody else has seen.
        found = as_stored(intent.original, data)
        if not _is_kept(journal, content_id(found)):
            original = _keep(journal, found, after, None)
            announced = _announce(journal, by, intent, original, found)
            journal.add(Observation(at=at, version=original, announced=announced))
    journal.add(Observation(at=at, version=after, by=by))
    with clone.db:
        clone.disclosure.allow_paths([path], context.now)
        note_edit(context, path, stamp)


def record_own_write(journal: FileJournal, by: Attribution) -> None:
    """Record a change that refcoord itself has just made to a file."""
    at = time.time()
    journal.add(Observation(at=at, version=journal.look(by)[0], by=by))


def tool_call(actor: Actor, call_id: str = "") -> Attribution:
    """Attribute a change that the actor makes on purpose, to lines that it has in view."""
    call = f"{actor.session} {actor.subagent} {call_id}"
    return Attribution(authors=actor.authors, aware=tuple(actor.names), call=call)


def note_edit(context: Context, path: str, version: str) -> None:
    """Let other sessions, and other machines, see that the file is being changed."""
    clone = context.clone
    if is_storable(path) and not is_free(path, clone.settings):
        edit = Edit(
            session=context.actor.session,
            session_kind=context.actor.kind,
            subagent=context.actor.subagent,
            tree=clone.tree.name,
            branch=clone.branch,
            path=path,
            state=OPEN,
            at=int(context.now),
            version=version,
        )
        clone.edits.put([edit])


def look_after_files(context: Context) -> None:
    """If a file of the session's has changed behind its back, find out whether work is gone."""
    clone = context.clone
    known = clone.edits.versions(context.actor.session, clone.tree.name, _WATCHED_FILES)
    root = os.path.join(clone.tree.root, "")
    if changed := [
        path for path, versions in known.items() if file_version(root + path) not in versions
    ]:
        from refcoord.lines.ownership import examine

        examine(clone, context.now, changed)


def _announce(
    journal: FileJournal,
    by: Attribution,
    intent: Intent | None,
    before: Version,
    data: bytes | None,
) -> AnnouncedEdit:
    outcome = foresee(intent, data or b"") if intent and not before.is_large else None
    if outcome is None or len(outcome.data or b"") > limits.JOURNAL_FILE_BYTES:
        return AnnouncedEdit(by=by)
    if outcome.data is None:
        return AnnouncedEdit(by=by, outcome=Version(mode=""))
    return AnnouncedEdit(
        by=by, outcome=_keep(journal, outcome.data, before, by), hunks=outcome.hunks
    )


def _is_kept(journal: FileJournal, version_id: str) -> bool:
    return os.path.isfile(journal.store.place(version_id))


def _keep(journal: FileJournal, data: bytes, like: Version, by: Attribution | None) -> Version:
    """Keep a content that the client has told of, as the file that is otherwise `like` this."""
    version = Version(
        mode=like.mode or FILE_MODE,
        id=content_id(data),
        size=len(data),
        permissions=like.permissions,
    )
    journal.keep(version, data, by)
    return version
