"""The commands that show and announce what sessions are doing: `peers` and `announce`."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from refcoord.claims.arguments import path_target, resolve_targets
from refcoord.cli.call import Call, Result
from refcoord.cli.claims import Cached, Features, checked_reason, freshen, shared
from refcoord.core.errors import UsageError
from refcoord.core.model import HERE
from refcoord.core.text import plain, span
from refcoord.peers.conflicts import session_key

if TYPE_CHECKING:
    from rich.console import Console

    from refcoord.cli.dashboard import Dashboard
    from refcoord.peers.merge_conflicts import Forecaster
    from refcoord.peers.overview import Overview

PathOptions = Annotated[
    list[str] | None, typer.Option("--path", metavar="PATH", help="A file, folder or glob.")
]

_REDRAW = 1
_FETCH_TIMEOUT = 10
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
    from refcoord.peers.merge_conflicts import Forecaster

    console = Console(highlight=False)
    if watch and (call.as_json or not sys.stdout.isatty()):
        raise UsageError("--watch needs a terminal. Leave it out to print the dashboard once.")
    now = freshen(call, cached, edits=True, branches=True)
    if watch:
        return _watch(call, console, Forecaster(), cached)
    board = _dashboard(call, console, Forecaster(), now)
    if not call.as_json:
        console.print(*board.lines(), sep="\n", soft_wrap=True)
        if sys.stdout.isatty() and sys.stdin.isatty():
            _offer_remedies(call, board.found)
    return Result("", dashboard.data(board.found, call.hints, now))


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
    from refcoord.peers import announce as announcing
    from refcoord.peers.summary import summary_of
    from refcoord.sync.retraction import retract

    targets = resolve_targets(call.tree, paths or [], features or [])
    actor = call.touch_session()
    texts = {
        name: text and checked_reason(text)
        for name, text in (("context", context), ("status", status))
    }
    document = doc and path_target(call.tree, doc).text
    freshen(call, cached=False, edits=True)  # so that a conflict is told at once
    retract(call.clone, time.time())  # first, lest it take what is announced for a prompt
    if clear:
        announcing.clear(call.context())
    session = announcing.announce(
        call.context(), activity and activity.lower(), texts, document, targets
    )
    summary = summary_of(session, call.clone.edits.of_session(actor.session))
    return shared(
        call, f"Announced {summary.line}", {"summary": summary.line, "fields": vars(summary)}
    )


def _dashboard(call: Call, console: "Console", forecaster: "Forecaster", now: float) -> "Dashboard":
    from refcoord.cli.dashboard import Dashboard
    from refcoord.peers.overview import overview

    width = max(console.width, _NARROWEST) if console.is_terminal else _UNCUT
    found = overview(call.clone, forecaster.latest(call.clone, now), now)
    return Dashboard(found, Path(call.tree.root), call.hints, width, now, call.first_prompts())


def _offer_remedies(call: Call, found: "Overview") -> None:
    from refcoord.cli import directives
    from refcoord.peers.send import spelling_of

    own = (HERE, call.actor.session)
    unsettled = [
        conflict
        for conflict in found.conflicts
        if conflict.remedy
        and not found.remedy_sent(conflict)
        and session_key(conflict.second) != own
    ]
    with suppress(typer.Abort):
        for conflict in unsettled[:_OFFERS]:
            to = conflict.second
            kind = conflict.remedy
            if typer.confirm(f"Send {to.session} a {kind} about {conflict.subject}?"):
                sent = directives.send(
                    call, spelling_of(to), kind, conflict.reason, [], conflict.subjects
                )
                print(sent.text)


def _watch(call: Call, console: "Console", forecaster: "Forecaster", cached: bool) -> Result:
    from rich.live import Live
    from rich.text import Text

    from refcoord.sync import trigger

    clone = call.clone
    newline = Text("\n", no_wrap=True, overflow="ellipsis")
    with (
        suppress(KeyboardInterrupt),
        Live(console=console, screen=True, auto_refresh=False) as live,
    ):
        while True:
            now = time.time()
            lines = _dashboard(call, console, forecaster, now).screen(console.height - 1)
            live.update(newline.join([*lines, Text(_footer(call, now), "dim")]), refresh=True)
            if not cached:
                trigger.refresh(clone, now, clone.settings.sync.poll_seconds, _FETCH_TIMEOUT)
            time.sleep(_REDRAW)
    return Result("", {})


def _footer(call: Call, now: float) -> str:
    fetched = call.clone.state.fetched_at
    failure = call.clone.state.failure
    facts = [
        "Ctrl-C ends this.",
        f"Fetched {span(now - fetched)} ago." if fetched else "",
        failure and f"The last fetch failed: {plain(failure)}.",
    ]
    return " ".join(filter(None, facts))
