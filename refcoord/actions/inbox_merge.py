"""Folding the pending fragments into commits, one for each file (spec F5, F6)."""

import time
from dataclasses import dataclass, field

from refcoord.actions.commit_builder import SESSION_TRAILER, commit_lock, require_settled
from refcoord.actions.inbox_commit import InboxCommit
from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.errors import RefcoordError, RefusedError, UnconfirmedError
from refcoord.core.fragment_states import FOLDED, SKIPPED, WAITING
from refcoord.core.hints import Hints
from refcoord.core.model import Fragment, Target
from refcoord.core.paths import covers
from refcoord.core.text import count, file_list, plain, shell_word
from refcoord.git import fingerprints, history
from refcoord.git.blobs import tree_entries
from refcoord.git.branches import Branch, branch_to_extend
from refcoord.git.status import dirty_files
from refcoord.git.transport import NetworkOptions
from refcoord.inbox import reservations, tracking
from refcoord.inbox.folds import FRAGMENT_TRAILER, RESERVATION_TRAILER, is_sanctioned
from refcoord.inbox.fragments import NOTE, apply_instructions, parse_fragment
from refcoord.inbox.markdown import Document
from refcoord.inbox.queue import document_of
from refcoord.sync import trigger
from refcoord.sync.run import Fetch, SyncOptions, sync

_LOCK_TIMEOUT = 600


@dataclass
class Folding:
    """One file's fragments, applied in order."""

    path: str
    # None if the branch has no such file.
    original: Document | None
    text: str = ""
    folded: list[Fragment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    skipped: list[tuple[Fragment, str]] = field(default_factory=list)
    commit: str = ""


@dataclass
class Merged:
    branch: str
    foldings: list[Folding]
    notes: list[str]


def merge(
    context: Context,
    targets: list[Target],
    branch_name: str,
    network: NetworkOptions,
    *,
    dry_run: bool,
) -> Merged:
    clone = context.clone
    clone.require_init()
    with tracking.merge_lock(clone, _LOCK_TIMEOUT), commit_lock(clone):
        tracking.settle_reservations(clone, time.time())
        outcome = sync(clone, SyncOptions(push=False, thorough=True), network)
        waiting = [
            fragment
            for fragment in clone.fragments.unfinished()
            if fragment.state in WAITING
            and (not targets or any(covers(t, fragment.path) for t in targets))
        ]
        merged = Merged(branch_name or clone.branch, [], outcome.warnings)
        if not waiting:
            return merged
        branch = _destination(clone, branch_name, context.hints)
        base = branch.base if branch else clone.git.text("rev-parse", "HEAD")
        already = tracking.folded_in(clone.git, [base], waiting)
        # Queued again while its commit is still on this branch.
        merged.notes += [
            f"Fragment {f.id} is already in commit {already[f.id][:10]}."
            for f in waiting
            if f.id in already
        ]
        waiting = [fragment for fragment in waiting if fragment.id not in already]
        paths = sorted({fragment.path for fragment in waiting})
        if dirty := sorted(dirty_files(clone.git, paths)):
            raise RefusedError(
                f"{file_list(dirty)} has uncommitted changes, so nothing was folded. "
                f"To see whose they are: {context.hints.command('status', *dirty)}"
            )
        merged.foldings = [_fold(path, _original(clone, base, path), waiting) for path in paths]
        merged.notes += _merge_conflict_warnings(clone, paths, base)
        if not dry_run:
            if outcome.failure:
                raise _unreserved(outcome.failure)
            _carry_out(context, merged, branch, network)
    return merged


def _carry_out(
    context: Context, merged: Merged, branch: Branch | None, network: NetworkOptions
) -> None:
    clone = context.clone
    try:
        wanted = [fragment for folding in merged.foldings for fragment in folding.folded]
        reservations.reserve(
            clone, context.actor, {fragment.id for fragment in wanted}, time.time()
        )
        outcome = sync(clone, SyncOptions(fetch=Fetch.IF_NEEDED), network)
        reserved = {fold.fragment: fold for fold in reservations.reservations(clone)}
        if not (outcome.listed and all(fold.confirmed for fold in reserved.values())):
            raise _unreserved(outcome.failure or "this clone's records are not accepted there")
        if lost := sum(fragment.id not in reserved for fragment in wanted):
            merged.notes.append(f"Another clone is folding {count(lost, 'fragment')}.")
        for number, planned in enumerate(merged.foldings):
            folding = planned
            if any(fragment.id not in reserved for fragment in planned.folded):
                won = [fragment for fragment in planned.folded if fragment.id in reserved]
                folding = merged.foldings[number] = _fold(planned.path, planned.original, won)
                folding.skipped += planned.skipped
            if folding.folded:
                branch = branch and branch_to_extend(
                    clone.git, branch.name, clone.default_branch().tip
                )
                _commit(context, folding, branch)
            _report_skips(context, folding)
    finally:
        tracking.settle_reservations(clone, time.time())
        trigger.keep_syncing(clone, time.time())
    if failure := sync(clone, SyncOptions(fetch=Fetch.IF_NEEDED), network).failure:
        merged.notes.append(
            f"Others still see the fragments as reserved ({failure}). Run: refcoord sync"
        )


def _commit(context: Context, folding: Folding, branch: Branch | None) -> None:
    clone = context.clone
    authors = dict.fromkeys(
        f"{plain(f.person)} <{plain(f.email)}>" for f in folding.folded if f.email
    )
    credits = [f"- {f.id}: session {f.session} of {plain(f.person)}" for f in folding.folded]
    subject = f"Fold {count(len(folding.folded), 'inbox fragment')} into {plain(folding.path)}"
    paragraphs = [subject, "\n".join(f"- {note}" for note in folding.notes), "\n".join(credits)]
    ids = {fragment.id for fragment in folding.folded}
    folds = [fold for fold in reservations.reservations(clone) if fold.fragment in ids]
    trailers = [
        *(f"{FRAGMENT_TRAILER}: {fragment.id}" for fragment in folding.folded),
        f"{RESERVATION_TRAILER}: {folds[0].id}",
        *(f"Co-authored-by: {author}" for author in authors),
        f"{SESSION_TRAILER}: {context.actor.session}",
    ]
    content = folding.text.encode(errors="surrogateescape")
    builder = InboxCommit(context, branch, folding.path, content)
    built = builder.build_or_refuse("\n\n".join([*paragraphs, "\n".join(trailers)]))
    folding.commit = built.commit
    # Noted before it lands, so that after a kill history can say whether it did.
    assert builder.base, "the file was read from a commit"
    found = fingerprints.fingerprints_of(clone.git, builder.base, built.commit, [folding.path])
    for fold in folds:
        fold.commit_id = folding.commit
        fold.marks = found.get(folding.path, "")
        fold.branch = builder.branch_name
    with clone.db:
        clone.fragments.put_folds(folds)
    builder.land_or_refuse(built)
    for fold in folds:
        fold.state = FOLDED
    with clone.db:
        clone.fragments.put_folds(folds)


def _fold(path: str, original: Document | None, fragments: list[Fragment]) -> Folding:
    folding = Folding(path, original)
    document = original
    for fragment in (fragment for fragment in fragments if fragment.path == path):
        try:
            instructions = parse_fragment(fragment.text)
            if document is None:
                raise RefcoordError("the branch has no such text file")
            document = apply_instructions(document, instructions)
        except RefcoordError as error:
            folding.skipped.append((fragment, str(error)))
        else:
            folding.folded.append(fragment)
            folding.notes += [plain(i.argument.strip()) for i in instructions if i.kind == NOTE]
    folding.text = document.text() if document else ""
    return folding


def _original(clone: Clone, base: str, path: str) -> Document | None:
    entry = tree_entries(clone.git, base, [path]).get(path)
    # A peer names the path, so it may be anything.
    if entry is None or not entry.mode.startswith("100"):
        return None
    try:
        return document_of(clone.git.raw("cat-file", "blob", entry.blob), path)
    except RefcoordError:
        return None


def _report_skips(context: Context, folding: Folding) -> None:
    clone = context.clone
    causes = {fragment.id: cause for fragment, cause in folding.skipped}
    now = time.time()
    reserved = {fold.fragment for fold in reservations.reservations(clone)}
    with clone.db:
        for fragment in clone.fragments.all():
            if fragment.id in causes and (fragment.state in WAITING or fragment.id in reserved):
                reservations.mark(
                    clone, context.actor, fragment, SKIPPED, now, cause=causes[fragment.id]
                )


def _destination(clone: Clone, name: str, hints: Hints) -> Branch | None:
    """The branch to fold onto, or None for the current one. Never one that holds other work."""
    require_settled(clone)
    default = clone.default_branch()
    if name in ("", clone.branch) and clone.branch and clone.branch == default.name:
        return None
    fresh = hints.command(f"inbox merge --branch inbox-{int(time.time())}")
    if not name or name == default.name:
        raise RefusedError(
            f"fragments are folded on {shell_word(default.name or 'the default branch')}, "
            "which is not checked out "
            f"here. To fold them onto a branch of their own, for a pull request: {fresh}"
        )
    branch = (
        None
        if name == clone.branch
        else branch_to_extend(clone.git, name, clone.default_branch().tip)
    )
    own_commits = [branch.base if branch else "HEAD", "--not", default.tip]
    log = clone.git.fields(
        "log", "-z", "--no-merges", "--no-show-signature", "--format=%B", *own_commits, "--"
    )
    if not all(map(is_sanctioned, log)):
        raise RefusedError(
            f"{shell_word(name)} holds other work. Fold onto a branch of their own: {fresh}"
        )
    return branch


def _merge_conflict_warnings(clone: Clone, paths: list[str], base: str) -> list[str]:
    """Warn where the commit is going to conflict with another."""
    tip = clone.state.trusted_commit
    if not (tip and (fork := history.fork_point(clone.git, tip, base))):
        return []
    behind = sorted(history.changed_between(clone.git, fork, tip).intersection(paths))
    if not behind:
        return []
    return [f"The remote has a newer {file_list(behind)}. Expect a conflict unless you pull first."]


def _unreserved(cause: str) -> UnconfirmedError:
    return UnconfirmedError(
        f"nothing was folded, because the remote has not confirmed the reservation ({cause}). "
        "The fragments stay queued. Run this again when `refcoord sync` works."
    )
