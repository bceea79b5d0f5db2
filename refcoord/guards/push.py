"""The guard on `git push` (spec G7-G9)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.model import MERGE_CONFLICT, PERSON, TERMINAL, Actor, Struct, Verdict
from refcoord.git import history
from refcoord.git.history import fork_point
from refcoord.git.run import Git
from refcoord.guards import foreign_commits
from refcoord.guards.exemptions import CheckContext
from refcoord.guards.findings import findings_in, judge, less_shared, verdict_on
from refcoord.sync import trigger

# What the hook may wait for the remote, less the time that it needs itself.
_PUSH_TIMEOUT = 4.7


class Update(Struct):
    """One ref that a push moves."""

    ref: str
    old: str
    new: str


def before_push(context: Context, updates: list[Update]) -> Verdict:
    from refcoord.conflicts.news import news_for
    from refcoord.git.config import GitConfig
    from refcoord.guards.inbox import second_folds

    clone = context.clone
    updates = [u for u in updates if carries_code(u, clone.settings.sync.prefix)]
    if not updates:
        return Verdict(notes=[])
    # CI lets a resolved conflict pass only if it has heard of it.
    has_conflicts = any(n.cause == MERGE_CONFLICT for n in clone.edits.own_overlap_notices())
    job = trigger.SEND if has_conflicts else trigger.FETCH
    git = clone.git
    config = GitConfig(git)
    if not git.text("for-each-ref", "--count=1", "refs/remotes"):
        clone.state.trust_refreshed_at = 0  # only the remote can say what it already has
    trigger.refresh(clone, context.now, 0, _PUSH_TIMEOUT, job)
    default = clone.default_branch(config)
    findings = []
    upstream = [default.tip] if default.on_remote else []
    unpushed = ["--not", "--remotes", *upstream]
    made_by: dict[str, str] = {}
    for update in updates:
        old = update.old if git.succeeds("cat-file", "-e", update.old) else None
        changes = _unpushed_changes(git, old, update.new, unpushed)
        known = foreign_commits.makers(clone, git, [update.new, *unpushed]) if changes else {}
        made_by |= {c.commit: known[c.commit] for c in changes if c.commit in known}
        findings += second_folds(git, update.new, changes, upstream)
        for change in changes:
            maker = _maker(clone, context.actor, known.get(change.commit))
            found = findings_in(git, clone, clone.settings, change, maker, context.now)
            check_context = CheckContext(
                branch=update.ref.removeprefix("refs/heads/"),
                default_branch=default.name,
                actor=maker,
                own_email=config.get("user.email"),
            )
            if found := judge(clone, clone.settings, found, check_context):
                shared = [old]
                if default.on_remote:
                    shared += [default.tip, fork_point(git, default.tip, update.new)]
                findings += less_shared(git, found, update.new, shared)
    verdict = verdict_on(findings, "push", context.hints, context.now)
    verdict.refusal = verdict.refusal or foreign_commits.stop_once(context, "push", made_by)
    verdict.notes += trigger.old_view_warning(context, "push")
    if not verdict.refusal and git.resolve("HEAD") in [update.new for update in updates]:
        verdict.notes += news_for(context)
    return verdict


def carries_code(update: Update, prefix: str) -> bool:
    is_ours = update.ref.startswith((prefix + "/", "refs/coord/", "refs/notes/"))
    return not (is_ours or history.is_null(update.new))


def _unpushed_changes(
    git: Git, old: str | None, new: str, unpushed: list[str]
) -> list[history.Change]:
    """The changes that the remote lacks. A commit that was only rebased counts as pushed."""
    changes = history.committed_changes(git, [new, *unpushed, *filter(None, [old])])
    rebased = history.only_rebased(git, old, new) if old and changes else set()
    return [change for change in changes if change.commit not in rebased]


def _maker(clone: Clone, pusher: Actor, name: str | None) -> Actor:
    """Who answers for a commit being pushed: the session that made it, unless a person pushes."""
    session = clone.sessions.named(name) if name and pusher.kind != PERSON else None
    if session is None:
        return Actor(session=TERMINAL, kind=PERSON)
    return Actor(session=session.session, kind=session.session_kind)
