"""Following fragments through git's history until they reach the default branch (spec F6-F8)."""

import re
from contextlib import suppress

from refcoord.ops.inbox import reserving
from refcoord.rules import limits
from refcoord.rules.folds import FINISHED, FOLDED, FRAGMENT_TRAILER, LANDED
from refcoord.rules.model import HERE, PERSON, TERMINAL, Actor, Fragment
from refcoord.storage import fragment_files, marks
from refcoord.storage.clone import Clone
from refcoord.storage.default_branch import default_branch
from refcoord.storage.git import Git
from refcoord.storage.locks import FileLock, LockTimeoutError

_PERSON = Actor(session=TERMINAL, kind=PERSON)


def merge_lock(clone: Clone, patience: float) -> FileLock:
    return FileLock(clone.tree.state_path("inbox.lock"), patience)


def folded_in(git: Git, revisions: list[str], fragments: list[Fragment]) -> dict[str, str]:
    """The commits that name these fragments in a trailer, even one that a squash has quoted."""
    if not fragments:
        return {}
    since = max(min(fragment.at for fragment in fragments) - limits.FAR_FUTURE, 0)
    search = ("--fixed-strings", f"--grep={FRAGMENT_TRAILER}:", f"--since=@{since} +0000")
    log = git.raw("log", "-z", "--no-show-signature", "--format=%H%n%B", *search, *revisions, "--")
    found = {}
    for entry in log.decode(errors="replace").split("\0"):
        for name in re.findall(rf"^[ *]*{FRAGMENT_TRAILER}: *(\w+)", entry, re.MULTILINE):
            found[name] = entry.partition("\n")[0]
    return found


def track(clone: Clone, now: float) -> None:
    """Bring the view into line with the saved fragments and with history."""
    _restore_from_files(clone)
    if reserving.reservations(clone):
        # If the lock is free, whoever made the reservations was killed.
        with suppress(LockTimeoutError), merge_lock(clone, patience=0):
            settle_reservations(clone, now)
    _notice_landings(clone, now)
    with clone.db:
        reserving.tell_authors(clone, now)
        fragments = clone.fragments.all()
        for fragment in fragments:
            if fragment.clone == HERE and fragment.state in FINISHED:
                fragment_files.delete_fragment(clone.tree, fragment.id)
                clone.fragments.remove(fragment.id)
        listed = {fragment.id for fragment in fragments}
        for fold in clone.fragments.own_folds():
            if fold.fragment not in listed and now > fold.at + limits.HISTORY_KEPT:
                clone.fragments.remove_fold(fold.fragment)


def settle_reservations(clone: Clone, now: float) -> None:
    """Each is folded if a commit names it, and is otherwise given back. Needs the merge lock."""
    reserved = {fold.fragment: fold for fold in reserving.reservations(clone)}
    fragments = {f.id: f for f in clone.fragments.all() if f.id in reserved}
    for name, fold in reserved.items():
        ref = f"refs/heads/{fold.branch}"
        if not (
            fold.commit_id
            and clone.git.succeeds("merge-base", "--is-ancestor", fold.commit_id, ref)
        ):
            # It may have been rebased since, or pushed and its branch deleted.
            was_tried = [fragments[name]] if fold.commit_id and name in fragments else []
            fold.commit_id = folded_in(clone.git, ["--branches", "--remotes"], was_tried).get(
                name, ""
            )
        if fold.commit_id:
            fold.state, fold.at = FOLDED, int(now)
            clone.fragments.put_folds([fold])
        else:
            reserving.give_back(clone, fold)


def _restore_from_files(clone: Clone) -> None:
    with clone.db:
        missing = fragment_files.saved_ids(clone.tree) - {f.id for f in clone.fragments.own()}
        loaded = (fragment_files.load_fragment(clone.tree, name) for name in missing)
        clone.fragments.put([fragment for fragment in loaded if fragment])


def _notice_landings(clone: Clone, now: float) -> None:
    fragments = clone.fragments.unfinished()
    if not fragments:
        return
    git, default = clone.git, default_branch(clone)
    # Where there is a remote, a commit that is only here has not landed.
    shared = [default.tip] * (default.on_remote or not git.text("remote"))
    asked = [
        tip
        for tip in [clone.db.get("trusted_commit")]
        if tip and git.succeeds("cat-file", "-e", tip)
    ]
    tips = [tip for tip in dict.fromkeys(shared + asked) if tip]
    subject = ascii([tips, [(fragment.id, fragment.state) for fragment in fragments]])
    if not tips or subject == clone.db.get("landings_checked"):
        return
    named, recognised = folded_in(git, tips, fragments), {}
    for fragment in fragments:
        fold = fragment.fold
        if fold and fold.state == FOLDED and fold.commit_id not in recognised:
            # A squash may have dropped the trailers.
            work = (fragment.path, fold.commit_id, fold.marks)
            recognised[fold.commit_id] = any(marks.has_work(git, tip, *work) for tip in tips)
        if fragment.id in named or (fold and fold.state == FOLDED and recognised[fold.commit_id]):
            reserving.mark(clone, _PERSON, fragment, LANDED, now)
    clone.db.set({"landings_checked": subject})
