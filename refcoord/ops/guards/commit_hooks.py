"""Sharing the commit guard between git's two hooks before a commit."""

from __future__ import annotations

import os

from refcoord.ops.guards import commits
from refcoord.rules.messages import Shell
from refcoord.rules.model import PERSON, Actor, Verdict
from refcoord.storage.clone import Clone
from refcoord.storage.repository import history
from refcoord.storage.repository.git import Git
from refcoord.storage.system.files import file_version


def first_check(clone: Clone, actor: Actor, git: Git, shell: Shell, now: float) -> Verdict:
    """At pre-commit, ahead of the user's own hooks."""
    verdict = commits.before_commit(clone, actor, git, shell, now)
    if not verdict.refusal:
        clone.db.set({"commit_began": now, "commit_checked": _subject(clone, actor, git)})
    return verdict


def last_check(clone: Clone, actor: Actor, git: Git, shell: Shell, now: float) -> Verdict:
    """At prepare-commit-msg: `--no-verify` does not skip it, and hooks may have staged more."""
    checked = clone.db.get("commit_checked", "")
    clone.db.set({"commit_began": None, "commit_checked": None})
    if actor.kind == PERSON or checked == _subject(clone, actor, git):
        return Verdict(notes=[])
    if clone.tree.may_have_conflicts():  # claims on what a rebase replays are checked at the push
        return commits.guard_sweep(
            clone, actor, git, history.staged_change(git, clone.tree), shell, now
        )
    verdict = commits.before_commit(clone, actor, git, shell, now)
    return Verdict(refusal=verdict.refusal, notes=[] if checked else verdict.notes)


def _subject(clone: Clone, actor: Actor, git: Git) -> str:
    index = git.variables.get("GIT_INDEX_FILE") or os.path.join(clone.tree.git_dir, "index")
    return f"{actor.session} {file_version(os.path.join(git.folder, index))}"
