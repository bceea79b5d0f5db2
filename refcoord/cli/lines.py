"""The commands that show whose uncommitted changes are whose: `status` and `diff`."""

from typing import Annotated

import typer

from refcoord.claims.arguments import path_target
from refcoord.cli.call import Call, Result
from refcoord.core.model import Target
from refcoord.core.text import plain

Paths = Annotated[
    list[str] | None, typer.Argument(metavar="PATH...", help="A file, folder or glob.")
]


def status(call: Call, paths: Paths = None) -> Result:
    """Show the dirty files by owner, with shared ones marked."""
    from refcoord.cli import lines_output
    from refcoord.lines.share import select

    context = call.context()
    files = select(context, targets_of(call, paths))
    sessions = {session.session: session for session in call.clone.sessions.own()}
    call.notes += [
        f"{plain(f.path)} counts as unowned: {f.damage}" for f in files.values() if f.damage
    ]
    data = {
        "session": call.actor.session,
        "files": [lines_output.file_data(f) for f in files.values()],
    }
    return Result(
        lines_output.by_owner(
            list(files.values()), call.actor, sessions, call.first_prompts(), context.now
        ),
        data,
    )


def diff(call: Call, paths: Paths = None) -> Result:
    """Show this session's uncommitted changes as a patch."""
    from refcoord.cli import lines_output
    from refcoord.lines import question
    from refcoord.lines.answers import preview
    from refcoord.lines.share import patch_of

    context = call.context()
    share, doubts = preview(context, targets_of(call, paths))
    patch = patch_of(call.clone, share)
    if doubts:
        heading = "Not shown, and a commit would ask about them first:"
        call.notes.append("\n".join([heading, *question.describe(context, doubts)]))
    call.notes += lines_output.clash_notes(share)
    asked = question.as_data(doubts, share.names)
    data = {"files": list(share.parts), "patch": patch, "question": asked}
    return Result(lines_output.printable(patch), data)


def targets_of(call: Call, paths: list[str] | None) -> list[Target]:
    return [path_target(call.tree, path, follow_last_link=False) for path in paths or []]
