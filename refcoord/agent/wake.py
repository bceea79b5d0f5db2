"""Waiting beside an idle session until a directive comes for it (spec D4)."""

import os
import time

from refcoord.clone.clone import VIEW, Clone
from refcoord.clone.conversations import visited_trees
from refcoord.clone.sessions import recognise
from refcoord.core import limits
from refcoord.core.model import Caller
from refcoord.peers.deliver import is_asked_to_act
from refcoord.system.installation import is_replaced
from refcoord.view.state import Topic

_TICK = 1


def await_directive(caller: Caller, folder: str) -> bool:
    """Wait, and return whether to wake the session. Its next hook brings the directive."""
    client = os.getppid()
    token = os.urandom(6).hex()
    clones = [Clone(tree) for tree in visited_trees(caller.conversation, folder)]
    watched = [(clone, recognise(clone, caller).session) for clone in clones]
    for clone, name in watched:
        clone.state.set_waiter(name, token)
    while watched and not is_replaced():
        time.sleep(_TICK)
        now = time.time()
        watched = [
            (c, n) for c, n in watched if os.getppid() == client and _is_waiting(c, n, token, now)
        ]
        if any(_is_due(clone, name, now) for clone, name in watched):
            return True
    return False


def _is_waiting(clone: Clone, name: str, token: str, now: float) -> bool:
    session = clone.sessions.named(name)
    return (
        session is not None
        and session.is_live(now)
        and clone.state.waiter(name) == token
        and os.path.exists(clone.tree.state_path(VIEW))
    )


def _is_due(clone: Clone, name: str, now: float) -> bool:
    """Whether an urgent directive waits for an idle session. A busy one hears from its hooks."""
    session = clone.sessions.named(name)
    if not (session and session.idle):
        return False
    # Two agents that wake each other must run out of turns.
    return is_asked_to_act(clone, name, now) and _has_turn(clone, name, now)


def _has_turn(clone: Clone, name: str, now: float) -> bool:
    return any(
        clone.told.first_time(Topic.WOKEN, name, now // limits.HOUR, turn, now=now)
        for turn in range(limits.WAKES_PER_HOUR)
    )
