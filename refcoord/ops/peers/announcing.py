"""Keeping a session's summary current (spec A1-A4)."""

from __future__ import annotations

from refcoord.rules import activities
from refcoord.rules.model import Actor, Session
from refcoord.storage.clone import Clone


def note_prompt(clone: Clone, actor: Actor, prompt: str, now: float) -> None:
    """A prompt that names no phase or feature leaves the last ones standing."""
    session, peers = clone.sessions.named(actor.session), clone.settings.peers
    if session is None:
        return
    before = dict(vars(session))
    if not session.features or session.branch != clone.branch:
        session.branch = clone.branch
        session.features = (
            " ".join(activities.features_in_name(clone.branch, peers)) or session.features
        )
    if session.activity == activities.ACTIVE:
        session.activity = activities.activity_of_branch(clone.branch, peers)
    # What we told the agent can come back as a prompt, with other sessions' features in it.
    if "refcoord: " not in prompt:
        session.features = (
            " ".join(activities.features_in_prompt(prompt, peers)) or session.features
        )
        _enter_phase(session, activities.activity_of_prompt(prompt, peers))
    if vars(session) != before:
        _save(clone, session, now)


def _enter_phase(session: Session, activity: str | None) -> None:
    if activity and activity != session.activity:
        session.activity, session.status = activity, ""


def _save(clone: Clone, session: Session, now: float) -> None:
    clone.sessions.put([session])
    if session.features:
        from refcoord.ops.peers.colliding import warn_of_features

        warn_of_features(clone, now)
