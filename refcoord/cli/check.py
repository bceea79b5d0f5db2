"""The `check` command, and its three kinds of output."""

import time
from enum import StrEnum
from typing import Annotated

import typer

from refcoord.cli import output
from refcoord.cli.call import Call, Result
from refcoord.core.errors import DONE, REFUSED
from refcoord.core.text import count, plain
from refcoord.guards.findings import describe_finding


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


def check(
    call: Call,
    base: Annotated[
        str, typer.Option(metavar="REV", help="What the commits would join; it sets the policy.")
    ],
    head: Annotated[str, typer.Option(metavar="REV", help="The last commit to check.")] = "HEAD",
    branch: Annotated[
        str | None, typer.Option(metavar="NAME", help="Its branch, if --head does not tell.")
    ] = None,
    remote: Annotated[
        str,
        typer.Option(metavar="NAME|URL", help="Where the claims are, if not on the usual remote."),
    ] = "",
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="`github` adds annotations.")
    ] = Format.TEXT,
) -> Result:
    """Check commits against everyone's claims, for CI; exit 3 if one is under someone else's."""
    from refcoord.cli.conflicts_output import conflict_data
    from refcoord.conflicts.messages import describe
    from refcoord.guards.ci import check as check_commits

    call.as_json |= form is Format.JSON
    with call.network("Fetching claims") as network:
        report = check_commits(call.tree, base, head, branch, remote, network)
    now = time.time()
    lines = []
    for finding in report.findings:
        level = "notice" if finding.exemption else "error"
        text = describe_finding(finding, now)
        lines.append(_line(form, level, text, finding.path))
    for conflict in report.conflicts:
        text = f"merge conflict in {describe(conflict, now)}"
        lines.append(_line(form, "notice", text, conflict.path, min(conflict.lines, default=None)))
    lines += [_line(form, "warning", warning) for warning in report.warnings]
    summary = f"Checked {count(report.commits, 'commit')}: "
    if claimed := sum(1 for finding in report.violations if finding.claim):
        summary += (
            f"{count(claimed, 'change')} under someone else's claim. "
            "Back the change out, or run this again after the release. To see claims: refcoord who"
        )
    elif any(finding.repeats for finding in report.violations):
        summary += "a fragment would land twice."
    elif report.violations:
        summary += (
            f"{count(len(report.violations), 'direct change')} to an inbox file. "
            "Back the change out and queue it instead: refcoord inbox add --help"
        )
    else:
        summary += "clear."
    findings = [
        {
            "path": finding.path,
            "commit": finding.commit,
            "author": finding.email,
            "passes_because": finding.exemption or None,
            "claim": finding.claim and output.claim_data(finding.claim, now),
        }
        for finding in report.findings
    ]
    data = {
        "clear": not report.violations,
        "commits": report.commits,
        "findings": findings,
        "conflicts": [conflict_data(conflict) for conflict in report.conflicts],
        "warnings": report.warnings,
    }
    return Result("\n".join([*lines, summary]), data, REFUSED if report.violations else DONE)


def _line(
    form: Format, level: str, text: str, path: str = "", stretch: tuple[int, int] | None = None
) -> str:
    if form is not Format.GITHUB:
        # Runners obey this older form of command anywhere in a line.
        return f"{level}: {text}".replace("##[", "## [")
    file = _escape(plain(path)).replace(":", "%3A").replace(",", "%2C")
    place = f"file={file}," if path else ""
    if stretch:
        place += f"line={stretch[0]},endLine={stretch[1]},"
    return f"::{level} {place}title=refcoord::{_escape(text)}"


def _escape(text: str) -> str:
    """Escape text for a GitHub annotation.

    Line breaks are already gone: peers' text is plain.
    """
    return text.replace("%", "%25")
