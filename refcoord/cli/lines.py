"""The commands that show whose uncommitted changes are whose: `status` and `diff`."""

from typing import Annotated

import typer

from refcoord.claims.arguments import resolve_targets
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
        lines_output.by_owner(list(files.values()), call.actor, sessions, context.now), data
    )


def diff(call: Call, paths: Paths = None) -> Result:
    """Show this session's uncommitted changes as a patch."""
    from refcoord.cli import lines_output
    from refcoord.lines import share as shares

    share = shares.share_of(call.context(), targets_of(call, paths))
    patch = shares.patch_of(call.clone, share)
    call.notes += shares.uncertain_notes(share, call.hints) + lines_output.clash_notes(share)
    return Result(lines_output.printable(patch), {"files": list(share.parts), "patch": patch})


def targets_of(call: Call, paths: list[str] | None) -> list[Target]:
    return resolve_targets(call.tree, paths or [], [], follow_last_link=False)
