"""A write over uncommitted lines of another session, a sibling subagent or the person."""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.core import limits
from refcoord.core.model import OPEN, Verdict, Version
from refcoord.git.snapshots import FILE_MODE, Snapshot
from refcoord.git.status import conflicted_files
from refcoord.guards import overwrite_messages as messages
from refcoord.lines.apply import apply_edit
from refcoord.lines.intent import Intent, Outcome
from refcoord.lines.journal import digest
from refcoord.lines.overwritten import ChangedLine, changed_lines, counts_whole, overwritten
from refcoord.lines.owners import UNOWNED, Owners, is_certain, session_of, subagent_of
from refcoord.lines.ownership import examine
from refcoord.lines.reader import converter_for
from refcoord.lines.weave import ADDED, Weave, committed_text, owners_in
from refcoord.view.state import Topic


def judge_write(
    context: Context, path: str, intent: Intent | None, outcome: Outcome | None, version: Version
) -> tuple[Verdict, bool]:
    """Judge a write to the file in this `version`. Also say if it surely leaves no unowned line."""
    clone = context.clone
    file = examine(clone, context.now, [path], every_line=True).get(path)
    if file is None or file.ownership is None:
        return Verdict(notes=[]), file is None
    is_whole = intent is not None and not intent.replacements
    others = _others_among(context, file.parties)
    # What a merge has brought has no owner either.
    if is_whole and UNOWNED in file.parties and not clone.tree.is_integrating():
        others.append(UNOWNED)
    if not others or (clone.tree.may_have_conflicts() and path in conflicted_files(clone.git)):
        return Verdict(notes=[]), UNOWNED not in file.parties
    if clone.settings.guard.overlap == "refuse" and (
        at_work := [owner for owner in others if messages.is_at_work(context, owner)]
    ):
        return Verdict(refusal=messages.locked(context, path, at_work), notes=[]), False
    if intent and version.is_large:
        outcome = Outcome(data=None)  # it counts whole
    if outcome is None:
        return Verdict(notes=[]), False
    before = file.ownership.weave
    after = _weave_after(context, path, before, outcome)
    hit = [line for line in overwritten(before, after) if _is_theirs(context, line, others)]
    verdict = _stop_once(context, path, hit)
    if hit and not verdict.refusal:
        _go_ahead(context, path, hit, before, after)
    return verdict, UNOWNED not in owners_in(after)


def _others_among(context: Context, parties: Owners) -> list[str]:
    """The other sessions that surely have changes, and the running siblings of a subagent."""
    actor = context.actor
    certain = [party for party in parties if is_certain(party)]
    others = [party for party in certain if party not in actor.names and not subagent_of(party)]
    if actor.subagent:
        edits = context.clone.edits.of_session(actor.session)
        running = {edit.subagent for edit in edits if edit.state == OPEN} - {"", actor.subagent}
        others += [
            party
            for party in certain
            if session_of(party) == actor.session and subagent_of(party) in running
        ]
    return others


def _weave_after(context: Context, path: str, weave: Weave, outcome: Outcome) -> Weave:
    text = []
    if outcome.data is not None:
        is_large = len(outcome.data) > limits.JOURNAL_FILE_BYTES
        snapshot = Snapshot(mode=FILE_MODE, data=outcome.data, is_large=is_large)
        text = converter_for(context.clone, [path]).clean(path, snapshot, committed_text(weave))
    return apply_edit(weave, text, context.actor.authors, deliberate=True, within=outcome.hunks)


def _is_theirs(context: Context, line: ChangedLine, others: list[str]) -> bool:
    """Whether a line is worth a stop. Of a line that two sessions changed, either may be last."""
    if _has_hand_in(context, line) and (line.owner == UNOWNED or line.mark != ADDED):
        return False
    return line.owner in others


def _has_hand_in(context: Context, line: ChangedLine) -> bool:
    return set(context.actor.authors).issubset(line.owners)


def _stop_once(context: Context, path: str, hit: list[ChangedLine]) -> Verdict:
    if not (new := _not_met_before(context, path, hit)):
        return Verdict(notes=[])
    if context.clone.settings.guard.overlap == "note":
        return Verdict(notes=[messages.note(context, path, new)])
    return Verdict(refusal=messages.stop(context, path, new), notes=[])


def _go_ahead(
    context: Context, path: str, hit: list[ChangedLine], before: Weave, after: Weave
) -> None:
    """Let the writer go on with the lines that it rewrites, and tell their sessions.

    A session whose lines are removed hears of that as a loss.
    """
    had = {line.change for line in changed_lines(before)}
    rewritten = [
        line
        for line in changed_lines(after)
        if line.change not in had and _has_hand_in(context, line)
    ]
    _not_met_before(context, path, rewritten)
    unaware = {line.owner for line in hit if not _has_hand_in(context, line)}
    for owner in unaware.intersection(line.owner for line in rewritten):
        if owner != UNOWNED and not subagent_of(owner):
            context.clone.sessions.notify(owner, messages.notice(context, path), context.now)


def _not_met_before(context: Context, path: str, lines: list[ChangedLine]) -> list[ChangedLine]:
    """Record that the writer has met these lines, and return those that are new to it."""
    clone = context.clone
    writer = (context.actor.session, context.actor.subagent, clone.tree.name, ascii(path))

    def key_of(line: ChangedLine) -> str:
        which = "" if counts_whole(line) else f"{line.place} {line.mark}{line.text}"
        return digest(f"{line.owner} {which}")

    with clone.db:
        new = {
            key
            for key in set(map(key_of, lines))
            if clone.told.first_time(Topic.LINE_MET, *writer, key, now=context.now)
        }
    return [line for line in lines if key_of(line) in new]
