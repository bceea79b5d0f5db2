"""The commands that show and announce what sessions are doing: `peers` and `announce`."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from refcoord.cli.call import Call, Result
from refcoord.cli.claiming import checked_reason, shared
from refcoord.cli.looking import Cached, Features, freshen
from refcoord.errors import UsageError
from refcoord.ops.targets import path_target, resolve_targets
from refcoord.rules.model import HERE
from refcoord.rules.peers.collisions import who
from refcoord.rules.text import plain, span

if TYPE_CHECKING:
    from rich.console import Console

    from refcoord.cli.dashboard import Dashboard
    from refcoord.ops.peers.overview import Overview

PathOptions = Annotated[
    list[str] | None, typer.Option("--path", metavar="PATH", help="A file, folder or glob.")
]

_REDRAW, _FETCH_PATIENCE = 1, 10
# Widths. What goes into a pipe may be searched, so it is not cut.
_NARROWEST, _UNCUT = 20, 10_000
_OFFERS = 5


def peers(
    call: Call,
    watch: Annotated[bool, typer.Option("--watch", help="Stay live until interrupted.")] = False,
    cached: Cached = False,
) -> Result:
    """Show every session on every machine, with conflicts first."""
    from rich.console import Console

    from refcoord.cli import dashboard

    console = Console(highlight=False)
    if watch and (call.as_json or not sys.stdout.isatty()):
        raise UsageError("--watch needs a terminal. Leave it out to print the dashboard once.")
    now = freshen(call, cached, edits=True)
    if watch:
        return _watch(call, console, cached)
    board = _dashboard(call, console, now)
    if not call.as_json:
        console.print(*board.lines(), sep="\n", soft_wrap=True)
        if sys.stdout.isatty() and sys.stdin.isatty():
            _offer_remedies(call, board.found)
    return Result("", dashboard.data(board.found, call.shell, now))


def announce(
    call: Call,
    activity: Annotated[
        str | None, typer.Argument(metavar="ACTIVITY", help="Such as design or sprint:build.")
    ] = None,
    context: Annotated[
        str | None, typer.Argument(metavar="CONTEXT", help="What the work is about.")
    ] = None,
    status: Annotated[str | None, typer.Option(metavar="TEXT", help="How it stands.")] = None,
    doc: Annotated[str | None, typer.Option(metavar="PATH", help="The document to read.")] = None,
    features: Features = None,
    paths: PathOptions = None,
    clear: Annotated[
        bool, typer.Option("--clear", help="First forget what was announced.")
    ] = False,
) -> Result:
    """Set this session's summary by hand."""
    from refcoord.ops.peers import by_hand
    from refcoord.rules.peers.summaries import summary_of

    targets, actor = resolve_targets(call.tree, paths or [], features or []), call.attend()
    texts = {
        name: text and checked_reason(text)
        for name, text in (("context", context), ("status", status))
    }
    document = doc and path_target(call.tree, doc).text
    now = freshen(call, cached=False, edits=True)  # so that a conflict is told at once
    if clear:
        by_hand.clear(call.clone, actor)
    session = by_hand.announce(
        call.clone, actor, activity and activity.lower(), texts, document, targets, now
    )
    summary = summary_of(session, call.clone.edits.of_session(actor.session))
    return shared(
        call, f"Announced {summary.line}", {"summary": summary.line, "fields": vars(summary)}
    )


def _dashboard(call: Call, console: "Console", now: float) -> "Dashboard":
    from refcoord.cli.dashboard import Dashboard
    from refcoord.ops.peers.overview import overview

    width = max(console.width, _NARROWEST) if console.is_terminal else _UNCUT
    return Dashboard(overview(call.clone, now), Path(call.tree.root), call.shell, width, now)


def _offer_remedies(call: Call, found: "Overview") -> None:
    from refcoord.cli import dashboard, steering
    from refcoord.ops.peers.sending import spelling_of

    own = (HERE, call.actor.session)
    unsettled = [
        collision
        for collision in found.collisions
        if not found.remedy_sent(collision) and who(collision.second) != own
    ]
    with suppress(typer.Abort):
        for collision in unsettled[:_OFFERS]:
            to, kind = collision.second, collision.remedy
            if typer.confirm(f"Send {to.session} a {kind} about {collision.subject}?"):
                paths = [f":/{path}" for path in dashboard.stopped_paths(collision)]
                features = [] if paths else collision.subjects
                sent = steering.send(call, spelling_of(to), kind, collision.reason, paths, features)
                print(sent.text)


def _watch(call: Call, console: "Console", cached: bool) -> Result:
    from rich.live import Live
    from rich.text import Text

    from refcoord.ops.replication import freshness

    clone, page = call.clone, Text("\n", no_wrap=True, overflow="ellipsis")
    with (
        suppress(KeyboardInterrupt),
        Live(console=console, screen=True, auto_refresh=False) as live,
    ):
        while True:
            now = time.time()
            lines = _dashboard(call, console, now).screen(console.height - 1)
            live.update(page.join([*lines, Text(_footer(call, now), "dim")]), refresh=True)
            if not cached:
                freshness.refresh(clone, now, clone.settings.sync.poll_seconds, _FETCH_PATIENCE)
            time.sleep(_REDRAW)
    return Result("", {})


def _footer(call: Call, now: float) -> str:
    fetched, failure = call.clone.db.get("fetched_at"), call.clone.db.get("failure")
    facts = [
        "Ctrl-C ends this.",
        fetched and f"Fetched {span(now - fetched)} ago.",
        failure and f"The last fetch failed: {plain(failure)}.",
    ]
    return " ".join(filter(None, facts))
