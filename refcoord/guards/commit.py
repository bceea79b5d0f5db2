"""The guard on `git commit`, and what a commit settles once it is made (spec G6-G9)."""

from __future__ import annotations

import os

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core import limits, messages
from refcoord.core.model import MERGE_CONFLICT, PERSON, Claim, Verdict
from refcoord.core.policy import blocking_claim
from refcoord.git import history
from refcoord.git.history import fork_point
from refcoord.git.run import Git
from refcoord.git.status import conflicted_files, dirty_files
from refcoord.guards import foreign_commits
from refcoord.guards.exemptions import CheckContext
from refcoord.guards.findings import findings_in, judge, less_shared, verdict_on
from refcoord.guards.hold import hold_for_rest_of_hook
from refcoord.lines.holds import end_holds_of
from refcoord.sync import trigger
from refcoord.system.files import file_version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# What the hook may wait for the remote, less the time that it needs itself.
_COMMIT_TIMEOUT = 1.8


def first_check(context: Context, git: Git) -> Verdict:
    """Judge a commit at pre-commit, ahead of the user's own hooks."""
    verdict = before_commit(context, git)
    if not verdict.refusal:
        context.clone.state.commit_checked = _staging_key(context, git)
        hold_for_rest_of_hook(context, git)
    return verdict


def last_check(context: Context, git: Git) -> Verdict:
    """Judge a commit at prepare-commit-msg, unless pre-commit has judged the same index.

    `--no-verify` does not skip this hook, and the user's hooks may have staged more.
    """
    clone = context.clone
    checked = clone.state.commit_checked
    end_holds_of(clone.tree, context.actor.session, context.now)
    clone.state.commit_checked = ""
    if context.actor.kind == PERSON or checked == _staging_key(context, git):
        return Verdict(notes=[])
    if clone.tree.may_have_conflicts():  # claims on what a rebase replays are checked at the push
        return guard_foreign_lines(context, git, history.staged_change(git, clone.tree))
    verdict = before_commit(context, git)
    return Verdict(refusal=verdict.refusal, notes=[] if checked else verdict.notes)


def before_commit(context: Context, git: Git) -> Verdict:
    """Judge what is staged against the claims and others' lines.

    `git` must see the index being committed, which may be a temporary one.
    """
    change = history.staged_change(git, context.clone.tree)
    verdict = guard_claims(context, git, change, context.clone.branch)
    if verdict.refusal:
        return verdict
    foreign = guard_foreign_lines(context, git, change)
    notes = verdict.notes + foreign.notes
    if not foreign.refusal:
        notes += conflict_news(context, sorted(change.paths))
    return Verdict(refusal=foreign.refusal, notes=notes)


def conflict_news(context: Context, paths: list[str]) -> list[str]:
    """Tell of the merge conflicts in the files being committed. They never block a commit."""
    # Names would have every commit read other branches, so they alone wait for the push.
    is_numbered = any(part[:1].isdigit() for path in paths for part in path.split("/")[-2:])
    if not is_numbered and not any(map(context.clone.is_changed_elsewhere, paths)):
        return []
    from refcoord.conflicts.news import news_for

    return news_for(context, paths)


def guard_foreign_lines(context: Context, git: Git, change: history.Change) -> Verdict:
    if not change.paths or (
        context.actor.kind == PERSON and not context.clone.edits.open_here(context.clone.tree.name)
    ):
        return Verdict(notes=[])
    from refcoord.guards.foreign_lines import guard_commit
    from refcoord.lines.after_command import catch_up

    catch_up(context)
    return guard_commit(context, git, sorted(change.paths))


def guard_claims(
    context: Context, git: Git, change: history.Change, branch: str, *, by_path: bool = False
) -> Verdict:
    clone = context.clone
    trigger.refresh(clone, context.now, limits.VIEW_FRESH, _COMMIT_TIMEOUT)
    report_merge_conflicts(context, change.resolved)
    findings = findings_in(git, clone, clone.settings, change, context.actor, context.now)
    if findings:
        default = clone.default_branch()
        shared = [default.tip, fork_point(git, default.tip, "HEAD")]
        findings = less_shared(git, findings, history.INDEX, shared)
        check_context = CheckContext(
            branch=branch, default_branch=default.name, actor=context.actor
        )
        findings = judge(clone, clone.settings, findings, check_context)
    verdict = verdict_on(findings, "commit", context.hints, context.now)
    if verdict.refusal:
        blocked = {finding.path for finding in findings if not finding.exemption}
        verdict.refusal += messages.ways_to_commit_the_rest(
            context.hints, sorted(blocked), sorted(change.paths - blocked), by_path=by_path
        )
    verdict.notes += trigger.old_view_warning(context, "commit")
    return verdict


def report_merge_conflicts(context: Context, paths: Iterable[str]) -> None:
    for path in paths:
        if claim := blocking_claim(context.clone.claims.covering(path), context.actor, context.now):
            from refcoord.guards.overlap import send_overlap_notice

            send_overlap_notice(context, claim, path, MERGE_CONFLICT)
            trigger.keep_syncing(context.clone, context.now)


def after_commit(context: Context, revision: str = "HEAD") -> None:
    """Note whose commit it is, and let go of the claims and edits that it carries."""
    clone = context.clone
    if clone.tree.may_have_conflicts():
        # A rebase, whose commits are not new, and which runs no hook before them.
        report_merge_conflicts(context, conflicted_files(clone.git))
        return
    commit = foreign_commits.credit(context, revision)
    here = clone.tree.name
    if automatic := [c for c in clone.claims.all_here() if c.automatic and c.tree == here]:
        _release_committed(clone, automatic, commit, context.now)
    if edits := clone.edits.open_here(here):
        from refcoord.claims.edits import close_edits
        from refcoord.lines.ownership import no_longer_open

        close_edits(clone, no_longer_open(clone, edits, context.now), commit)
    if clone.publishes or automatic or edits:
        trigger.keep_syncing(clone, context.now)


def _staging_key(context: Context, git: Git) -> str:
    index = git.variables.get("GIT_INDEX_FILE") or os.path.join(context.clone.tree.git_dir, "index")
    return f"{context.actor.session} {file_version(os.path.join(git.folder, index))}"


def _release_committed(clone: Clone, claims: list[Claim], commit: str, now: float) -> None:
    from refcoord.claims.local import end_claims

    committed = {p for c in history.committed_changes(clone.git, ["-1", commit]) for p in c.paths}
    committed -= dirty_files(clone.git, [claim.text for claim in claims])
    end_claims(clone, [claim for claim in claims if claim.text in committed], "committed", now)
