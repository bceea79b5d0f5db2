"""Judging commits against the claims: the part that the git hooks and CI share."""

from __future__ import annotations

from refcoord.errors import GitError
from refcoord.rules.decisions import barrier, is_free
from refcoord.rules.excuses import HOLDERS_COMMIT, Finding, Occasion, excuse
from refcoord.rules.model import CONFLICT, Actor, Claim
from refcoord.storage.repository.git import Git
from refcoord.storage.repository.history import Change, differing
from refcoord.storage.tables.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.rules.config import Settings


def findings_in(
    git: Git, view: View, settings: Settings, change: Change, actor: Actor | None, now: float
) -> list[Finding]:
    """The files of a change that are under a claim which binds the actor, or bypass the inbox."""
    found: list[tuple[str, Claim | None]] = [
        (path, claim)
        for path in sorted(change.paths)
        if (claim := barrier(view.claims.covering(path), actor, now))
    ]
    if settings.paths.inbox:
        from refcoord.ops.inbox.guard import direct_changes

        found += [(path, None) for path in direct_changes(git, settings, change)]
    return [
        Finding(
            path=path,
            claim=claim,
            commit=change.commit,
            email=change.email,
            author=change.author,
            authored=change.authored,
            committer_email=change.committer_email,
            resolved=path in change.resolved,
        )
        for path, claim in found
        if not is_free(path, settings)
    ]


def judge(
    view: View, settings: Settings, findings: list[Finding], occasion: Occasion
) -> list[Finding]:
    """Give each finding its excuse, if it has one. A holder's own commit is no finding at all."""
    conflicts = view.edits.encounters("cause = ?", CONFLICT) if findings else []
    for finding in findings:
        finding.excuse = excuse(finding, occasion, conflicts, settings)
    return [finding for finding in findings if finding.excuse != HOLDERS_COMMIT]


def less_shared(
    git: Git, findings: list[Finding], state: str, shared: list[str | None]
) -> list[Finding]:
    """Drop the files that end up as in a commit which other clones already have.

    Such a change only arrives from upstream, or backs an earlier one out.
    """
    for commit in filter(None, dict.fromkeys(shared)):
        if any(not finding.is_local for finding in findings):
            try:
                changed = differing(git, state, commit)
            except GitError:
                continue  # A partial clone lacks that commit's files, so it excuses nothing.
            findings = [f for f in findings if f.is_local or f.path in changed]
    return findings
