"""Following fragments through git's history until they reach the default branch (spec F6-F8)."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from refcoord.clone.clone import Clone
from refcoord.core.fragment_states import FOLDED, LANDED
from refcoord.core.model import PERSON, TERMINAL, Actor, Fragment
from refcoord.git import fingerprints
from refcoord.git.run import Git
from refcoord.inbox import files
from refcoord.inbox.folds import FoldCommit
from refcoord.inbox.history import fold_commits
from refcoord.inbox.reservations import conclude, mark, reservations, retire
from refcoord.system.locks import FileLock, LockTimeoutError

_PERSON = Actor(session=TERMINAL, kind=PERSON)


@contextmanager
def merge_lock(clone: Clone, timeout: float) -> Iterator[None]:
    with FileLock(clone.tree.state_path("inbox.lock"), timeout):
        with landing_lock(clone, timeout):
            pass  # a killed merge's commit may still be landing
        yield


def landing_lock(clone: Clone, timeout: float) -> FileLock:
    """The lock that is held while a fold moves HEAD, by a process that outlives a killed merge."""
    return FileLock(clone.tree.state_path("landing.lock"), timeout)


def folded_in(git: Git, revisions: list[str], fragments: list[Fragment]) -> dict[str, str]:
    """The commits that name these fragments in a trailer."""
    if not fragments:
        return {}
    commits = fold_commits(git, revisions, since=min(fragment.at for fragment in fragments))
    return {name: commit.id for commit in commits for name in commit.fragments}


def track(clone: Clone, now: float) -> None:
    """Bring the view into line with the saved fragments and with history."""
    _restore_from_files(clone)
    if reservations(clone):
        # If the lock is free, whoever made the reservations was killed.
        with suppress(LockTimeoutError), merge_lock(clone, timeout=0):
            settle_reservations(clone, now)
    _notice_landings(clone, now)
    with clone.db:
        for finished in retire(clone, now):
            files.delete_fragment(clone.tree, finished)


def settle_reservations(clone: Clone, now: float) -> None:
    """Mark each reservation as folded, or give it back. Needs the merge lock."""
    if reserved := reservations(clone):
        # The commit may have been rebased since, or pushed and its branch deleted.
        everywhere = ["--branches", "--remotes"]
        since = min(fold.at for fold in reserved)
        commits = fold_commits(clone.git, everywhere, since)
        # Or a hook may have rewritten its message.
        commits += [
            FoldCommit(id=fold.commit_id, fragments={fold.fragment}, reservations={fold.id})
            for fold in reserved
            if fold.commit_id
            and clone.git.succeeds(
                "merge-base", "--is-ancestor", fold.commit_id, f"refs/heads/{fold.branch}"
            )
        ]
        conclude(clone, commits, now)


def _restore_from_files(clone: Clone) -> None:
    with clone.db:
        missing = files.saved_ids(clone.tree) - {f.id for f in clone.fragments.own()}
        loaded = (files.load_fragment(clone.tree, name) for name in missing)
        clone.fragments.put([fragment for fragment in loaded if fragment])


def _notice_landings(clone: Clone, now: float) -> None:
    fragments = clone.fragments.unfinished()
    if not fragments:
        return
    git = clone.git
    default = clone.default_branch()
    # Where there is a remote, a commit that is only here has not landed.
    shared = [default.tip] if default.on_remote or not git.text("remote") else []
    asked = [
        tip for tip in [clone.state.trusted_commit] if tip and git.succeeds("cat-file", "-e", tip)
    ]
    tips = [tip for tip in dict.fromkeys(shared + asked) if tip]
    subject = ascii([tips, [(fragment.id, fragment.state) for fragment in fragments]])
    if not tips or subject == clone.state.landings_checked:
        return
    named = folded_in(git, tips, fragments)
    recognised = {}
    for fragment in fragments:
        fold = fragment.fold
        if fold and fold.state == FOLDED and fold.commit_id not in recognised:
            # A squash may have dropped the trailers.
            work = (fragment.path, fold.commit_id, fold.marks)
            recognised[fold.commit_id] = any(fingerprints.has_work(git, tip, *work) for tip in tips)
        if fragment.id in named or (fold and fold.state == FOLDED and recognised[fold.commit_id]):
            mark(clone, _PERSON, fragment, LANDED, now)
    clone.state.landings_checked = subject
