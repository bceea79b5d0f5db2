"""What an agent's write meets (spec G1-G6).

A write that meets nothing costs two index look-ups. All else is loaded only when it is needed.
"""

from __future__ import annotations

from refcoord.rules.decisions import COMPATIBLE, barrier, bearing, is_free, is_left_behind, is_live
from refcoord.rules.model import CONFLICT, Actor, Claim, Verdict
from refcoord.rules.paths import FILE, file_target, is_storable, matches_any
from refcoord.storage.clone import Clone

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.ops.tree.recording import Intent


def before_write(
    clone: Clone, actor: Actor, path: str, folder: str, now: float, intent: Intent | None = None
) -> Verdict:
    """Judge a write to `path` by an agent whose shell stands in `folder`."""
    if clone.has_messages(now):
        from refcoord.ops.peers.receiving import stop_on

        if refusal := stop_on(clone, actor, path, now):
            return Verdict(refusal=refusal, notes=[])
    if is_free(path, clone.settings):
        return Verdict(notes=[])
    if matches_any(clone.settings.paths.inbox, path) or clone.has_fragments(path):
        from refcoord.ops.inbox.guard import meet_inbox

        if refusal := meet_inbox(clone, actor, path, intent, folder, now):
            return Verdict(refusal=refusal, notes=[])
    claims = [claim for claim in clone.claims.covering(path) if is_live(claim, now)]
    if holder := barrier(claims, actor, now):
        return _meet_claim(clone, actor, path, holder, folder, now)
    verdict, tree = Verdict(notes=[]), clone.tree.name
    edits = [e for e in clone.edits.of_file(path) if bearing(e, actor, tree, now) != COMPATIBLE]
    if edits or any(is_left_behind(claim, actor) for claim in claims):
        from refcoord.ops.guards.overlaps import meet_edits

        verdict = meet_edits(clone, actor, path, edits, claims, folder, now)
    if not (claims or verdict.refusal) and matches_any(clone.settings.paths.exclusive, path):
        return _claim_exclusive(clone, actor, path, verdict, folder, now)
    return verdict


def claim_refusal(clone: Clone, actor: Actor, path: str, folder: str, now: float) -> str:
    """The part of the judgement that needs to remember nothing."""
    holder = barrier(clone.claims.covering(path), actor, now)
    if holder is None or is_free(path, clone.settings):
        return ""
    return _meet_claim(clone, actor, path, holder, folder, now).refusal


def _meet_claim(
    clone: Clone, actor: Actor, path: str, claim: Claim, folder: str, now: float
) -> Verdict:
    from refcoord.rules import messages
    from refcoord.storage.ignores import is_ignored

    # `claim` turns down an ignored file, so only a folder or glob can cover one.
    if claim.kind != FILE and is_ignored(clone, path):
        return Verdict(notes=[])
    if clone.tree.may_have_conflicts():
        from refcoord.ops.guards.encounters import tell
        from refcoord.storage.repository.status import conflicted_files

        if path in conflicted_files(clone.git):
            tell(clone, actor, claim, path, CONFLICT, now)
            return Verdict(notes=[messages.conflict_allowed(path, claim, now)])
    ways = messages.ways_past_claim(messages.shell_in(folder, clone.tree.root), [file_target(path)])
    return Verdict(refusal=f"{messages.claimed(path, claim, now)}\n{ways}", notes=[])


def _claim_exclusive(
    clone: Clone, actor: Actor, path: str, verdict: Verdict, folder: str, now: float
) -> Verdict:
    from refcoord.ops.claims.stake import ClaimConflictError, Request, stake
    from refcoord.rules import messages
    from refcoord.rules.decisions import default_lifetime
    from refcoord.storage.ignores import is_ignored

    if not is_storable(path) or is_ignored(clone, path):
        return verdict
    request = Request(
        targets=[file_target(path)],
        lifetime=default_lifetime(actor, clone.settings),
        reason="editing an exclusive path",
        automatic=True,
        branch=clone.branch,
        tree=clone.tree.name,
    )
    try:
        stake(clone, actor, request, now)
    except ClaimConflictError as error:
        return _meet_claim(clone, actor, path, error.conflicts[0][1], folder, now)
    verdict.notes.append(messages.auto_claimed(path))
    return verdict
