"""Judging commits against the claims: the part that the git hooks and CI share."""

from __future__ import annotations

from refcoord.core import messages
from refcoord.core.errors import GitError
from refcoord.core.hints import PATHS_IN_A_HINT, Hints
from refcoord.core.model import Actor, Claim, Verdict
from refcoord.core.paths import file_target
from refcoord.core.policy import blocking_claim, is_free
from refcoord.core.text import plain
from refcoord.git.history import Change, differing
from refcoord.git.run import Git
from refcoord.guards.exemptions import HOLDERS_COMMIT, CheckContext, Finding, exemption_for
from refcoord.view.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.core.config import Settings


def findings_in(
    git: Git, view: View, settings: Settings, change: Change, actor: Actor | None, now: float
) -> list[Finding]:
    """The files of a change that are under a claim which binds the actor, or bypass the inbox."""
    found: list[tuple[str, Claim | None]] = [
        (path, claim)
        for path in sorted(change.paths)
        if (claim := blocking_claim(view.claims.covering(path), actor, now))
    ]
    if settings.paths.inbox:
        from refcoord.guards.inbox import direct_changes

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
    view: View, settings: Settings, findings: list[Finding], check_context: CheckContext
) -> list[Finding]:
    """Give each finding its exemption, if it has one. A holder's own commit is no finding."""
    notices = view.edits.merge_conflict_notices() if findings else []
    for finding in findings:
        finding.exemption = exemption_for(finding, check_context, notices, settings)
    return [finding for finding in findings if finding.exemption != HOLDERS_COMMIT]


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
                continue  # A partial clone lacks that commit's files, so it exempts nothing.
            findings = [f for f in findings if f.is_local or f.path in changed]
    return findings


def describe_finding(found: Finding, now: float) -> str:
    commit = f" Commit {found.commit[:10]} changes it." if found.commit else ""
    exemption = f" It passes because {found.exemption}." if found.exemption else ""
    if found.repeats:
        return (
            f"Commit {found.commit[:10]} folds {plain(found.repeats)} into {plain(found.path)} "
            f"a second time.{exemption} Drop that commit. If it holds other fragments too, queue "
            "those again: refcoord inbox requeue --help"
        )
    if found.claim is None:
        return (
            f"{plain(found.path)} is an inbox file, changed only by fragments.{commit}{exemption}"
        )
    return messages.claimed(found.path, found.claim, now) + commit + exemption


def verdict_on(findings: list[Finding], action: str, hints: Hints, now: float) -> Verdict:
    blocked = {finding.path: finding for finding in findings if not finding.exemption}
    exempt = {f.path: f for f in findings if f.path not in blocked}
    verdict = Verdict(notes=messages.listing([describe_finding(f, now) for f in exempt.values()]))
    if blocked:
        facts = messages.listing([describe_finding(finding, now) for finding in blocked.values()])
        claimed = [file_target(f.path) for f in blocked.values() if f.claim][:PATHS_IN_A_HINT]
        ways = [messages.ways_past_claim(hints, claimed)] if claimed else []
        direct = [f.path for f in blocked.values() if not (f.claim or f.repeats)]
        ways += [messages.ways_past_inbox(hints, path) for path in direct[:1]]
        verdict.refusal = "\n".join([f"this {action} is refused.", *facts, *ways])
    return verdict
