"""The `commit` command."""

from typing import Annotated

import typer

from refcoord.cli.call import Call, Result
from refcoord.cli.claims import published
from refcoord.cli.lines import Paths, targets_of
from refcoord.core.text import count, shell_word


def commit(
    call: Call,
    messages: Annotated[
        list[str], typer.Option("--message", "-m", metavar="MSG", help="Each makes a paragraph.")
    ],
    paths: Paths = None,
    release: Annotated[
        bool, typer.Option("--release", help="Also release the claims on them.")
    ] = False,
    branch: Annotated[
        str,
        typer.Option(metavar="NAME", help="Move the lines to this branch, off the default one."),
    ] = "",
) -> Result:
    """Commit this session's lines, and leave everyone else's as they are."""
    from refcoord.actions.commit import commit_own

    targets = targets_of(call, paths)
    call.touch_session()
    done = commit_own(call.context(), "\n\n".join(messages), targets, branch)
    call.notes += done.notes
    where = shell_word(done.branch) if done.branch else "the detached HEAD"
    text = f"Committed {count(len(done.paths), 'file')} to {where} as {done.commit[:10]}"
    data = {"commit": done.commit, "branch": done.branch, "files": done.paths}
    if not release:
        return Result(f"{text}.", data)
    from refcoord.actions.release import release_committed

    with call.network("Releasing") as network:
        claims, outcome = release_committed(call.context(), done.paths, network)
    text += f", and released {count(len(claims), 'claim')}"
    result = published(call, text, claims, outcome, confirmed=not (claims and outcome.unsent))
    result.data |= data
    return result
