"""The commands that only read: `who`, `list` and `log`."""

import time
from typing import Annotated

import typer

from refcoord.cli import present
from refcoord.cli.call import Call, Result
from refcoord.errors import DONE, REFUSED
from refcoord.ops.claims import survey
from refcoord.ops.targets import resolve_targets
from refcoord.rules import messages
from refcoord.rules.model import Ending, Target
from refcoord.rules.text import quoted, span

Cached = Annotated[bool, typer.Option("--cached", help="Do not fetch first.")]
Features = Annotated[
    list[str] | None, typer.Option("--feature", metavar="ID", help="A feature id, such as F-004.")
]


def who(
    call: Call,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="A file, folder or glob.")
    ] = None,
    features: Features = None,
    cached: Cached = False,
) -> Result:
    """Show who holds or edits these paths; exit 3 if one is someone else's."""
    targets = resolve_targets(call.tree, paths or [], features or [])
    now = freshen(call, cached, edits=True)
    found = survey.who(call.clone, call.actor, targets, now)
    rows = [present.claim_cells(claim, now) for claim in found.claims]
    rows += [present.edit_cells(edit, now) for edit in found.edits]
    data = {
        "session": call.actor.session,
        "taken": found.taken,
        "claims": [present.claim_data(claim, now) for claim in found.claims],
        "edits": [present.edit_data(edit, now) for edit in found.edits],
    }
    nobody = f"Nobody holds or edits {'that' if targets else 'anything'}."
    return Result(present.table(rows) if rows else nobody, data, REFUSED if found.taken else DONE)


def list_claims(call: Call, cached: Cached = False) -> Result:
    """List all claims, with contested and expired ones flagged."""
    now = freshen(call, cached)
    claims = call.clone.claims.all()
    contests = survey.contested(claims, now)
    rows, data = [], []
    for claim in claims:
        wins = contests.get((claim.clone, claim.id))
        row = present.claim_cells(claim, now) | {"id": claim.id}
        if wins is not None:
            row["state"] = f"contested ({'wins' if wins else 'loses'})"
        rows.append(row)
        data.append(present.claim_data(claim, now) | {"contested": wins is not None})
    return Result(present.table(rows) if rows else "There are no claims.", {"claims": data})


def log(
    call: Call,
    most: Annotated[int, typer.Option("--limit", "-n", min=1, help="Show this many.")] = 50,
    cached: Cached = False,
) -> Result:
    """Show recent claims, releases and takeovers, newest first."""
    now = freshen(call, cached)
    rows, data = [], []
    for happening in survey.history(call.clone, most):
        subject = happening.subject
        ending = subject if isinstance(subject, Ending) and happening.action != "claimed" else None
        cause, commit = (ending.cause, ending.commit_id) if ending else ("", "")
        reason = subject.reason if ending or not isinstance(subject, Ending) else ""
        rows.append(
            {
                "path": messages.target_name(Target(kind=subject.kind, text=subject.text)),
                "event": happening.action
                + (f" ({cause})" if cause not in ("", "released") else ""),
                "when": f"{span(now - happening.at)} ago",
                **present.owner_cells(subject),
                "commit": commit[:10],
                "reason": reason and quoted(reason),
            }
        )
        data.append(
            {
                "event": happening.action,
                "at": present.timestamp(happening.at),
                "path": subject.text,
                "kind": subject.kind,
                **present.owner_data(subject),
                "cause": cause or None,
                "commit": commit or None,
                "reason": reason,
            }
        )
    return Result(present.table(rows) if rows else "Nothing has happened yet.", {"events": data})


def freshen(call: Call, cached: bool, *, edits: bool = False) -> float:
    """Fetch unless told not to, note what the view may be missing, and return the time.

    With `edits`, also ask git what has become of this clone's own.
    """
    clone, _ = call.clone, call.actor
    if cached or not clone.is_writable:
        call.notes += messages.listing(clone.problems())
    else:
        from refcoord.ops.replication.sync import Plan, sync

        with call.network() as attendance:
            outcome = sync(clone, Plan(push=False, presence=edits), attendance)
        call.notes += messages.listing(outcome.warnings)
    now = time.time()
    if failure := clone.db.get("failure"):
        call.notes.append(messages.old_view(clone.db.get("fetched_at", 0), failure, now))
    return now
