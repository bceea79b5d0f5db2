"""Drawing the overview of all sessions. Peers' words go in as `Text`, never as markup."""

from itertools import groupby
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from refcoord.cli import present
from refcoord.ops.peers.overview import Overview, Peer
from refcoord.ops.peers.sending import spelling_of
from refcoord.rules.activities import CLOSING, IDLE
from refcoord.rules.collisions import SAME_PATHS, Collision
from refcoord.rules.messages import Shell
from refcoord.rules.model import HERE, Owned
from refcoord.rules.text import count, plain, shell_word, span

_COLLISIONS_SHOWN = 10
_PATHS_IN_A_STOP = 5
# Up to this many sessions, each also gets a line that names what it holds.
_ROOMY = 12


def draw(found: Overview, root: str, shell: Shell, width: int, now: float) -> RenderableType:
    if not found.peers:
        return Text("No sessions are at work.")
    parts: list[RenderableType] = []
    if found.collisions:
        parts.append(Text(count(len(found.collisions), "conflict"), "bold red"))
    for collision in found.collisions[:_COLLISIONS_SHOWN]:
        parts.append(Padding(Text(headline(collision)), (0, 0, 0, 2), expand=False))
        parts.append(
            Text(f"    {remedy(collision, shell)}", "yellow", no_wrap=True, overflow="ignore")
        )
    if hidden := len(found.collisions[_COLLISIONS_SHOWN:]):
        parts.append(Text(f"  And {hidden} more; --json has all."))
    parts += [Text()] * bool(parts)
    branch_width = min(max(width - 58, 10), 40)
    parts.append(
        _row(
            ["SESSION", "CLIENT", "BRANCH", "CLAIMS", "EDITS", "QUEUED", "SEEN"],
            branch_width,
            "dim",
        )
    )
    for _, group in groupby(found.peers, key=lambda peer: peer.owner.clone):
        peers = list(group)
        parts.append(_cut(Text(_place(peers[0].owner), "bold"), width))
        for peer in peers:
            parts += [
                _cut(line, width)
                for line in _lines(peer, root, branch_width, len(found.peers) <= _ROOMY, now)
            ]
    return Group(*parts)


def headline(collision: Collision) -> str:
    first, second = (
        f"{p.session} ({plain(p.person, 30) or 'you'})" for p in (collision.first, collision.second)
    )
    return f"{first} and {second} are both on {collision.subject}"


def remedy_text(collision: Collision) -> str:
    return f"{collision.first.session} has it"


def stopped_paths(collision: Collision) -> list[str]:
    return collision.subjects[:_PATHS_IN_A_STOP] if collision.kind == SAME_PATHS else []


def remedy(collision: Collision, shell: Shell) -> str:
    words = f"send {spelling_of(collision.second)} {collision.remedy} "
    words += shell_word(remedy_text(collision))
    if collision.kind != SAME_PATHS:
        return shell.command(f"{words} --feature {shell_word(collision.subjects[0])}")
    return shell.command(
        words + "".join(f" --path {shell.path(path)}" for path in stopped_paths(collision))
    )


def data(found: Overview, shell: Shell, now: float) -> dict[str, Any]:
    conflicts = [
        {
            "kind": collision.kind,
            "sessions": [present.owner_data(collision.first), present.owner_data(collision.second)],
            "subjects": collision.subjects,
            "suggestion": remedy(collision, shell),
        }
        for collision in found.collisions
    ]
    return {"conflicts": conflicts, "sessions": [peer_data(peer, now) for peer in found.peers]}


def peer_data(peer: Peer, now: float) -> dict[str, Any]:
    session, summary = peer.session, peer.summary
    return {
        **present.owner_data(peer.owner),
        "address": spelling_of(peer.owner),
        "client": (session and session.client) or None,
        "live": session is not None and now < session.live_until,
        "seen": session and present.timestamp(session.seen),
        "summary": summary and summary.line,
        **(vars(summary) if summary else dict.fromkeys(("activity", "context", "status", "doc"))),
        "features": session.features.split() if session else [],
        "claims": [claim.text for claim in peer.claims],
        "edits": [edit.path for edit in peer.edits],
        "fragments": [fragment.id for fragment in peer.fragments],
    }


def _place(owner: Owned) -> str:
    clone = "this clone" if owner.clone == HERE else f"clone {owner.clone[-6:]}"
    return f"{plain(owner.person, 40) or 'You'}, {clone}{' (new key)' * bool(owner.new_key)}"


def _lines(peer: Peer, root: str, branch_width: int, is_roomy: bool, now: float) -> list[Text]:
    session, summary = peer.session, peer.summary
    counts = [str(len(things) or "-") for things in (peer.claims, peer.edits, peer.fragments)]
    client, seen = (session.client, span(now - session.seen)) if session else ("", "")
    lines = [
        _row(
            [peer.owner.session, client or "-", peer.owner.branch or "-", *counts, seen or "-"],
            branch_width,
        )
    ]
    if summary:
        line = Text("    ")
        line.append(
            f"[{plain(summary.activity)}]", "dim" if summary.activity in (IDLE, CLOSING) else "cyan"
        )
        line.append(f" {plain(summary.context, 24)} — {plain(summary.status, 80)}")
        lines.append(line)
    if summary and summary.doc:
        doc = Text(plain(summary.doc), f"underline link {Path(root, plain(summary.doc)).as_uri()}")
        is_short = len(lines[-1]) + len(doc) + 8 <= branch_width + 58
        lines[-1:] = (
            [lines[-1] + " | Doc: " + doc] if is_short else [lines[-1], Text("    Doc: ") + doc]
        )
    named = {
        "claims": [claim.text for claim in peer.claims],
        "edits": [edit.path for edit in peer.edits],
    }
    held = [
        f"{label} {', '.join(map(plain, paths[:3]))}" for label, paths in named.items() if paths
    ]
    return lines + [Text("    " + "; ".join(held), "dim")] * (is_roomy and bool(held))


def _row(cells: list[str], branch_width: int, style: str = "") -> Text:
    row = Text("  ", style)
    widths = (17, 7, branch_width, 6, 5, 6, 7)
    for number, (cell, width) in enumerate(zip(cells, widths, strict=True)):
        text = Text(plain(cell))
        text.truncate(width, overflow="ellipsis")
        text.align("left" if number < 3 else "right", width)
        row += text + " "
    row.rstrip()
    return row


def _cut(line: Text, width: int) -> Text:
    line.truncate(width, overflow="ellipsis")
    return line
