"""The commands that take changes over or away: `adopt`, `discard` and `worktree`."""

import time
from typing import Annotated

import typer

from refcoord.cli import output
from refcoord.cli.call import Call, Result
from refcoord.cli.claims import Reason, reason_to_force
from refcoord.cli.lines import Paths, targets_of
from refcoord.core.errors import DONE, REFUSED, UNCONFIRMED, UsageError
from refcoord.core.text import count, file_list, shell_word

Force = Annotated[bool, typer.Option("--force", help="Even from a live session. Needs -m.")]


def adopt(
    call: Call,
    paths: Paths = None,
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="SESSION", help="All of one session's, with its claims."),
    ] = None,
    clashes: Annotated[
        bool, typer.Option("--clashes", help="Only lines that this session changed too.")
    ] = False,
    uncertain: Annotated[
        bool, typer.Option("--uncertain", help="Only what changed during its commands.")
    ] = False,
    force: Force = False,
    reason: Reason = "",
) -> Result:
    """Make the uncommitted changes in these paths, or of one session, this session's."""
    from refcoord.claims.edits import review
    from refcoord.lines import reassign

    if sum([clashes, uncertain, source is not None]) > 1:
        raise UsageError("give only one of --clashes, --uncertain and --from.")
    if not paths and source is None:
        raise UsageError("name the paths, or a session with --from.")
    extent = reassign.Extent["CLASHES" if clashes else "UNCERTAIN" if uncertain else "ALL"]
    targets = targets_of(call, paths)
    because = reason_to_force(force, reason, "owner")
    context = call.context_for_work()
    if source is None:
        files = reassign.adopt(context, targets, extent, because)
        taken = reassign.Adopted(files=files, claims=[], uncertain=[])
    else:
        taken = reassign.adopt_from(context, source, targets, because)
    review(call.clone)
    if taken.uncertain:
        command = context.hints.command("adopt --uncertain", *taken.uncertain)
        call.notes.append(
            f"Some changes to {file_list(taken.uncertain)} only happened during that session's "
            f"commands, and stay uncertain. If they belong to the work: {command}"
        )
    claimed = f", and {count(len(taken.claims), 'claim')}" if taken.claims else ""
    data = {
        "files": taken.files,
        "claims": [output.claim_data(claim, context.now) for claim in taken.claims],
    }
    return Result(f"Adopted the changes in {count(len(taken.files), 'file')}{claimed}.", data)


def discard(
    call: Call,
    owner: Annotated[str, typer.Argument(metavar="SESSION", help="Whose changes to drop.")],
    paths: Paths = None,
    force: Force = False,
    reason: Reason = "",
) -> Result:
    """Drop one session's uncommitted changes, and keep everyone else's."""
    from refcoord.actions.commit_builder import commit_lock, require_settled
    from refcoord.lines import discard as discarding

    targets = targets_of(call, paths)
    because = reason_to_force(force, reason, "owner")
    require_settled(call.clone)
    with commit_lock(call.clone):
        context = call.context_for_work()
        done = discarding.discard(context, owner, targets, because)
    lines = [f"Discarded the changes of session {owner} in {count(len(done.files), 'file')}."]
    rescue = context.hints.command("rescue", *done.files) if done.files else ""
    if rescue:
        lines.append(f"To bring them back: {rescue}")
    for why in dict.fromkeys(done.kept.values()):
        kept = [path for path, cause in done.kept.items() if cause == why]
        lines.append(f"Kept in {file_list(kept)}: {why}.")
    data = {
        "files": done.files,
        "kept": [{"path": path, "why": why} for path, why in done.kept.items()],
        "rescue": rescue,
    }
    return Result("\n".join(lines), data, DONE if done.files else REFUSED)


def worktree(
    call: Call,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A new or existing branch.")],
    paths: Paths = None,
) -> Result:
    """Open a branch in a worktree, move this session's changes there, and claim these paths."""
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
