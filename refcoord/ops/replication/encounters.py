"""Telling this clone's sessions that a session of another clone has run into their work."""

from refcoord.rules import messages
from refcoord.rules.model import HERE, OVERLAP, Encounter
from refcoord.storage.tables.view import View


def deliver_encounters(view: View, now: float) -> None:
    for met in view.edits.encounters("to_clone = '' AND clone != ''"):
        topic = f"met {met.clone} {met.session} {met.to_session} {met.cause} {met.path}"
        if view.sessions.first_time(topic, now) and _still_stands(view, met):
            view.sessions.notify(met.to_session, messages.encountered(met), now)


def _still_stands(view: View, met: Encounter) -> bool:
    """The writer's view may have been older than the recipient's commit."""
    return met.cause != OVERLAP or any(
        (edit.clone, edit.session) == (HERE, met.to_session)
        for edit in view.edits.of_file(met.path)
    )
