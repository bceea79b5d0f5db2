"""Keeping a session's summary current (spec A1-A4)."""

from __future__ import annotations

from refcoord.rules.model import Actor, Session
from refcoord.rules.peers import activities
from refcoord.storage.clone import Clone


def note_prompt(clone: Clone, actor: Actor, prompt: str, now: float) -> None:
    """A prompt that names no phase or feature leaves the last ones standing."""
    session, peers = clone.sessions.named(actor.session), clone.settings.peers
    if session is None:
        return
    before = dict(vars(session))
    follow_branch(clone, session)
    if not activities.is_phase(session.activity):
        session.activity = activities.activity_of_branch(clone.branch, peers)
    # What we told the agent can come back as a prompt, with other sessions' features in it.
    if "refcoord: " not in prompt:
        if features := activities.features_in_prompt(prompt, peers, known_prefixes(clone)):
            _turn_to(session, features)
        _enter_phase(session, activities.activity_of_prompt(prompt, peers))
    if vars(session) != before:
        _save(clone, session, now)


def known_prefixes(clone: Clone) -> set[str]:
    """The prefixes of the team's feature ids, as the last sync learned them."""
    return set(clone.db.get("feature_prefixes", "").split())


def follow_branch(clone: Clone, session: Session) -> None:
    """Replace what the session's last branch said about its work with what this one says."""
    key, peers = f"branch {session.session}", clone.settings.peers
    left, session.branch = clone.db.get(key, ""), clone.branch
    if left == clone.branch and session.features:
        return
    features = activities.features_in_name(clone.branch, peers)
    if left == clone.branch:
        session.features = " ".join(features)
        return
    clone.db.set({key: clone.branch})
    if features or session.features.split() == activities.features_in_name(left, peers):
        _turn_to(session, features)
    if session.activity == activities.activity_of_branch(left, peers):
        _enter_phase(session, activities.activity_of_branch(clone.branch, peers))


def _turn_to(session: Session, features: list[str]) -> None:
    """What was announced about other features no longer holds."""
    if session.features and set(session.features.split()).isdisjoint(features):
        session.context = session.status = session.doc = session.paths = ""
    session.features = " ".join(features)


def _enter_phase(session: Session, activity: str | None) -> None:
    if activity and activity != session.activity:
        session.activity, session.status = activity, ""


def _save(clone: Clone, session: Session, now: float) -> None:
    clone.sessions.put([session])
    if session.features:
        from refcoord.ops.peers.colliding import warn_of_features

        warn_of_features(clone, now)
