"""The commands for claims: `who`, `list`, `log`, `claim`, `release`, `sync` and `prune`."""

import math
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from refcoord.claims import query
from refcoord.claims.arguments import feature_target, likely_typos, path_target, resolve_targets
from refcoord.cli import output
from refcoord.cli.call import Call, Result
from refcoord.core import limits, messages
from refcoord.core.errors import DONE, ERROR, REFUSED, UNCONFIRMED, UsageError
from refcoord.core.model import Claim, Ending, Target
from refcoord.core.text import count, parse_duration, plain, quoted, span
from refcoord.sync import trigger

if TYPE_CHECKING:
    from refcoord.sync.run import Outcome

Cached = Annotated[bool, typer.Option("--cached", help="Do not fetch first.")]
Features = Annotated[
    list[str] | None, typer.Option("--feature", metavar="ID", help="A feature id, such as F-004.")
]

Reason = Annotated[str, typer.Option("--message", "-m", metavar="WHY", help="Shown to everyone.")]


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
    found = query.who(call.context(), targets)
    rows = [output.claim_cells(claim, now) for claim in found.claims]
    rows += [output.edit_cells(edit, now) for edit in found.edits]
    data = {
        "session": call.actor.session,
        "taken": found.taken,
        "claims": [output.claim_data(claim, now) for claim in found.claims],
        "edits": [output.edit_data(edit, now) for edit in found.edits],
    }
    nobody = f"Nobody holds or edits {'that' if targets else 'anything'}."
    return Result(output.table(rows) if rows else nobody, data, REFUSED if found.taken else DONE)


def list_claims(call: Call, cached: Cached = False) -> Result:
    """List all claims, with contested and expired ones flagged."""
    now = freshen(call, cached)
    claims = call.clone.claims.all()
    contests = query.contested(claims, now)
    rows = []
    data = []
    for claim in claims:
        wins = contests.get((claim.clone, claim.id))
        row = output.claim_cells(claim, now) | {"id": claim.id}
        if wins is not None:
            row["state"] = f"contested ({'wins' if wins else 'loses'})"
        rows.append(row)
        data.append(output.claim_data(claim, now) | {"contested": wins is not None})
    return Result(output.table(rows) if rows else "There are no claims.", {"claims": data})


def log(
    call: Call,
    most: Annotated[int, typer.Option("--limit", "-n", min=1, help="Show this many.")] = 50,
    cached: Cached = False,
) -> Result:
    """Show recent claims, releases and takeovers, newest first."""
    now = freshen(call, cached)
    rows = []
    data = []
    for event in query.history(call.clone, most):
        subject = event.subject
        ending = subject if isinstance(subject, Ending) and event.action != "claimed" else None
        cause, commit = (ending.cause, ending.commit_id) if ending else ("", "")
        reason = subject.reason if ending or not isinstance(subject, Ending) else ""
        rows.append(
            {
                "path": messages.target_name(Target(kind=subject.kind, text=subject.text)),
                "event": event.action + (f" ({cause})" if cause not in ("", "released") else ""),
                "when": f"{span(now - event.at)} ago",
                **output.owner_cells(subject),
                "commit": commit[:10],
                "reason": reason and quoted(reason),
            }
        )
        data.append(
            {
                "event": event.action,
                "at": output.timestamp(event.at),
                "path": subject.text,
                "kind": subject.kind,
                **output.owner_data(subject),
                "cause": cause or None,
                "commit": commit or None,
                "reason": reason,
            }
        )
    return Result(output.table(rows) if rows else "Nothing has happened yet.", {"events": data})


def freshen(call: Call, cached: bool, *, edits: bool = False, branches: bool = False) -> float:
    """Fetch unless told not to, note what the view may be missing, and return the time.

    With `edits`, also ask git what has become of this clone's own. With `branches`, also
    download those that have moved.
    """
    clone = call.clone
    _ = call.actor  # a bad session name is reported before any fetch
    if cached or not clone.is_writable:
        call.notes += messages.listing(clone.problems())
    else:
        from refcoord.sync.run import SyncOptions, sync

        options = SyncOptions(push=False, presence=edits, branches=branches)
        with call.network() as network:
            outcome = sync(clone, options, network)
        call.notes += messages.listing(outcome.warnings)
    now = time.time()
    if failure := clone.state.failure:
        call.notes.append(messages.old_view(clone.state.fetched_at, failure, now))
    return now


def claim(
    call: Call,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="A file, folder or glob.")
    ] = None,
    features: Features = None,
    reason: Reason = "",
    ttl: Annotated[
        str | None, typer.Option(metavar="DURATION", help="How long it lasts, such as 2h.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait until it is free.")] = False,
    timeout: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Wait, but no longer than this.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Take it over. Needs -m.")] = False,
) -> Result:
    """Claim files, folders, globs or features: all of them or none."""
    from refcoord.actions import claim as claiming
    from refcoord.claims.local import ClaimConflictError

    targets = resolve_targets(call.tree, paths or [], features or [])
    request = claiming.make_request(
        call.context(),
        targets,
        reason_to_force(force, reason, "holder") or checked_reason(reason),
        None if ttl is None else parse_duration(ttl),
        force=force,
    )
    wait_seconds = parse_duration(timeout) if timeout is not None else math.inf if wait else 0
    call.notes += claiming.drop_ignored(call.clone, request)
    call.touch_session()
    try:
        with call.network("Waiting for the claim" if wait_seconds else "Claiming") as network:
            grant = claiming.claim(call.context(), request, network, time.time() + wait_seconds)
    except ClaimConflictError as error:
        ways = messages.ways_past_claim(call.hints, targets)
        rivals = [output.claim_data(rival, time.time()) for _, rival in error.conflicts]
        data = {"status": "refused", "error": str(error), "conflicts": rivals}
        return Result(f"{error}\nNothing was claimed. {ways}", data, REFUSED, failed=True)
    call.notes += claiming.work_in_the_way(call.context(), targets)
    call.notes += likely_typos(call.tree, targets)
    done = f"Claimed {_names(grant.claims)} for {span(request.lifetime)}"
    return published(call, done, grant.claims, grant.outcome, confirmed=grant.confirmed)


def release(
    call: Call,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="PATH|ID...", help="As `list` shows it.")
    ] = None,
    features: Features = None,
    everything: Annotated[bool, typer.Option("--all", help="All of this session's.")] = False,
    reason: Reason = "",
) -> Result:
    """End this session's claims, and record the branch and commit that carry the work."""
    from refcoord.actions import release as releasing

    named = [(name, path_target(call.tree, name)) for name in names or []]
    named += [(feature, feature_target(feature)) for feature in features or []]
    if bool(named) == everything:
        raise UsageError("name the paths or claim ids to release, or else give --all.")
    with call.network("Releasing") as network:
        claims, outcome = releasing.release(call.context(), named, checked_reason(reason), network)
    done = f"Released {_names(claims)}" if claims else "This session holds no claims"
    return published(call, done, claims, outcome, confirmed=not (claims and outcome.unsent))


def sync(call: Call) -> Result:
    """Fetch, verify, merge and publish."""
    from refcoord.sync import run as syncing

    clone = call.clone
    _ = call.actor  # a bad session name is reported before any fetch
    with call.network() as network:
        outcome = syncing.sync(clone, syncing.SyncOptions(thorough=True, branches=True), network)
    call.notes += messages.listing(outcome.warnings)
    live = clone.claims.count_live(time.time())
    data = {key: value for key, value in vars(outcome).items() if key != "warnings"}
    if outcome.failure:
        text = f"cannot sync: {outcome.failure}. Make `git fetch` work, then run: refcoord sync"
        code = UNCONFIRMED if outcome.unsent else ERROR
        return Result(text, data | {"error": text}, code, failed=True)
    text = f"{syncing.MODES[outcome.mode]}: {count(live, 'live claim')}."
    if outcome.restored:
        text += f" Restored {count(outcome.restored, 'record')} that the remote had lost."
    return Result(text, data | {"claims": live}, UNCONFIRMED if outcome.unsent else DONE)


def prune(call: Call) -> Result:
    """Drop expired claims, and records that no longer matter."""
    from refcoord.actions import release as releasing

    with call.network("Pruning") as network:
        dropped, outcome = releasing.prune(call.clone, network)
    done = f"Dropped {count(len(dropped), 'expired claim')}"
    return published(call, done, dropped, outcome, confirmed=not outcome.failure)


def reason_to_force(force: bool, reason: str, reader: str) -> str | None:
    """The reason that goes with `--force`, or None without that option."""
    checked = checked_reason(reason)
    if force and not checked:
        raise UsageError(
            f"--force needs a reason, which the {reader} will see. Add: -m 'the reason'"
        )
    return checked if force else None


def checked_reason(reason: str) -> str:
    if len(reason) > limits.REASON_CHARS:
        raise UsageError(f"the message is over {limits.REASON_CHARS} characters. Shorten it.")
    return plain(reason).strip()


def published(
    call: Call, done: str, claims: list[Claim], outcome: "Outcome", *, confirmed: bool
) -> Result:
    listed = [output.claim_data(claim, time.time()) for claim in claims]
    return _report(
        call, done, {"session": call.actor.session, "claims": listed}, outcome, confirmed=confirmed
    )


def shared(call: Call, done: str, data: dict[str, Any]) -> Result:
    """Publish what a command has recorded, and say whether the remote has it."""
    from refcoord.sync.run import Fetch, SyncOptions, sync

    with call.network() as network:
        outcome = sync(call.clone, SyncOptions(fetch=Fetch.IF_NEEDED), network)
    return _report(call, done, data, outcome, confirmed=not outcome.unsent)


def _names(claims: list[Claim]) -> str:
    names = [messages.target_name(claim.target) for claim in claims]
    return (
        ", ".join(names) if len(names) <= 5 else f"{', '.join(names[:3])} and {len(names) - 3} more"
    )


def _report(
    call: Call, done: str, data: dict[str, Any], outcome: "Outcome", *, confirmed: bool
) -> Result:
    call.notes += messages.listing(outcome.warnings)
    if confirmed:
        return Result(f"{done}.", data | {"status": "confirmed"})
    if outcome.failure:
        trigger.keep_syncing(call.clone, time.time())
    why = outcome.failure or (
        "this clone is read-only" if outcome.listed else "its key is unlisted"
    )
    text = f"{done} in this clone, unconfirmed by the remote ({why}). To try again: refcoord sync"
    return Result(text, data | {"status": "pending", "cause": why}, UNCONFIRMED)
