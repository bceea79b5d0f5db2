"""Keeping direct changes and second folds out of inbox files (spec F9, F10)."""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.core.fragment_states import WAITING
from refcoord.core.paths import matches_any
from refcoord.core.policy import is_own
from refcoord.git.run import Git
from refcoord.guards.exemptions import Finding
from refcoord.inbox.folds import is_sanctioned, repeated
from refcoord.inbox.history import fold_commits
from refcoord.system.files import read_bytes
from refcoord.view.state import Topic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from refcoord.core.config import Settings
    from refcoord.git.history import Change
    from refcoord.lines.intent import Intent

_PROPOSAL_CHARS = 6000
_PROPOSAL_FILE_BYTES = 1 << 20


def meet_inbox(context: Context, path: str, intent: Intent | None) -> str:
    """The refusal, if any, of a write to an inbox file or to any file that has fragments."""
    from refcoord.git.status import conflicted_files
    from refcoord.inbox import messages

    clone = context.clone
    hints = context.hints
    content = read_bytes(clone.tree.absolute(path))
    waiting = [fragment for fragment in clone.fragments.all(path) if fragment.state in WAITING]
    # Someone has to create it, and someone to resolve it.
    if content is None or (clone.tree.may_have_conflicts() and path in conflicted_files(clone.git)):
        return ""
    if matches_any(clone.settings.paths.inbox, path):
        return messages.write_refused(path, len(waiting), _proposal(content, intent), hints)
    unmet = [
        f
        for f in waiting
        if clone.told.first_time(
            Topic.STOPPED_AT_FRAGMENT, context.actor.session, f.id, now=context.now
        )
    ]
    return messages.write_stopped(path, waiting, hints) if unmet else ""


def merge_reminder(context: Context) -> list[str]:
    """Remind a session that stops of its queued fragments, once for each."""
    from refcoord.inbox import messages

    own = [
        f for f in context.clone.fragments.all() if is_own(f, context.actor) and f.state in WAITING
    ]
    new = [
        f
        for f in own
        if context.clone.told.first_time(Topic.UNMERGED_FRAGMENT, f.id, now=context.now)
    ]
    return [messages.merge_reminder(own)] if new else []


def direct_changes(git: Git, settings: Settings, change: Change) -> list[str]:
    """The inbox files that a commit changes by hand."""
    patterns = settings.paths.inbox
    parent = f"{change.commit}^" if change.commit else "HEAD"
    paths = [p for p in sorted(change.paths - change.resolved) if matches_any(patterns, p)]
    paths = [path for path in paths if git.succeeds("cat-file", "-e", f"{parent}:{path}")]
    if paths and change.commit:
        change.message = git.raw("cat-file", "commit", change.commit).decode(errors="replace")
    return [] if is_sanctioned(change.message) else paths


def second_folds(git: Git, head: str, changes: list[Change], bases: list[str]) -> list[Finding]:
    """Those of `head`'s new changes that fold a fragment a second time (spec F10)."""
    paths = {change.commit: sorted(change.paths) for change in changes if change.paths}
    ahead = fold_commits(git, [head, "--not", *bases]) if paths else []
    arriving = [commit for commit in ahead if commit.id in paths]
    landed = [c for c in fold_commits(git, [head, *bases]) if c.id not in paths] if arriving else []
    return [
        Finding(
            path=paths[commit.id][0], claim=None, commit=commit.id, repeats=" ".join(sorted(twice))
        )
        for number, commit in enumerate(arriving)
        if (twice := repeated(commit, landed + arriving[number + 1 :]))
    ]


def _proposal(content: bytes, intent: Intent | None) -> str | None:
    if intent is None or len(content) > _PROPOSAL_FILE_BYTES:
        return None
    from refcoord.inbox.from_edit import fragment_for
    from refcoord.lines.intent import foresee

    if not (outcome := foresee(intent, content)) or outcome.data is None:
        return None
    old, new = (
        data.decode(errors="replace").replace("\r\n", "\n") for data in (content, outcome.data)
    )
    fragment = fragment_for(old, new)
    return fragment if fragment and len(fragment) <= _PROPOSAL_CHARS else None
