"""A session's one-line summary, and keeping it current from its prompts (spec A1-A4)."""

from __future__ import annotations

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.model import Edit, Session, Struct
from refcoord.core.text import count, plain
from refcoord.peers import activities
from refcoord.peers.activities import CLOSING, IDLE


class Summary(Struct):
    activity: str
    context: str
    status: str
    doc: str

    @property
    def line(self) -> str:
        return plain(
            f"[{self.activity}] {self.context} — {self.status} | Doc: {self.doc or 'none'}"
        )


def summary_of(session: Session, edits: list[Edit]) -> Summary:
    """Sum up a session from what it has announced, or else from its branch and its edits.

    The edits come newest first.
    """
    paths = list(dict.fromkeys(edit.path for edit in edits))
    documents = (path for path in paths if path.lower().endswith((".md", ".rst", ".adoc")))
    return Summary(
        activity=CLOSING if session.ended else IDLE if session.idle else session.activity,
        context=session.context
        or session.features.replace(" ", ", ")
        or session.branch
        or "no branch",
        status=session.status or _progress(paths),
        doc=session.doc or next(documents, ""),
    )


def note_prompt(context: Context, prompt: str) -> None:
    """Update the session's summary from a prompt.

    A prompt that names no phase or feature leaves the last ones standing.
    """
    clone = context.clone
    session = clone.sessions.named(context.actor.session)
    peers = clone.settings.peers
    if session is None:
        return
    before = dict(vars(session))
    follow_branch(clone, session)
    if not activities.is_phase(session.activity):
        session.activity = activities.activity_of_branch(clone.branch, peers)
    if not is_injected(prompt):
        if features := activities.features_in_prompt(prompt, peers, known_prefixes(clone)):
            _turn_to(session, features)
        _enter_phase(session, activities.activity_of_prompt(prompt, peers))
    if vars(session) != before:
        _save(clone, session, context.now)


def is_injected(prompt: str) -> bool:
    """Whether a prompt holds what we told the agent, which a client can hand back as one."""
    return "refcoord: " in prompt


def known_prefixes(clone: Clone) -> set[str]:
    """The prefixes of the team's feature ids, as the last sync learned them."""
    return set(clone.state.feature_prefixes.split())


def follow_branch(clone: Clone, session: Session) -> None:
    """Replace what the session's last branch said about its work with what this one says."""
    peers = clone.settings.peers
    left = clone.state.last_branch(session.session)
    session.branch = clone.branch
    if left == clone.branch and session.features:
        return
    features = activities.features_in_name(clone.branch, peers)
    if left == clone.branch:
        session.features = " ".join(features)
        return
    clone.state.set_last_branch(session.session, clone.branch)
    if features or session.features.split() == activities.features_in_name(left, peers):
        _turn_to(session, features)
    if session.activity == activities.activity_of_branch(left, peers):
        _enter_phase(session, activities.activity_of_branch(clone.branch, peers))


def _progress(paths: list[str]) -> str:
    if len(paths) < 2:
        return f"changed {paths[0]}" if paths else "nothing uncommitted"
    folders = []
    for names in zip(*(path.split("/")[:-1] for path in paths), strict=False):
        if len(set(names)) > 1:
            break
        folders.append(names[0])
    return f"changed {count(len(paths), 'file')}" + (f" in {'/'.join(folders)}/" if folders else "")


def _turn_to(session: Session, features: list[str]) -> None:
    """Set a session's features, and forget what was announced about others."""
    if session.features and set(session.features.split()).isdisjoint(features):
        session.context = session.status = session.doc = session.paths = ""
    session.features = " ".join(features)


def _enter_phase(session: Session, activity: str | None) -> None:
    if activity and activity != session.activity:
        session.activity = activity
        session.status = ""


def _save(clone: Clone, session: Session, now: float) -> None:
    clone.sessions.put([session])
    if session.features:
        from refcoord.peers.warnings import warn_of_features

        warn_of_features(clone, now)
