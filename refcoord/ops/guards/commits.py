"""The guards on `git commit` and `git push` (spec G7-G9)."""

from __future__ import annotations

from refcoord.ops.guards.findings import findings_in, judge, less_shared
from refcoord.ops.replication import freshness
from refcoord.ops.tree import authorship
from refcoord.rules import limits, messages
from refcoord.rules.decisions import barrier
from refcoord.rules.excuses import Finding, Occasion
from refcoord.rules.model import CONFLICT, PERSON, TERMINAL, Actor, Struct, Verdict
from refcoord.rules.paths import file_target
from refcoord.storage.clone import Clone
from refcoord.storage.repository import history
from refcoord.storage.repository.git import Git
from refcoord.storage.repository.history import fork_point

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# What the hooks may wait for the remote, less the time that they need themselves.
_COMMIT_PATIENCE, _PUSH_PATIENCE = 1.8, 4.7


class Update(Struct):
    """One ref that a push moves."""

    ref: str
    old: str
    new: str


def before_commit(
    clone: Clone, actor: Actor, git: Git, shell: messages.Shell, now: float
) -> Verdict:
    """`git` must see the index being committed, which may be a temporary one."""
    change = history.staged_change(git, clone.tree)
    verdict = guard_claims(clone, actor, git, change, clone.branch, shell, now)
    if verdict.refusal:
        return verdict
    swept = guard_sweep(clone, actor, git, change, shell, now)
    return Verdict(refusal=swept.refusal, notes=verdict.notes + swept.notes)


def guard_sweep(
    clone: Clone, actor: Actor, git: Git, change: history.Change, shell: messages.Shell, now: float
) -> Verdict:
    if not change.paths or (actor.kind == PERSON and not clone.edits.open_here(clone.tree.name)):
        return Verdict(notes=[])
    from refcoord.ops.tree.noticing import catch_up
    from refcoord.ops.tree.sweeps import guard_commit

    catch_up(clone, actor, now)
    return guard_commit(clone, actor, git, sorted(change.paths), shell, now)


def guard_claims(
    clone: Clone,
    actor: Actor,
    git: Git,
    change: history.Change,
    branch: str,
    shell: messages.Shell,
    now: float,
) -> Verdict:
    freshness.refresh(clone, now, limits.VIEW_FRESH, _COMMIT_PATIENCE)
    report_conflicts(clone, actor, change.resolved, now)
    findings = findings_in(git, clone, clone.settings, change, actor, now)
    if findings:
        from refcoord.storage.repository.default_branch import default_branch

        default = default_branch(clone)
        shared = [default.tip, fork_point(git, default.tip, "HEAD")]
        findings = less_shared(git, findings, history.INDEX, shared)
        occasion = Occasion(branch=branch, default_branch=default.name, actor=actor)
        findings = judge(clone, clone.settings, findings, occasion)
    verdict = _verdict(findings, "commit", shell, now)
    if verdict.refusal:
        barred = {finding.path for finding in findings if not finding.excuse}
        verdict.refusal += messages.ways_to_commit_the_rest(
            shell, sorted(barred), sorted(change.paths - barred)
        )
    verdict.notes += freshness.old_view_warning(clone, actor, "commit", now)
    return verdict


def before_push(
    clone: Clone, actor: Actor, updates: list[Update], shell: messages.Shell, now: float
) -> Verdict:
    from refcoord.ops.inbox.guard import second_folds
    from refcoord.storage.repository.default_branch import default_branch
    from refcoord.storage.repository.git_config import GitConfig

    updates = [u for u in updates if carries_code(u, clone.settings.sync.prefix)]
    if not updates:
        return Verdict(notes=[])
    # CI lets a resolved conflict pass only if it has heard of it.
    has_conflicts = clone.edits.encounters("clone = '' AND cause = ?", CONFLICT)
    job = freshness.SEND if has_conflicts else freshness.FETCH
    git, config = clone.git, GitConfig(clone.git)
    if not git.text("for-each-ref", "--count=1", "refs/remotes"):
        clone.db.set({"trust_refreshed_at": 0})  # only the remote can say what it already has
    freshness.refresh(clone, now, 0, _PUSH_PATIENCE, job)
    default, findings = default_branch(clone, config), []
    upstream = [default.tip] * default.on_remote
    unpushed = ["--not", "--remotes", *upstream]
    made_by: dict[str, str] = {}
    for update in updates:
        old = update.old if git.succeeds("cat-file", "-e", update.old) else None
        changes = _unpushed_changes(git, old, update.new, unpushed)
        known = authorship.makers(clone, git, [update.new, *unpushed]) if changes else {}
        made_by |= {c.commit: known[c.commit] for c in changes if c.commit in known}
        findings += second_folds(git, update.new, changes, upstream)
        for change in changes:
            maker = _maker(clone, actor, known.get(change.commit))
            found = findings_in(git, clone, clone.settings, change, maker, now)
            occasion = Occasion(
                branch=update.ref.removeprefix("refs/heads/"),
                default_branch=default.name,
                actor=maker,
                own_email=config.get("user.email"),
            )
            if found := judge(clone, clone.settings, found, occasion):
                shared = [old]
                if default.on_remote:
                    shared += [default.tip, fork_point(git, default.tip, update.new)]
                findings += less_shared(git, found, update.new, shared)
    verdict = _verdict(findings, "push", shell, now)
    verdict.refusal = verdict.refusal or authorship.stop_once(clone, actor, "push", made_by, now)
    verdict.notes += freshness.old_view_warning(clone, actor, "push", now)
    return verdict


def carries_code(update: Update, prefix: str) -> bool:
    is_ours = update.ref.startswith((prefix + "/", "refs/coord/", "refs/notes/"))
    return not (is_ours or history.is_null(update.new))


def _unpushed_changes(
    git: Git, old: str | None, new: str, unpushed: list[str]
) -> list[history.Change]:
    """A commit that was only rebased counts as pushed before."""
    changes = history.committed_changes(git, [new, *unpushed, *filter(None, [old])])
    rebased = history.only_rebased(git, old, new) if old and changes else set()
    return [change for change in changes if change.commit not in rebased]


def _maker(clone: Clone, pusher: Actor, name: str | None) -> Actor:
    """Who answers for a commit being pushed: the session that made it, unless a person pushes."""
    session = clone.sessions.named(name) if name and pusher.kind != PERSON else None
    if session is None:
        return Actor(session=TERMINAL, kind=PERSON)
    return Actor(session=session.session, kind=session.session_kind)


def report_conflicts(clone: Clone, actor: Actor, paths: Iterable[str], now: float) -> None:
    for path in paths:
        if claim := barrier(clone.claims.covering(path), actor, now):
            from refcoord.ops.guards.encounters import tell

            tell(clone, actor, claim, path, CONFLICT, now)
            freshness.keep_syncing(clone, now)


def _verdict(findings: list[Finding], action: str, shell: messages.Shell, now: float) -> Verdict:
    barred = {finding.path: finding for finding in findings if not finding.excuse}
    excused = {f.path: f for f in findings if f.path not in barred}
    verdict = Verdict(notes=messages.listing([messages.finding(f, now) for f in excused.values()]))
    if barred:
        facts = messages.listing([messages.finding(finding, now) for finding in barred.values()])
        claimed = [file_target(f.path) for f in barred.values() if f.claim][
            : messages.PATHS_IN_A_HINT
        ]
        ways = [messages.ways_past_claim(shell, claimed)] * bool(claimed)
        direct = [f.path for f in barred.values() if not (f.claim or f.repeats)]
        ways += [messages.ways_past_inbox(shell, path) for path in direct[:1]]
        verdict.refusal = "\n".join([f"this {action} is refused.", *facts, *ways])
    return verdict
