"""The commands for a shared working tree: whose changes are whose, and acting on one's own."""

import time
from typing import Annotated

import typer

from refcoord.claims.arguments import resolve_targets
from refcoord.cli import output
from refcoord.cli.call import Call, Result
from refcoord.cli.claims import Reason, published, reason_to_force
from refcoord.core.errors import DONE, REFUSED, UNCONFIRMED, UsageError
from refcoord.core.model import Target
from refcoord.core.text import count, plain, shell_word, span

Paths = Annotated[
    list[str] | None, typer.Argument(metavar="PATH...", help="A file, folder or glob.")
]


def status(call: Call, paths: Paths = None) -> Result:
    """Show the dirty files by owner, with shared ones marked."""
    from refcoord.cli import lines_output
    from refcoord.lines.share import select

    context = call.context()
    files = select(context, _targets(call, paths))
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

    share = shares.share_of(call.context(), _targets(call, paths))
    patch = shares.patch_of(call.clone, share)
    call.notes += shares.uncertain_notes(share, call.hints) + lines_output.clash_notes(share)
    return Result(lines_output.printable(patch), {"files": list(share.parts), "patch": patch})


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

    targets = _targets(call, paths)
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
    targets = _targets(call, paths)
    because = reason_to_force(force, reason, "owner")
    taken = reassign.adopt(call.context_for_work(), targets, extent, because)
    review(call.clone)
    return Result(f"Adopted the changes in {count(len(taken), 'file')}.", {"files": taken})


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
    jobs = rescuing.losses(context, _targets(call, paths))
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


def worktree(
    call: Call,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new branch.")],
    paths: Paths = None,
) -> Result:
    """Open a worktree and branch that hold these paths, and move this session's changes there."""
    from refcoord.actions.worktree import open_worktree

    targets = _targets(call, paths)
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


def _targets(call: Call, paths: list[str] | None) -> list[Target]:
    return resolve_targets(call.tree, paths or [], [], follow_last_link=False)
