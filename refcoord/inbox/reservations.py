"""Reserving fragments on the claims ref, so that two machines never fold the same one (spec F5)."""

import os

from refcoord.core import limits
from refcoord.core.fragment_states import (
    DROPPED,
    FINISHED,
    FOLDED,
    QUEUED,
    RESERVED,
    SKIPPED,
    WAITING,
)
from refcoord.core.model import HERE, Actor, Fold, Fragment
from refcoord.core.text import plain
from refcoord.inbox import messages
from refcoord.inbox.folds import FoldCommit, carries_out, is_beaten
from refcoord.view.state import Topic
from refcoord.view.view import View


def mark(
    view: View, actor: Actor, fragment: Fragment, state: str, now: float, **details: str
) -> Fold:
    """Record this clone's word on a fragment. Queuing it again starts a new round."""
    fold = Fold(
        session=actor.session,
        session_kind=actor.kind,
        id=os.urandom(6).hex(),
        fragment=fragment.id,
        round=min(
            (fragment.fold.round if fragment.fold else 0) + (state == QUEUED), limits.LARGEST_NUMBER
        ),
        state=state,
        at=int(now),
    )
    vars(fold).update(details, cause=plain(details.get("cause", ""), limits.REASON_CHARS))
    view.fragments.put_folds([fold])
    return fold


def reserve(view: View, actor: Actor, ids: set[str], now: float) -> None:
    """Reserve the waiting fragments among these. It binds once the remote has confirmed it."""
    shared_id = os.urandom(6).hex()  # the commits will name it
    with view.db:
        for fragment in view.fragments.all():
            if fragment.id in ids and fragment.state in WAITING:
                mark(view, actor, fragment, RESERVED, now, id=shared_id)


def reservations(view: View) -> list[Fold]:
    return [fold for fold in view.fragments.own_folds() if fold.state == RESERVED]


def give_back(view: View, reservation: Fold) -> None:
    """Return a reserved fragment to the queue, in the same round."""
    reservation.state = QUEUED
    view.fragments.put_folds([reservation])


def yield_reservations(view: View) -> None:
    """Give back the reservations that another clone got confirmed first."""
    unconfirmed = [fold for fold in reservations(view) if not fold.confirmed]
    folds = view.fragments.folds() if unconfirmed else {}
    for own in unconfirmed:
        if is_beaten(own, [fold for fold in folds[own.fragment] if fold.clone != HERE]):
            give_back(view, own)


def conclude(view: View, commits: list[FoldCommit], now: float) -> None:
    """Mark each reservation as folded if a commit holds it, and give back the rest.

    No merge may be running.
    """
    for fold in reservations(view):
        holding = [commit.id for commit in commits if carries_out(commit, fold)]
        if fold.commit_id not in holding:
            fold.commit_id = next(iter(holding), "")
        if fold.commit_id:
            fold.state = FOLDED
            fold.at = int(now)
            view.fragments.put_folds([fold])
        else:
            give_back(view, fold)


def retire(view: View, now: float) -> list[str]:
    """Stop listing finished fragments and old folds. Return the ids of those fragments."""
    _tell_authors(view, now)
    fragments = view.fragments.all()
    finished = [f.id for f in fragments if f.clone == HERE and f.state in FINISHED]
    for name in finished:
        view.fragments.remove(name)
    listed = {fragment.id for fragment in fragments}
    for fold in view.fragments.own_folds():
        if fold.fragment not in listed and now > fold.at + limits.HISTORY_KEPT:
            view.fragments.remove_fold(fold.fragment)
    return finished


def _tell_authors(view: View, now: float) -> None:
    for fragment in view.fragments.all() if view.fragments.own() else ():
        fold = fragment.fold
        if fragment.clone == HERE and fold and fold.state in (SKIPPED, DROPPED):
            topic = Topic.FRAGMENT_SKIPPED if fold.state == SKIPPED else Topic.FRAGMENT_DROPPED
            is_own_doing = (fold.clone, fold.session) == (HERE, fragment.session)
            if view.told.first_time(topic, fragment.id, fold.cause, now=now) and not is_own_doing:
                describe = messages.skipped if fold.state == SKIPPED else messages.dropped
                view.sessions.notify(fragment.session, describe(fragment, fold), now)
