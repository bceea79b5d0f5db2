"""Keeping the view current from hooks, which must never hang on the network."""

from __future__ import annotations

import os
import sys

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.view.state import Topic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

# What the detached process is asked to do.
WATCH, FETCH, SEND = "watch", "fetch", "send"

# A watcher keeps this far ahead of the clock. When it lags, the watcher is gone.
LEASE = 60


def keep_syncing(clone: Clone, now: float) -> None:
    """Make sure that this clone's one background sync is running."""
    if clone.settings.sync.background and not 0 < clone.state.watched_until - now <= LEASE:
        clone.state.watched_until = now + LEASE
        _detach(clone, WATCH)


def refresh(clone: Clone, now: float, older_than: float, timeout: float, job: str = FETCH) -> None:
    """Fetch unless that was tried lately. A slow fetch goes on without us."""
    if any(0 <= now - at < older_than for at in (clone.state.fetched_at, clone.state.tried_at)):
        return
    from subprocess import TimeoutExpired

    if not (clone.settings.sync.remote or clone.git.text("remote")):
        clone.state.tried_at = now
        clone.state.failure = ""
        return
    try:
        _detach(clone, job).wait(timeout)
    except TimeoutExpired:
        with clone.db:
            if clone.state.fetched_at < now:
                clone.state.failure = f"the remote did not answer within {timeout:.0f}s"
                clone.state.tried_at = now + timeout


def old_view_warning(context: Context, occasion: str) -> list[str]:
    """Say, once for each outage, that a decision rests on a view that could not be refreshed."""
    failure = context.clone.state.failure
    if not failure:
        return []
    fetched = context.clone.state.fetched_at
    if not context.clone.told.first_time(
        Topic.OLD_VIEW, context.actor.session, occasion, fetched, now=context.now
    ):
        return []
    from refcoord.core import messages

    return [messages.old_view(fetched, failure, context.now)]


def _detach(clone: Clone, job: str) -> Popen[bytes]:
    import subprocess

    from refcoord.git.run import neutral_environment
    from refcoord.system.installation import python_command

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        [*python_command("refcoord.sync.background"), job, clone.tree.root],
        # An inherited pipe would keep the client waiting, and a folder in use cannot be deleted.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.abspath(os.sep),
        env=neutral_environment(),
        start_new_session=True,
        creationflags=flags,
    )
