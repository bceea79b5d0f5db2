"""Merge conflicts as text for people and as JSON for programs."""

from typing import Any

from refcoord.cli.output import timestamp
from refcoord.conflicts.exceptions import is_bots, is_lock_file
from refcoord.conflicts.forecast import Conflict
from refcoord.conflicts.parties import Party


def conflict_data(conflict: Conflict) -> dict[str, Any]:
    return {
        "path": conflict.path,
        "kind": conflict.kind,
        "lines": conflict.lines,
        "with": party_data(conflict.party),
        "detail": conflict.detail or None,
        "quiet": why_quiet(conflict),
    }


def party_data(party: Party) -> dict[str, Any]:
    return {
        "source": party.source,
        "branch": party.branch or None,
        "person": party.person or None,
        "session": party.edit.session if party.edit else None,
        "worktree": party.root or None,
        "base": party.base or None,
        "tip": party.tip or None,
        "at": timestamp(party.at) if party.at else None,
    }


def why_quiet(conflict: Conflict) -> str | None:
    """Say why a conflict stops nobody, if that is so."""
    if not conflict.is_quiet:
        return None
    if is_bots(conflict.party.branch):
        return "a bot rebuilds that branch"
    if conflict.party.is_conflicted or conflict.is_overtaken:
        return "that work already conflicts with its target"
    if is_lock_file(conflict.path):
        return "a tool rewrites this lock file"
    return "both only add lines"
