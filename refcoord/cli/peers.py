"""The commands that show and announce what sessions are doing: `peers` and `announce`."""

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from refcoord.cli.call import Call, Result
from refcoord.cli.claiming import checked_reason, shared
from refcoord.cli.looking import Cached, Features, freshen
from refcoord.errors import UsageError
from refcoord.ops.targets import path_target, resolve_targets

if TYPE_CHECKING:
    from rich.console import Console

    from refcoord.rules.collisions import Collision

PathOptions = Annotated[
    list[str] | None, typer.Option("--path", metavar="PATH", help="A file, folder or glob.")
]

_REDRAW = 1
_OFFERS = 5


def peers(
    call: Call,
    watch: Annotated[bool, typer.Option("--watch", help="Stay live until interrupted.")] = False,
    cached: Cached = False,
) -> Result:
    """Show every session on every machine, with conflicts first."""
    from rich.console import Console

    from refcoord.cli import dashboard
    from refcoord.ops.peers.overview import overview

    console = Console(highlight=False)
    if watch and (call.as_json or not console.is_terminal):
        raise UsageError("--watch needs a terminal. Leave it out to print the dashboard once.")
    now = freshen(call, cached)
    if watch:
        return _watch(call, console, cached)
    found = overview(call.clone, now)
    if not call.as_json:
        console.print(
            dashboard.draw(found, call.tree.root, call.shell, console.width, now), crop=False
        )
        for collision in (
            found.collisions[:_OFFERS] if console.is_terminal and sys.stdin.isatty() else ()
        ):
            _offer(call, collision)
    return Result("", dashboard.data(found, call.shell, now))


def announce(
    call: Call,
    activity: Annotated[
        str | None, typer.Argument(metavar="[ACTIVITY]", help="Such as design or sprint:build.")
    ] = None,
    context: Annotated[
        str | None, typer.Argument(metavar="[CONTEXT]", help="What the work is about.")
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
    from refcoord.rules.summaries import summary_of

    targets, actor = resolve_targets(call.tree, paths or [], features or []), call.attend()
    texts = {
        name: text and checked_reason(text)
        for name, text in (("context", context), ("status", status))
    }
    document = doc and path_target(call.tree, doc).text
    if clear:
        by_hand.clear(call.clone, actor)
    session = by_hand.announce(
        call.clone, actor, activity and activity.lower(), texts, document, targets, time.time()
    )
    summary = summary_of(session, [e for e in call.clone.edits.own() if e.session == actor.session])
    return shared(
        call, f"Announced {summary.line}", {"summary": summary.line, "fields": vars(summary)}
    )


def _offer(call: Call, collision: "Collision") -> None:
    from refcoord.cli import dashboard, steering
    from refcoord.ops.peers.sending import spelling_of

    paths, to = dashboard.stopped_paths(collision), spelling_of(collision.second)
    with suppress(typer.Abort):
        if typer.confirm(
            f"Send {collision.second.session} a {collision.remedy} about {collision.subject}?"
        ):
            features, text = [] if paths else collision.subjects, dashboard.remedy_text(collision)
            print(
                steering.send(
                    call, to, collision.remedy, text, [f":/{p}" for p in paths], features
                ).text
            )


def _watch(call: Call, console: "Console", cached: bool) -> Result:
    from rich.live import Live

    from refcoord.cli import dashboard
    from refcoord.ops import freshness
    from refcoord.ops.peers.overview import overview

    clone = call.clone
    with (
        suppress(KeyboardInterrupt),
        Live(console=console, screen=True, auto_refresh=False) as live,
    ):
        while True:
            now = time.time()
            live.update(
                dashboard.draw(
                    overview(clone, now), call.tree.root, call.shell, console.width, now
                ),
                refresh=True,
            )
            if not cached:
                freshness.refresh(clone, now, clone.settings.sync.poll_seconds, patience=_REDRAW)
            time.sleep(_REDRAW)
    return Result("", {})
