"""The `rescue` command."""

from typing import Annotated

import typer

from refcoord.cli import output
from refcoord.cli.call import Call, Result
from refcoord.cli.lines import Paths, targets_of
from refcoord.core.errors import DONE, REFUSED
from refcoord.core.text import span


def rescue(
    call: Call,
    paths: Paths = None,
    only_list: Annotated[
        bool, typer.Option("--list", help="Only show what can be rescued.")
    ] = False,
) -> Result:
    """Bring back uncommitted work that has vanished, without overwriting newer work."""
    from refcoord.lines import rescue as rescuing

    context = call.context()
    jobs = rescuing.losses(context, targets_of(call, paths))
    if not only_list:
        rescuing.rescue(call.clone, jobs, context.now)
    rows = [
        {
            "path": job.path,
            "session": job.session or "unowned",
            "lost": f"{span(context.now - job.lost_at)} ago",
            "outcome": job.outcome,
            "copy": job.copy,
        }
        for job in jobs
    ]
    if any(job.outcome == rescuing.SET_ASIDE for job in jobs):
        call.notes.append("Newer work is on the same lines. Merge what was set aside by hand.")
    code = DONE if all(job.outcome in ("", rescuing.RESTORED) for job in jobs) else REFUSED
    data = {"files": [vars(job) | {"lost_at": output.timestamp(job.lost_at)} for job in jobs]}
    return Result(output.table(rows) if rows else "There is nothing to rescue.", data, code)
