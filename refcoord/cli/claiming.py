"""The commands that publish: `claim`, `release`, `sync` and `prune`."""

import math
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from refcoord.cli import present
from refcoord.cli.call import Call, Result
from refcoord.cli.looking import Features
from refcoord.errors import DONE, ERROR, REFUSED, UNCONFIRMED, UsageError
from refcoord.ops.replication import freshness
from refcoord.ops.targets import feature_target, path_target, resolve_targets
from refcoord.rules import limits, messages
from refcoord.rules.model import Claim
from refcoord.rules.text import count, parse_duration, plain, span

if TYPE_CHECKING:
    from refcoord.ops.replication.sync import Outcome

Reason = Annotated[str, typer.Option("--message", "-m", metavar="WHY", help="Shown to everyone.")]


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
    from refcoord.ops.claims import claim as claiming
    from refcoord.ops.claims.stake import ClaimConflictError
    from refcoord.ops.slips import likely_slips

    targets = resolve_targets(call.tree, paths or [], features or [])
    request = claiming.make_request(
        call.clone,
        call.actor,
        targets,
        checked_reason(reason),
        None if ttl is None else parse_duration(ttl),
        force=force,
    )
    patience = parse_duration(timeout) if timeout is not None else math.inf if wait else 0
    call.notes += claiming.drop_ignored(call.clone, request)
    actor = call.attend()
    try:
        with call.network("Waiting for the claim" if patience else "Claiming") as attendance:
            grant = claiming.claim(call.clone, actor, request, attendance, time.time() + patience)
    except ClaimConflictError as error:
        ways = messages.ways_past_claim(call.shell, targets)
        rivals = [present.claim_data(rival, time.time()) for _, rival in error.conflicts]
        data = {"status": "refused", "error": str(error), "conflicts": rivals}
        return Result(f"{error}\nNothing was claimed. {ways}", data, REFUSED, failed=True)
    now = time.time()
    call.notes += claiming.work_in_the_way(call.clone, actor, targets, now)
    call.notes += likely_slips(call.tree, targets)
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
    from refcoord.ops.claims import release as releasing

    named = [(name, path_target(call.tree, name)) for name in names or []]
    named += [(feature, feature_target(feature)) for feature in features or []]
    if bool(named) == everything:
        raise UsageError("name the paths or claim ids to release, or else give --all.")
    with call.network("Releasing") as attendance:
        claims, outcome = releasing.release(
            call.clone, call.actor, named, checked_reason(reason), attendance
        )
    done = f"Released {_names(claims)}" if claims else "This session holds no claims"
    return published(call, done, claims, outcome, confirmed=not (claims and outcome.unsent))


def sync(call: Call) -> Result:
    """Fetch, verify, merge and publish."""
    from refcoord.ops.replication import sync as syncing

    clone, _ = call.clone, call.actor
    with call.network() as attendance:
        outcome = syncing.sync(clone, syncing.Plan(thorough=True), attendance)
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
    from refcoord.ops.claims import release as releasing

    with call.network("Pruning") as attendance:
        dropped, outcome = releasing.prune(call.clone, attendance)
    done = f"Dropped {count(len(dropped), 'expired claim')}"
    return published(call, done, dropped, outcome, confirmed=not outcome.failure)


def checked_reason(reason: str) -> str:
    if len(reason) > limits.REASON_CHARS:
        raise UsageError(f"the message is over {limits.REASON_CHARS} characters. Shorten it.")
    return plain(reason).strip()


def _names(claims: list[Claim]) -> str:
    names = [messages.target_name(claim.target) for claim in claims]
    return (
        ", ".join(names) if len(names) <= 5 else f"{', '.join(names[:3])} and {len(names) - 3} more"
    )


def published(
    call: Call, done: str, claims: list[Claim], outcome: "Outcome", *, confirmed: bool
) -> Result:
    listed = [present.claim_data(claim, time.time()) for claim in claims]
    return _reported(
        call, done, {"session": call.actor.session, "claims": listed}, outcome, confirmed=confirmed
    )


def shared(call: Call, done: str, data: dict[str, Any]) -> Result:
    """Publish what a command has recorded, and say whether the remote has it."""
    from refcoord.ops.replication.sync import Fetch, Plan, sync

    with call.network() as attendance:
        outcome = sync(call.clone, Plan(fetch=Fetch.IF_NEEDED), attendance)
    return _reported(call, done, data, outcome, confirmed=not outcome.unsent)


def _reported(
    call: Call, done: str, data: dict[str, Any], outcome: "Outcome", *, confirmed: bool
) -> Result:
    call.notes += messages.listing(outcome.warnings)
    if confirmed:
        return Result(f"{done}.", data | {"status": "confirmed"})
    if outcome.failure:
        freshness.keep_syncing(call.clone, time.time())
    why = outcome.failure or (
        "this clone is read-only" if outcome.listed else "its key is unlisted"
    )
    text = f"{done} in this clone, unconfirmed by the remote ({why}). To try again: refcoord sync"
    return Result(text, data | {"status": "pending", "cause": why}, UNCONFIRMED)
