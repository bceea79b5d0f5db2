"""Recording what an editing tool does to a file. This runs on every write, so it only copies."""

from __future__ import annotations

import os

from refcoord.clone.context import Context
from refcoord.clone.ignores import is_ignored
from refcoord.core.model import OPEN, Actor, Edit, Struct
from refcoord.core.paths import is_storable
from refcoord.core.policy import is_free
from refcoord.git.snapshots import FILE_MODE, Snapshot, take_snapshot
from refcoord.lines.journal import STEP, FileJournal, ObservedChange
from refcoord.system.files import file_version

_STEPS_BEFORE_REPLAY = 50
_WATCHED_FILES = 200


class Intent(Struct):
    """What the client says that its tool did: wrote `new`, or put it in place of `old`."""

    new: str
    old: str | None = None
    everywhere: bool = False
    # The text that the tool found, if the client tells.
    original: str | None = None


class PastEdit(Struct):
    """An edit that a conversation made before our hooks saw it."""

    file: str
    # The text that it wrote or replaced.
    text: str
    at: float | None


def before_edit(context: Context, path: str) -> None:
    if not is_ignored(context.clone, path):
        FileJournal(context.clone.tree, path).keep(
            _token(context.actor), take_snapshot(context.clone.tree.absolute(path))
        )


def after_edit(context: Context, path: str, intent: Intent | None) -> None:
    clone = context.clone
    journal = FileJournal(clone.tree, path)
    file = clone.tree.absolute(path)
    token = _token(context.actor)
    before = journal.kept(token)
    if before is None and is_ignored(clone, path):
        return
    version = file_version(file)
    after = take_snapshot(file)
    # When two sessions write at once the file shows both, and only the client knows which is whose.
    if intent and not after.is_large and (before is None or journal.was_touched_since(token)):
        before, after = _as_intended(intent, before, after)
    journal.add(
        ObservedChange(author=context.actor.session, before=before, after=after, deliberate=True)
    )
    journal.forget(token)
    with clone.db:
        clone.disclosure.allow_paths([path], context.now)
        note_edit(context, path, version)
    if len(journal.names(STEP)) > _STEPS_BEFORE_REPLAY:
        from refcoord.lines.ownership import examine

        examine(clone, context.now, [path])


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


def _token(actor: Actor) -> str:
    return f"{actor.session} {actor.subagent}"


def _as_intended(
    intent: Intent, before: Snapshot | None, found: Snapshot
) -> tuple[Snapshot | None, Snapshot]:
    def encode(text: str) -> bytes:
        # Clients edit a CRLF file as if it had plain line breaks.
        is_crlf = b"\r\n" in found.data and "\r\n" not in text
        return (text.replace("\n", "\r\n") if is_crlf else text).encode(errors="replace")

    mode = found.mode or FILE_MODE
    if intent.original is not None:
        before = Snapshot(
            mode=before.mode or mode if before else mode, data=encode(intent.original)
        )
    if intent.old is None:
        return before, Snapshot(mode=mode, data=encode(intent.new))
    if before is None or not intent.old or encode(intent.old) not in before.data:
        return before, found
    data = before.data.replace(
        encode(intent.old), encode(intent.new), -1 if intent.everywhere else 1
    )
    return before, Snapshot(mode=mode, data=data)
