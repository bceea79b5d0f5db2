"""Asking a session about doubtful changes, and remembering what it answers (spec L12)."""

from enum import Enum

from refcoord.clone.context import Context
from refcoord.core.model import PERSON, Target
from refcoord.git.blobs import index_entries
from refcoord.lines import question
from refcoord.lines.after_command import catch_up
from refcoord.lines.doubts import PROBABLE, Doubt, disown, doubts_in, known_others, take
from refcoord.lines.journal import digest
from refcoord.lines.owners import UNOWNED, Owners
from refcoord.lines.reader import File
from refcoord.lines.reassign import changing_owners
from refcoord.lines.share import Share, named_files, require_separable, share_in, share_of
from refcoord.view.commands import Command
from refcoord.view.state import Topic


class Answer(Enum):
    WITH = "with"
    WITHOUT = "without"


def whole_share(context: Context, targets: list[Target], answer: Answer | None) -> Share:
    """The actor's share, once nothing is left out unasked. Raises `QuestionError` until then."""
    clone = context.clone
    # A `git add` may stand earlier in the command line that is now committing.
    answer_by_adding(context, clone.commands.running(context.actor.session, clone.tree.name))
    share = share_of(context, targets)
    doubts = _doubts(context, share.files)
    require_separable(context, share, targets, _owners_by_file(doubts))
    named = [] if answer is Answer.WITHOUT else named_files(context, targets, list(share.files))
    by_name = _answered_by_name(context, doubts, named)
    if by_name or (answer and _unanswered(context, doubts)):
        _record(context, sorted({doubt.path for doubt in doubts}), named, answer)
        share = share_of(context, targets)
        doubts = _doubts(context, share.files)
    if asked := _unanswered(context, doubts):
        raise question.QuestionError(asked)
    return share


def preview(context: Context, targets: list[Target]) -> tuple[Share, list[Doubt]]:
    """What a commit of these targets would take, and what it would ask about. Records nothing."""
    files = share_of(context, targets).files
    for path in named_files(context, targets, list(files)):
        _take_named(context, files[path])
    return share_in(files, context.actor.names), _unanswered(context, _doubts(context, files))


def answer_by_adding(context: Context, commands: list[Command]) -> None:
    """Make the session's own the probable changes that these commands gave `git add` by name.

    Only a file that is staged as it stands counts: the call may have failed, or be yet to come.
    """
    git = context.clone.git
    if named := sorted({path for command in commands for path in command.known_effects().added}):
        staged = set(index_entries(git, named)).intersection(named)
        staged -= set(git.fields("diff", "--name-only", "-z", "--no-renames", "--no-relative"))
        if staged:
            catch_up(context)
            _record(context, sorted(staged), sorted(staged), None)


def _record(context: Context, paths: list[str], named: list[str], answer: Answer | None) -> None:
    actor = context.actor
    taken: list[Doubt] = []
    declined: list[Doubt] = []
    with changing_owners(context.clone, context.now, paths) as files:
        for path, file in files.items():
            if path in named:
                _take_named(context, file)
            if not (answer and file.ownership):
                continue
            asked = _unanswered(context, _doubts(context, {path: file}))
            if answer is Answer.WITH:
                take(file.ownership, asked, actor.authors)
                taken += asked
            else:
                disown(file.ownership, asked, actor.names)
                # Disowned lines may have joined the person's beside them.
                declined += asked + _doubts(context, {path: file})
    with context.clone.db:
        for doubt in declined:
            context.clone.told.first_time(Topic.DECLINED, _key(context, doubt), now=context.now)
        _tell_owners(context, taken)


def _take_named(context: Context, file: File) -> None:
    if file.ownership:
        doubts = _answered_by_name(context, _doubts(context, {file.path: file}), [file.path])
        take(file.ownership, doubts, context.actor.authors)


def _answered_by_name(context: Context, doubts: list[Doubt], named: list[str]) -> list[Doubt]:
    """The probable changes in these files. A name says nothing of others' lines beneath them."""
    return [
        doubt
        for doubt in doubts
        if doubt.path in named
        and doubt.reason == PROBABLE
        and not known_others(doubt, context.actor.names)
    ]


def _doubts(context: Context, files: dict[str, File]) -> list[Doubt]:
    if context.actor.kind == PERSON:
        return []
    live = {s.session for s in context.clone.sessions.own() if s.is_live(context.now)}
    return [
        doubt
        for path, file in files.items()
        if file.ownership
        for doubt in doubts_in(path, file.ownership, context.actor.names, live)
    ]


def _unanswered(context: Context, doubts: list[Doubt]) -> list[Doubt]:
    """The doubts that the session has not declined."""
    told = context.clone.told
    return [doubt for doubt in doubts if not told.has(Topic.DECLINED, _key(context, doubt))]


def _key(context: Context, doubt: Doubt) -> str:
    """What stays the same about a change while lines around it come and go."""
    change = ascii([doubt.path, doubt.owners, sorted(line[:2] for line in doubt.lines)])
    return f"{context.actor.session} {digest(change)}"


def _owners_by_file(doubts: list[Doubt]) -> set[tuple[str, Owners]]:
    return {(doubt.path, doubt.owners) for doubt in doubts}


def _tell_owners(context: Context, taken: list[Doubt]) -> None:
    paths: dict[str, set[str]] = {}
    for doubt in taken:
        for name in known_others(doubt, context.actor.names) - {UNOWNED}:
            paths.setdefault(name, set()).add(doubt.path)
    for name, lost in paths.items():
        text = question.taken_along(context.actor.session, sorted(lost))
        context.clone.sessions.notify(name, text, context.now)
