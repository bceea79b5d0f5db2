"""The `hotspots` command."""

import json
import sys
from typing import Annotated

import typer

from refcoord.cli import output
from refcoord.cli.call import Call, Result
from refcoord.core.text import count

_BAR = 12

Date = Annotated[
    str | None, typer.Option(metavar="DATE", help="Such as 2026-03-01 or '2 weeks ago'.")
]


def hotspots(
    call: Call,
    since: Date = None,
    until: Date = None,
    most: Annotated[int, typer.Option("--limit", "-n", min=1, help="Show this many files.")] = 10,
) -> Result:
    """Show the most contended files in git history, and the settings that would ease them."""
    from refcoord.inbox.hotspots import contention

    found = contention(call.tree, since, until, most)
    files = [
        {
            "path": spot.path,
            "commits": spot.commits,
            "share": spot.commits / found.commits,
            "with_other_files": spot.bundled / spot.commits,
            "with_4_or_more_files": spot.wide / spot.commits,
            "commits_per_active_day": spot.commits / len(spot.days),
            "authors": len(spot.authors),
            "inbox_merges": spot.inbox_merges,
            "direct_edits": spot.commits - spot.inbox_merges,
        }
        for spot in found.spots
    ]
    config = [f"{mode} = {json.dumps(paths)}" for mode, paths in found.suggestions.items()]
    data = {"commits": found.commits, "files": files, "config": config}
    if not files:
        return Result("No commits change any file in that time.", data)
    rows = [
        {
            "path": spot.path,
            "commits": _bar(spot.commits, found.spots[0].commits),
            "share": f"{facts['share']:.0%}",
            "bundled": f"{facts['with_other_files']:.0%}",
            "4+": f"{facts['with_4_or_more_files']:.0%}",
            "/day": f"{facts['commits_per_active_day']:.1f}",
            "authors": str(facts["authors"]),
            "inbox:direct": f"{spot.inbox_merges}:{facts['direct_edits']}",
        }
        for spot, facts in zip(found.spots, files, strict=True)
    ]
    lines = [
        output.table(rows),
        "",
        f"Of {count(found.commits, 'commit')}. Bundled: with other files. 4+: with 4 or more "
        "in all.",
    ]
    if config:
        lines += ["", "Suggested for .refcoord/config.toml:", "[paths]", *config]
    return Result("\n".join(lines), data)


def _bar(number: int, largest: int) -> str:
    block = "█" if (sys.stdout.encoding or "").lower().startswith("utf") else "#"
    return f"{block * max(1, round(_BAR * number / largest)):{_BAR}} {number}"
