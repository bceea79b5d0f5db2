"""When a commit may change a file under someone else's claim (spec G7-G9)."""

from __future__ import annotations

from refcoord.core.model import HERE, PERSON, Actor, Claim, OverlapNotice, Struct
from refcoord.core.paths import normalize, wildcard_match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.core.config import Settings

HOLDERS_COMMIT = "the holder made the commit"
OWN_CLONE = "it is your own clone"
IN_CONFLICT = "it resolves a conflict"
HOLDERS_BRANCH = "this is the holder's branch"
LISTED_AUTHOR = "its author is listed in check.annotate_only"
ALREADY_MERGED = "it is already on the default branch"


class CheckContext(Struct):
    """Where a change is being judged."""

    branch: str
    default_branch: str
    # None in CI, where no session acts and only a commit's author tells who made it.
    actor: Actor | None = None
    own_email: str = ""
    merged: bool = False


class Finding(Struct):
    path: str
    # None for a direct change to an inbox file, or a second fold.
    claim: Claim | None
    # The fragments that the commit folds a second time, separated by spaces.
    repeats: str = ""
    commit: str = ""
    email: str = ""
    author: str = ""
    authored: int = 0
    committer_email: str = ""
    # Whether the index shows it as a conflict. A finished commit no longer does.
    resolved: bool = False
    # Why the change passes anyway; "" if it does not.
    exemption: str = ""

    @property
    def is_local(self) -> bool:
        return self.claim is not None and self.claim.clone == HERE


def exemption_for(
    finding: Finding,
    check_context: CheckContext,
    notices: list[OverlapNotice],
    settings: Settings,
) -> str:
    if finding.claim and (
        reason := _claim_exemption(finding, finding.claim, check_context, notices, settings)
    ):
        return reason
    listed = () if check_context.actor else settings.check.annotate_only
    authors = (finding.email, finding.author)
    if any(wildcard_match(pattern, author) for pattern in listed for author in authors):
        return LISTED_AUTHOR
    return ALREADY_MERGED if check_context.merged else ""


def _claim_exemption(
    finding: Finding,
    claim: Claim,
    check_context: CheckContext,
    notices: list[OverlapNotice],
    settings: Settings,
) -> str:
    if claim.clone == HERE and check_context.actor and check_context.actor.kind == PERSON:
        return OWN_CLONE
    # One's own email proves nothing: the holder may be another clone of the same person.
    if claim.clone != HERE and normalize(finding.email) == normalize(claim.email) != normalize(
        check_context.own_email
    ):
        return HOLDERS_COMMIT
    if finding.resolved or any(_reports(notice, finding, claim) for notice in notices):
        return IN_CONFLICT
    return HOLDERS_BRANCH if _is_holders_branch(claim, check_context, settings) else ""


def _reports(notice: OverlapNotice, finding: Finding, claim: Claim) -> bool:
    """Whether the holder has been told of a conflict that this commit may have been through.

    Rebasing and cherry-picking keep the author's date, so a later commit is new work.
    """
    makers = (normalize(finding.email), normalize(finding.committer_email))
    return (
        (notice.to_clone, notice.to_session) == (claim.clone, claim.session)
        and normalize(notice.path) == normalize(finding.path)
        and notice.at >= claim.created
        and finding.commit != ""
        and finding.authored <= notice.at
        and (notice.clone == HERE or normalize(notice.email) in makers)
    )


def _is_holders_branch(claim: Claim, check_context: CheckContext, settings: Settings) -> bool:
    shared = [check_context.default_branch, *settings.guard.shared_branches]
    return (
        claim.clone != HERE
        and check_context.branch == claim.branch != ""
        and not any(wildcard_match(pattern, claim.branch) for pattern in shared)
    )
