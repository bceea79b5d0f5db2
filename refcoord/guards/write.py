"""What an agent's write meets (spec G1-G6).

A write that meets nothing costs a few look-ups. All else is loaded only when it is needed.
"""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.core.model import MERGE_CONFLICT, Claim, Verdict
from refcoord.core.paths import FILE, file_target, is_storable, matches_any
from refcoord.core.policy import (
    blocking_claim,
    is_free,
    is_left_behind,
    is_live,
    is_open_in,
)
from refcoord.guards.same_tree import meet_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.lines.intent import Intent


def before_write(context: Context, path: str, intent: Intent | None = None) -> Verdict:
    """Judge an agent's write to `path`."""
    clone = context.clone
    actor = context.actor
    now = context.now
    if clone.has_directives(now):
        from refcoord.peers.deliver import stop_on

        if refusal := stop_on(clone, actor, path, now):
            return Verdict(refusal=refusal, notes=[])
    if is_free(path, clone.settings):
        return Verdict(notes=[])
    if matches_any(clone.settings.paths.inbox, path) or clone.has_fragments(path):
        from refcoord.guards.inbox import meet_inbox

        if refusal := meet_inbox(context, path, intent):
            return Verdict(refusal=refusal, notes=[])
    claims = [claim for claim in clone.claims.covering(path) if is_live(claim, now)]
    if holder := blocking_claim(claims, actor, now):
        return _meet_claim(context, path, holder)
    verdict = _meet_work(context, path, intent)
    if not verdict.refusal and (left := [c for c in claims if is_left_behind(c, actor)]):
        verdict.notes += _inherit_claims(context, path, left)
    if not (claims or verdict.refusal) and matches_any(clone.settings.paths.exclusive, path):
        return _claim_exclusive(context, path, verdict)
    return verdict


def claim_refusal(context: Context, path: str) -> str:
    """The refusal, if a claim blocks the write. Unlike `before_write`, it uses up no stop."""
    holder = blocking_claim(context.clone.claims.covering(path), context.actor, context.now)
    if holder is None or is_free(path, context.clone.settings):
        return ""
    return _meet_claim(context, path, holder).refusal


def _meet_work(context: Context, path: str, intent: Intent | None) -> Verdict:
    """Meet others' changes to the file: first those in this tree, then those elsewhere."""
    clone = context.clone
    edits = clone.edits.of_file(path)
    here = [edit for edit in edits if is_open_in(edit, clone.tree.name)]
    verdict = meet_lines(context, path, intent, here)
    if len(here) < len(edits) and clone.settings.guard.overlap == "refuse":
        from refcoord.guards.overlap import soft_lock

        if refusal := soft_lock(context, path, [edit for edit in edits if edit not in here]):
            return Verdict(refusal=refusal, notes=[])
    if not clone.is_changed_elsewhere(path):
        return verdict
    from refcoord.guards.conflicts import meet_work_elsewhere

    other = meet_work_elsewhere(context, path, intent, is_stopped=bool(verdict.refusal))
    refusal = "\n".join(filter(None, [verdict.refusal, other.refusal]))
    return Verdict(refusal=refusal, notes=verdict.notes + other.notes)


def _inherit_claims(context: Context, path: str, claims: list[Claim]) -> list[str]:
    from refcoord.core import messages

    leavers = sorted({claim.session for claim in claims})
    with context.clone.db:
        for claim in claims:
            claim.session = context.actor.session
            claim.session_kind = context.actor.kind
            context.clone.claims.renew(claim, claim.expires - claim.renewed, context.now)
    return [messages.inherited(path, session) for session in leavers]


def _meet_claim(context: Context, path: str, claim: Claim) -> Verdict:
    from refcoord.clone.ignores import is_ignored
    from refcoord.core import messages

    # `claim` turns down an ignored file, so only a folder or glob can cover one.
    if claim.kind != FILE and is_ignored(context.clone, path):
        return Verdict(notes=[])
    if context.clone.tree.may_have_conflicts():
        from refcoord.git.status import conflicted_files
        from refcoord.guards.overlap import send_overlap_notice

        if path in conflicted_files(context.clone.git):
            send_overlap_notice(context, claim, path, MERGE_CONFLICT)
            return Verdict(notes=[messages.conflict_allowed(path, claim, context.now)])
    ways = messages.ways_past_claim(context.hints, [file_target(path)])
    return Verdict(refusal=f"{messages.claimed(path, claim, context.now)}\n{ways}", notes=[])


def _claim_exclusive(context: Context, path: str, verdict: Verdict) -> Verdict:
    from refcoord.claims.local import ClaimConflictError, Request, claim_locally
    from refcoord.clone.ignores import is_ignored
    from refcoord.core import messages
    from refcoord.core.policy import default_lifetime

    clone = context.clone
    if not is_storable(path) or is_ignored(clone, path):
        return verdict
    request = Request(
        targets=[file_target(path)],
        lifetime=default_lifetime(context.actor, clone.settings),
        reason="editing an exclusive path",
        automatic=True,
        branch=clone.branch,
        tree=clone.tree.name,
    )
    try:
        claim_locally(clone, context.actor, request, context.now)
    except ClaimConflictError as error:
        return _meet_claim(context, path, error.conflicts[0][1])
    verdict.notes.append(messages.auto_claimed(path))
    return verdict
