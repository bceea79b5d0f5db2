"""What a commit settles, once it is made (spec G6, L9, W2)."""

from __future__ import annotations

from refcoord.ops.guards.commits import report_conflicts
from refcoord.ops.replication import freshness
from refcoord.ops.tree import authorship
from refcoord.rules.model import UNMERGED, Actor, Claim, Edit
from refcoord.storage.clone import Clone
from refcoord.storage.repository import history
from refcoord.storage.repository.status import conflicted_files, dirty_files


def after_commit(clone: Clone, actor: Actor, now: float, revision: str = "HEAD") -> None:
    """Note whose commit it is, and let go of the claims and edits that it carries."""
    if clone.tree.may_have_conflicts():
        # A rebase, whose commits are not new, and which runs no hook before them.
        report_conflicts(clone, actor, conflicted_files(clone.git), now)
        return
    commit, here = authorship.credit(clone, actor, revision, now), clone.tree.name
    if automatic := [c for c in clone.claims.all_here() if c.automatic and c.tree == here]:
        _release_committed(clone, automatic, commit, now)
    if edits := clone.edits.open_here(here):
        _close_edits(clone, edits, commit, now)
    if automatic or edits:
        freshness.keep_syncing(clone, now)


def _release_committed(clone: Clone, claims: list[Claim], commit: str, now: float) -> None:
    from refcoord.ops.claims.endings import end_claims

    committed = {p for c in history.committed_changes(clone.git, ["-1", commit]) for p in c.paths}
    committed -= dirty_files(clone.git, [claim.text for claim in claims])
    end_claims(clone, [claim for claim in claims if claim.text in committed], "committed", now)


def _close_edits(clone: Clone, edits: list[Edit], commit: str, now: float) -> None:
    """The next sync asks history how far each has come, which would double a commit's time."""
    from refcoord.ops.tree.ownership import no_longer_open

    closed = no_longer_open(clone, edits, now)
    with clone.db:
        for edit in closed:
            if clone.edits.drop(edit):
                edit.state, edit.commit_id, edit.subagent = UNMERGED, commit, ""
                clone.edits.put([edit])
        clone.db.set({"branches_reviewed": None})
