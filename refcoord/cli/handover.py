"""The commands that take changes over or away: `adopt` and `worktree`."""

import time
from typing import Annotated

import typer

from refcoord.cli import output
from refcoord.cli.call import Call, Result
from refcoord.cli.claims import Reason, reason_to_force
from refcoord.cli.lines import Paths, targets_of
from refcoord.core.errors import DONE, UNCONFIRMED, UsageError
from refcoord.core.text import count, shell_word


def adopt(
    call: Call,
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="A file, folder or glob.")],
    clashes: Annotated[
        bool, typer.Option("--clashes", help="Only lines that this session changed too.")
    ] = False,
    uncertain: Annotated[
        bool, typer.Option("--uncertain", help="Only what changed during its commands.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Even from a live session. Needs -m.")
    ] = False,
    reason: Reason = "",
) -> Result:
    """Make the uncommitted changes in these paths this session's."""
    from refcoord.claims.edits import review
    from refcoord.lines import reassign

    if clashes and uncertain:
        raise UsageError("give --clashes or --uncertain, not both.")
    extent = reassign.Extent["CLASHES" if clashes else "UNCERTAIN" if uncertain else "ALL"]
    targets = targets_of(call, paths)
    because = reason_to_force(force, reason, "owner")
    taken = reassign.adopt(call.context_for_work(), targets, extent, because)
    review(call.clone)
    return Result(f"Adopted the changes in {count(len(taken), 'file')}.", {"files": taken})


def worktree(
    call: Call,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new branch.")],
    paths: Paths = None,
) -> Result:
    """Open a worktree and branch that hold these paths, and move this session's changes there."""
    from refcoord.actions.worktree import open_worktree

    targets = targets_of(call, paths)
    call.touch_session()
    with call.network("Claiming") as network:
        opened = open_worktree(call.context(), name, targets, network)
    call.notes += opened.notes
    claims = opened.grant.claims if opened.grant else []
    is_pending = opened.grant is not None and not opened.grant.confirmed
    if is_pending:
        call.notes.append("The remote has not confirmed the claim. To try again: refcoord sync")
    text = (
        f"Opened branch {shell_word(name)} with {count(len(claims), 'claim')} and the changes to "
        f"{count(len(opened.carried), 'file')}. Go on there: cd {shell_word(opened.root)}"
    )
    data = {
        "path": opened.root,
        "branch": name,
        "carried": opened.carried,
        "claims": [output.claim_data(claim, time.time()) for claim in claims],
    }
    return Result(text, data, UNCONFIRMED if is_pending else DONE)
