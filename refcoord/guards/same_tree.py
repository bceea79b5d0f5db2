"""Whether a write may touch others' lines in its own tree, told without replaying the journal.

Nearly every write ends here. `guards.overwrite` judges the rest.
"""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.clone.ignores import is_ignored
from refcoord.core import limits
from refcoord.core.model import Actor, Edit, Verdict
from refcoord.core.policy import is_anothers
from refcoord.lines.intent import Intent, Outcome, foresee
from refcoord.lines.journal import OWNERSHIP, STEP, FileJournal
from refcoord.lines.versions import content_id, read_file
from refcoord.system.files import file_version
from refcoord.view.state import Topic

# Each write of another session has the steps before it replayed, so theirs are among the last.
_STEPS_READ = 20


def meet_lines(context: Context, path: str, intent: Intent | None, edits: list[Edit]) -> Verdict:
    """Judge a write by its file's uncommitted lines. `edits` are the open ones in this tree."""
    clone = context.clone
    if intent is None and clone.settings.guard.overlap != "refuse":
        return Verdict(notes=[])
    journal = FileJournal(clone.tree, path)
    tree = clone.tree.name
    own = [edit for edit in edits if not is_anothers(edit, context.actor)]
    is_as_left = file_version(journal.file) in [edit.version for edit in own]
    is_shared = len(own) < len(edits) or (
        not is_as_left and _has_unlisted_work(journal, context.actor, is_listed=bool(own))
    )
    is_whole = intent is not None and not intent.replacements
    if not (is_shared or is_whole or is_as_left):
        return Verdict(notes=[])

    version, data = read_file(journal.file, limits.JOURNAL_FILE_BYTES)
    outcome = foresee(intent, data or b"") if intent else None
    has_no_unowned = not version.mode or (
        is_as_left and clone.told.has(Topic.NO_UNOWNED_LINES, tree, version.id, ascii(path))
    )
    may_drop_unowned = is_whole and not has_no_unowned and _removes_lines(data, outcome)
    if may_drop_unowned and not is_shared:
        has_no_unowned = is_ignored(clone, path) or _is_committed(context, path, data)
    verdict = Verdict(notes=[])
    if is_shared or (may_drop_unowned and not has_no_unowned):
        from refcoord.guards.overwrite import judge_write

        verdict, has_no_unowned = judge_write(context, path, intent, outcome, version)
    if has_no_unowned and outcome and outcome.data is not None and not verdict.refusal:
        which = (tree, content_id(outcome.data), ascii(path))
        clone.told.first_time(Topic.NO_UNOWNED_LINES, *which, now=context.now)
    return verdict


def _has_unlisted_work(journal: FileJournal, actor: Actor, *, is_listed: bool) -> bool:
    """Whether the journal may hold work that has no open edit, as when a second hook never ran."""
    names = journal.names((OWNERSHIP, STEP))
    if OWNERSHIP in names and not is_listed:
        return True
    if not (steps := [name for name in names if name != OWNERSHIP]):
        return False
    from refcoord.lines.journal_files import DamagedJournalError, load_observations

    try:
        seen = [one for name in steps[-_STEPS_READ:] for one in load_observations(journal, name)]
    except DamagedJournalError:
        return True
    made = [one.announced.by if one.announced else one.by for one in seen]
    own = {"", *actor.names, *actor.authors}
    return any(by and not own.issuperset(by.authors) for by in made)


def _removes_lines(data: bytes | None, outcome: Outcome | None) -> bool:
    if data is None or outcome is None or outcome.data is None:
        return True
    remaining = iter(outcome.data.splitlines())
    return not all(line in remaining for line in data.splitlines())


def _is_committed(context: Context, path: str, data: bytes | None) -> bool:
    """Whether HEAD has this very content. Unlike a status, it does not read the index."""
    if data is None:
        return False
    return context.clone.git.raw("cat-file", "blob", f"HEAD:{path}", ok=(0, 128)) == data
