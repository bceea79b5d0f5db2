"""Claims and edits as tables for people and as JSON for programs."""

import os
import sys
import textwrap
import time
from typing import Any

from refcoord.core.messages import target_name
from refcoord.core.model import HERE, ON_REMOTE, PERSON, Claim, Edit, Owned
from refcoord.core.policy import is_live, is_pending
from refcoord.core.text import plain, quoted, span


def table(rows: list[dict[str, str]]) -> str:
    """Aligned columns; on a terminal too narrow for them, one block for each row."""
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [[name.upper() for name in names], *([plain(r[n]) or "-" for n in names] for r in rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(names))]
    if sys.stdout.isatty() and 0 < os.get_terminal_size().columns < sum(widths) + 2 * len(widths):
        return "\n".join(_block(row, names) for row in rows)
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _block(row: dict[str, str], names: list[str]) -> str:
    width = os.get_terminal_size().columns
    lines = [plain(row[names[0]]), ""]
    for fact in (f"  {name}: {plain(row[name])}" for name in names[1:] if row[name]):
        if lines[-1] and len(lines[-1] + fact) >= width:
            lines.append("")
        lines[-1] += fact
    return "\n".join(textwrap.fill(line, width, subsequent_indent="    ") for line in lines)


def owner_cells(thing: Owned) -> dict[str, str]:
    return {
        "holder": (thing.person or "you") + (" (new key)" if thing.new_key else ""),
        "session": "" if thing.session_kind == PERSON else thing.session,
        "clone": {HERE: "this", ON_REMOTE: "pushed"}.get(thing.clone, "other"),
        "branch": thing.branch,
    }


def claim_state(claim: Claim, now: float) -> str:
    if not is_live(claim, now):
        return "expired"
    return "pending" if is_pending(claim, now) else "claimed"


def claim_cells(claim: Claim, now: float) -> dict[str, str]:
    return {
        "path": target_name(claim.target),
        "state": claim_state(claim, now),
        **owner_cells(claim),
        "age": span(now - claim.created),
        "expires": span(claim.deadline - now) if is_live(claim, now) else "",
        "reason": claim.reason and quoted(claim.reason),
    }


def edit_cells(edit: Edit, now: float) -> dict[str, str]:
    return {
        "path": edit.path,
        "state": f"{edit.state} edit",
        **owner_cells(edit),
        "age": span(now - edit.at),
        "expires": span(edit.live_until - now) if edit.is_active(now) else "",
        "reason": "",
    }


def timestamp(seconds: float) -> str:
    last_spellable = 253_402_300_799
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(min(seconds, last_spellable)))


def owner_data(thing: Owned) -> dict[str, Any]:
    return {
        "holder": thing.person,
        "email": thing.email,
        "new_key": bool(thing.new_key),
        "session": thing.session,
        "session_kind": thing.session_kind,
        "this_clone": thing.clone == HERE,
        "clone": None if thing.clone in (HERE, ON_REMOTE) else thing.clone,
        "branch": thing.branch,
    }


def claim_data(claim: Claim, now: float) -> dict[str, Any]:
    return {
        "id": claim.id,
        "path": claim.text,
        "kind": claim.kind,
        "state": claim_state(claim, now),
        **owner_data(claim),
        "reason": claim.reason,
        "since": timestamp(claim.created),
        "expires": timestamp(claim.deadline),
    }


def edit_data(edit: Edit, now: float) -> dict[str, Any]:
    return {
        "path": edit.path,
        "state": edit.state,
        **owner_data(edit),
        "commit": edit.commit_id or None,
        "since": timestamp(edit.at),
        "expires": timestamp(edit.live_until) if edit.is_active(now) else None,
    }
