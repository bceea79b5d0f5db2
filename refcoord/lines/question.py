"""The question that comes before a commit, for agents and for programs."""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.core.errors import RefusedError
from refcoord.core.model import Session
from refcoord.core.text import file_list, is_opaque, plain, span
from refcoord.lines.doubts import INSIDE, LEFT_OVER, PROBABLE, Doubt, known_others
from refcoord.lines.owners import UNOWNED, sessions_in
from refcoord.lines.weave import ADDED, REMOVED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FILES_SHOWN = 30
_LINES_SHOWN = 6
_LINE_CHARS = 120


class QuestionError(RefusedError):
    """A commit would leave out changes that may belong in it."""

    def __init__(self, doubts: list[Doubt]) -> None:
        super().__init__("nothing was committed, because these changes may belong in the commit:")
        self.doubts = doubts


def describe(context: Context, doubts: list[Doubt]) -> list[str]:
    """List the changes by what is known of them. Others' lines are shown too."""
    names = context.actor.names
    groups: dict[str, list[Doubt]] = {}
    for doubt in doubts:
        groups.setdefault(_origin(context, doubt), []).append(doubt)
    lines = []
    for origin, group in groups.items():
        files = [f"{path} ({_size(found)})" for path, found in _by_file(group).items()]
        lines.append(f"- {origin}: {file_list(files, _FILES_SHOWN)}")
        if known_others(group[0], names):
            lines += _excerpt(group)
    return lines


def how_to_take_some(doubts: list[Doubt], names: frozenset[str]) -> str:
    """Advice for when the answer may differ from file to file."""
    if len({d.path for d in doubts if d.reason == PROBABLE and not known_others(d, names)}) < 2:
        return ""
    return "To take only some of the files, name those to `git add` first, and leave the rest."


def as_data(doubts: list[Doubt], names: frozenset[str]) -> list[dict[str, Any]]:
    return [
        {
            "path": doubt.path,
            "reason": doubt.reason,
            "line": doubt.number if doubt.lines else None,
            "added": _count([doubt], ADDED),
            "removed": _count([doubt], REMOVED),
            "command": doubt.cause or None,
            "owners": [name or None for name in sorted(known_others(doubt, names))],
            "candidates": _other_candidates(doubt, names),
        }
        for doubt in doubts
    ]


def taken_along(taker: str, paths: list[str]) -> str:
    return (
        f"Session {taker} has taken over uncommitted lines of yours for its commit, in "
        f"{file_list(paths)}."
    )


def _origin(context: Context, doubt: Doubt) -> str:
    names = context.actor.names

    def who(others: list[str]) -> str:
        return " and ".join(
            _who(name, context.clone.sessions.named(name), context.now) for name in others
        )

    if doubt.reason == PROBABLE:
        during = f"`{doubt.cause}`" if doubt.cause else "one of its commands"
        facts = [f"probably this session's, changed during {during}"]
        if candidates := _other_candidates(doubt, names):
            facts.append(f"or else made by {who(candidates)}")
        if beneath := sorted(known_others(doubt, names)):
            facts.append(f"on top of uncommitted lines of {who(beneath)}")
    else:
        place = {INSIDE: "among this session's lines", LEFT_OVER: "in files that this one changed"}
        facts = [f"by {who(sorted(sessions_in(doubt.owners) - names))}", place[doubt.reason]]
    if not names.isdisjoint(doubt.owners):
        facts.append("and this session's own change to the same lines goes or stays with them")
    return ", ".join(facts)


def _who(name: str, session: Session | None, now: float) -> str:
    if name == UNOWNED:
        return "no known session (perhaps the person)"
    if session is None or session.ended:
        return f"session {name} (ended)"
    return f"session {name} (last at work {span(now - session.seen)} ago)"


def _other_candidates(doubt: Doubt, names: frozenset[str]) -> list[str]:
    return sorted(sessions_in(doubt.owners) - names - known_others(doubt, names))


def _by_file(doubts: list[Doubt]) -> dict[str, list[Doubt]]:
    files: dict[str, list[Doubt]] = {}
    for doubt in doubts:
        files.setdefault(doubt.path, []).append(doubt)
    return files


def _size(doubts: list[Doubt]) -> str:
    if not any(doubt.lines for doubt in doubts):
        return "mode"
    return f"+{_count(doubts, ADDED)} -{_count(doubts, REMOVED)}"


def _count(doubts: list[Doubt], mark: str) -> int:
    """Count the lines with this mark. Blank ones are left out, as a final line break makes one."""
    return sum(line[0] == mark and bool(line[1]) for doubt in doubts for line in doubt.lines)


def _excerpt(doubts: list[Doubt]) -> list[str]:
    lines = []
    for doubt in doubts:
        number = doubt.number
        for mark, text, _ in doubt.lines:
            if text.strip() and not is_opaque([text]):
                lines.append(f"    {plain(doubt.path)}:{number} {mark}{plain(text, _LINE_CHARS)}")
            if len(lines) > _LINES_SHOWN:
                return [*lines[:_LINES_SHOWN], "    …"]
            number += mark != REMOVED
    return lines
