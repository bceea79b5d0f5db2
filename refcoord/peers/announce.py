"""Setting a session's summary by hand."""

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core import limits
from refcoord.core.errors import UsageError
from refcoord.core.model import Session, Target
from refcoord.core.paths import FEATURE
from refcoord.core.text import plain, quoted
from refcoord.git.status import ignored_among
from refcoord.peers import activities
from refcoord.peers.summary import follow_branch
from refcoord.peers.warnings import warn_of_conflicts


def announce(
    context: Context,
    activity: str | None,
    texts: dict[str, str | None],
    doc: str | None,
    targets: list[Target],
) -> Session:
    """Set the acting session's summary.

    `texts` holds the context and the status. None, or no targets, leaves a field as it is.
    """
    clone = context.clone
    now = context.now
    if activity is not None and not activities.is_activity(activity, clone.settings.peers):
        raise UsageError(
            f"{quoted(activity)} is no activity. Choose from: "
            f"{', '.join(activities.activity_names(clone.settings.peers))}"
        )
    features = [
        activities.feature_word(target.text) for target in targets if target.kind == FEATURE
    ]
    paths = [target.text for target in targets if target.kind != FEATURE]
    require_publishable(clone, [*paths, *filter(None, [doc])])
    if len(features) > activities.MOST_FEATURES or len(" ".join(features)) > limits.NAME_CHARS:
        raise UsageError(f"that is too many features. Name {activities.MOST_FEATURES} at most.")
    session = clone.sessions.named(context.actor.session) or Session(
        session=context.actor.session,
        session_kind=context.actor.kind,
        started=int(now),
        seen=0,
        live_until=0,
    )
    follow_branch(clone, session)
    session.seen = int(now)
    session.live_until = max(session.live_until, now + limits.SESSION_LAPSES)
    given = {**texts, "activity": activity, "doc": doc}
    vars(session).update(
        {name: plain(text).strip() for name, text in given.items() if text is not None}
    )
    named = features or activities.features_in_text(
        texts.get("context") or "", clone.settings.peers
    )
    session.features = " ".join(named) or session.features
    session.paths = "\n".join(paths) or session.paths
    clone.sessions.put([session])
    warn_of_conflicts(clone, now)
    return session


def clear(context: Context) -> None:
    """Forget what was announced, which leaves what the hooks work out."""
    context.clone.sessions.clear_summary(context.actor.session, activities.ACTIVE)


def require_publishable(clone: Clone, paths: list[str]) -> None:
    if len(paths) > limits.NAMED_PATHS:
        raise UsageError(f"that is over {limits.NAMED_PATHS} paths. Name folders or globs.")
    for path in ignored_among(clone.git, paths):
        raise UsageError(
            f"git ignores {plain(path)}, so its name is never published. Leave it out."
        )
