"""What people and agents are told about the inbox."""

from __future__ import annotations

from refcoord.core.fragment_states import QUEUED
from refcoord.core.hints import Hints
from refcoord.core.messages import listing, owner
from refcoord.core.model import Fold, Fragment
from refcoord.core.text import count, plain, quoted, span

_END = "END_OF_FRAGMENT"
_EXAMPLE = "@@ section: <exact heading>\n<text to append>"


def write_refused(path: str, queued: int, fragment: str | None, hints: Hints) -> str:
    is_ready = fragment is not None and _END not in fragment
    advice = (
        "This queues the same change:"
        if is_ready
        else "Queue the change, using `@@ section:`, `@@ row:` or `@@ replace: <exact line>`:"
    )
    return (
        f"{plain(path)} is an inbox file, which sessions never edit directly "
        f"({count(queued, 'fragment')} queued). {advice}\n"
        f"{hints.command('inbox add', path)} <<'{_END}'\n"
        f"{fragment if is_ready else _EXAMPLE}\n{_END}"
    )


def write_stopped(path: str, fragments: list[Fragment], hints: Hints) -> str:
    return (
        f"{plain(path)} has {count(len(fragments), 'fragment')} queued, the latest by "
        f"{owner(fragments[-1])}, and an edit may break their anchors. To fold them in first: "
        f"{hints.command('inbox merge', path)}\nOr make the same call again: it will pass."
    )


def skipped(fragment: Fragment, fold: Fold) -> str:
    return (
        f"Your fragment {fragment.id} for {plain(fragment.path)} was skipped by {owner(fold)}: "
        f"{quoted(fold.cause)}. It stays queued. To correct it, add a new one and run: "
        f"refcoord inbox drop {fragment.id}"
    )


def dropped(fragment: Fragment, fold: Fold) -> str:
    return (
        f"Your fragment {fragment.id} for {plain(fragment.path)} was dropped by {owner(fold)}; "
        f"their reason: {quoted(fold.cause)}. It read: {quoted(fragment.text)}"
    )


def briefing(fragments: list[Fragment], now: float) -> list[str]:
    lines = [
        f"- {f.id} for {quoted(plain(f.path, 100))}, by {owner(f)}, {span(now - f.at)} ago"
        + (f" ({f.state})" if f.state != QUEUED else "")
        for f in fragments
    ]
    heading = f"{count(len(lines), 'inbox fragment')} pending. To see them: refcoord inbox list"
    return [heading, *listing(lines, most=25)] if lines else []


def merge_reminder(fragments: list[Fragment]) -> str:
    return (
        f"This session has {count(len(fragments), 'inbox fragment')} queued. Mention that to the "
        "person. If they want the commit made now: refcoord inbox merge"
    )
