"""Drawing the overview of all sessions. Peers' words go in as `Text`, never as markup."""

from dataclasses import dataclass, field
from itertools import groupby
from os.path import isfile
from pathlib import Path
from textwrap import wrap
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from refcoord.cli import output
from refcoord.cli.conflicts_output import conflict_data, party_data
from refcoord.conflicts import ranges
from refcoord.conflicts.messages import stretches
from refcoord.conflicts.parties import Party
from refcoord.core.hints import Hints
from refcoord.core.messages import target_name
from refcoord.core.model import HERE, Owned
from refcoord.core.text import count, file_list, plain, quoted, shell_word, span
from refcoord.core.work import TARGET
from refcoord.peers.activities import CLOSING, IDLE
from refcoord.peers.conflicts import Conflict
from refcoord.peers.merge_conflicts import MergeConflict
from refcoord.peers.overview import Overview, Peer
from refcoord.peers.send import spelling_of
from refcoord.peers.summary import Summary

# How much is said of each session.
ROW, SUMMARY, HOLDINGS = range(3)

_CONFLICTS_SHOWN = {ROW: 3, SUMMARY: 10, HOLDINGS: 10}
_PATHS_IN_A_COMMAND = 5
_FEW_SESSIONS = 12
_NAME_COLUMNS, _NARROWEST_NAME = 3, 6


@dataclass
class Dashboard:
    found: Overview
    root: Path
    hints: Hints
    width: int
    now: float
    first_prompts: dict[str, str] = field(default_factory=dict)

    def lines(self, detail: int | None = None) -> list[Text]:
        """Draw the dashboard.

        No line is wider than `width`, except a command, which must stay whole to be pasted.
        """
        if detail is None:
            detail = HOLDINGS if len(self.found.peers) <= _FEW_SESSIONS else SUMMARY
        lines = self._sessions(detail) if self.found.peers else [Text("No sessions are at work.")]
        for line in lines:
            line.truncate(self.width, overflow="ellipsis")
        most = _CONFLICTS_SHOWN[detail]
        return self._conflicts(most) + self._merge_conflicts(most) + lines

    def screen(self, height: int) -> list[Text]:
        """Draw the dashboard in as much detail as fits the height."""
        for detail in (HOLDINGS, SUMMARY, ROW):
            if len(lines := self.lines(detail)) <= height:
                return lines
        more = f"And {count(len(lines) - height + 1, 'more line')}. To see all: refcoord peers"
        return [*lines[: height - 1], Text(more, "bold")]

    def _conflicts(self, most: int) -> list[Text]:
        conflicts = self.found.conflicts
        if not conflicts:
            return []
        lines = [Text(count(len(conflicts), "conflict"), "bold red")]
        for conflict in conflicts[:most]:
            lines += self._wrapped(_headline(conflict))
            if sent := self.found.remedy_sent(conflict):
                advice = f"{sent.kind} {sent.id} was sent {span(self.now - sent.at)} ago"
            else:
                advice = remedy(conflict, self.hints)
            lines.append(Text(f"    {advice}", "dim" if sent else "yellow"))
        if hidden := len(conflicts[most:]):
            lines.append(Text(f"  And {hidden} more; --json has all."))
        return [*lines, Text()]

    def _merge_conflicts(self, most: int) -> list[Text]:
        found = self.found.merge_conflicts
        if not found:
            return []
        lines = [Text(count(len(found), "merge conflict"), "bold red")]
        for one in found[:most]:
            lines += self._wrapped(_merge_headline(one))
        if hidden := len(found[most:]):
            lines.append(Text(f"  And {hidden} more; --json has all."))
        return [*lines, Text()]

    def _wrapped(self, text: str) -> list[Text]:
        return [Text(f"  {line}") for line in wrap(text, self.width - 2, break_on_hyphens=False)]

    def _sessions(self, detail: int) -> list[Text]:
        second = "ACTIVITY" if detail == ROW else "CLIENT"
        heading = ["SESSION", second, "BRANCH", "CLAIMS", "EDITS", "QUEUED", "SEEN"]
        cells = [self._cells(peer, detail) for peer in self.found.peers]
        widths = _column_widths([heading, *cells], self.width)
        lines = [_row(heading, widths, "dim")]
        rows = zip(self.found.peers, cells, strict=True)
        for place, group in groupby(rows, key=lambda row: _place(row[0].owner)):
            lines.append(Text(place, "bold"))
            for peer, own_cells in group:
                lines.append(_row(own_cells, widths))
                if detail >= SUMMARY and (summary := peer.summary):
                    lines += self._summary(summary)
                start = self.first_prompts.get(peer.owner.session)
                if detail >= SUMMARY and start and peer.owner.clone == HERE:
                    lines.append(Text(f"    began with {quoted(start)}", "dim"))
                if detail >= HOLDINGS:
                    lines += self._holdings(peer)
        return lines

    def _cells(self, peer: Peer, detail: int) -> list[str]:
        session = peer.session
        summary = peer.summary
        second = (summary and summary.activity) if detail == ROW else (session and session.client)
        counts = [len(things) for things in (peer.claims, peer.changed, peer.fragments)]
        seen = session and span(self.now - session.seen)
        cells = [peer.owner.session, second, peer.owner.branch, *counts, seen]
        return [plain(str(cell or "-")) for cell in cells]

    def _summary(self, summary: Summary) -> list[Text]:
        style = "dim" if summary.activity in (IDLE, CLOSING) else "cyan"
        activity = f"[{plain(summary.activity)}]"
        status = plain(summary.status)
        # A long context must leave the status some room.
        room = max(self.width - len(activity + status) - 8, self.width // 3)
        line = Text.assemble(
            "    ", (activity, style), f" {plain(summary.context, room)} — {status}"
        )
        if not summary.doc:
            return [line]
        file = self.root / plain(summary.doc)
        doc = Text(plain(summary.doc), f"underline link {file.as_uri()}" if isfile(file) else "")
        joined = Text.assemble(line, " | Doc: ", doc)
        return (
            [joined] if joined.cell_len <= self.width else [line, Text.assemble("    Doc: ", doc)]
        )

    def _holdings(self, peer: Peer) -> list[Text]:
        named = {
            "claims": [target_name(claim.target) for claim in peer.claims],
            "edits": peer.changed,
            "announced": peer.announced,
            "queued for": list(dict.fromkeys(fragment.path for fragment in peer.fragments)),
        }
        held = [f"{label} {file_list(paths, most=3)}" for label, paths in named.items() if paths]
        if held and cell_len(joined := "; ".join(held)) + 4 <= self.width:
            held = [joined]
        return [Text(f"    {line}", "dim") for line in held]


def _headline(conflict: Conflict) -> str:
    first, second = (
        f"{p.session} ({plain(p.person, 30) or 'you'})" for p in (conflict.first, conflict.second)
    )
    phase = f" ({plain(conflict.phase)})" if conflict.phase else ""
    return f"{conflict.kind.capitalize()}: {first} and {second} on {conflict.subject}{phase}"


def _merge_headline(found: MergeConflict) -> str:
    conflict = found.conflict
    if conflict.kind == ranges.LINES and conflict.lines:
        where = stretches(conflict.lines)
    else:
        where = "whole file" if conflict.kind in (ranges.LINES, ranges.FILE) else conflict.kind
    parties = f"{_party_name(found.work)} and {_party_name(conflict.party)}"
    return f"{plain(conflict.path)} ({where}): {parties}"


def _party_name(party: Party) -> str:
    branch = plain(party.branch) or "a detached HEAD"
    if party.source == TARGET:
        return branch
    person = plain(party.person, 30) or "you"
    return f"{party.edit.session} ({person}, {branch})" if party.edit else f"{branch} ({person})"


def remedy(conflict: Conflict, hints: Hints) -> str:
    if not conflict.remedy:
        paths = map(hints.path, conflict.subjects[:_PATHS_IN_A_COMMAND])
        return hints.command(f"who {' '.join(paths)}")
    words = f"send {spelling_of(conflict.second)} {conflict.remedy} {shell_word(conflict.reason)}"
    return hints.command(f"{words} --feature {shell_word(conflict.subjects[0])}")


def data(found: Overview, hints: Hints, now: float) -> dict[str, Any]:
    conflicts = [
        {
            "kind": conflict.kind,
            "sessions": [output.owner_data(conflict.first), output.owner_data(conflict.second)],
            "subjects": conflict.subjects,
            "suggestion": remedy(conflict, hints),
        }
        for conflict in found.conflicts
    ]
    return {
        "conflicts": conflicts,
        "merge_conflicts": [
            {**conflict_data(one.conflict), "of": party_data(one.work)}
            for one in found.merge_conflicts
        ],
        "sessions": [peer_data(peer, now) for peer in found.peers],
    }


def peer_data(peer: Peer, now: float) -> dict[str, Any]:
    session = peer.session
    summary = peer.summary
    return {
        **output.owner_data(peer.owner),
        "address": spelling_of(peer.owner),
        "client": (session and session.client) or None,
        "live": session is not None and session.is_live(now),
        "seen": session and output.timestamp(session.seen),
        "summary": summary and summary.line,
        **(vars(summary) if summary else dict.fromkeys(("activity", "context", "status", "doc"))),
        "features": session.features.split() if session else [],
        "claims": [claim.text for claim in peer.claims],
        "edits": peer.changed,
        "announced": peer.announced,
        "fragments": [fragment.id for fragment in peer.fragments],
    }


def _place(owner: Owned) -> str:
    clone = "this clone" if owner.clone == HERE else f"clone {owner.clone[-6:]}"
    return f"{plain(owner.person, 40) or 'You'}, {clone}{' (new key)' if owner.new_key else ''}"


def _column_widths(rows: list[list[str]], width: int) -> list[int]:
    """Each column's width. The widest of the names gives way until the rows fit."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    while sum(widths) + 2 * len(widths) > width and max(widths[:_NAME_COLUMNS]) > _NARROWEST_NAME:
        widths[widths.index(max(widths[:_NAME_COLUMNS]))] -= 1
    return widths


def _row(cells: list[str], widths: list[int], style: str = "") -> Text:
    fitted = []
    for number, (cell, width) in enumerate(zip(cells, widths, strict=True)):
        text = cell if cell_len(cell) <= width else set_cell_size(cell, width - 1) + "…"
        padding = " " * (width - cell_len(text))
        fitted.append(text + padding if number < _NAME_COLUMNS else padding + text)
    return Text("  " + "  ".join(fitted), style)
