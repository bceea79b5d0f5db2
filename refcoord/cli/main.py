"""The command line's list of commands, and its parser."""

import os
from importlib import import_module
from typing import Annotated

import typer

from refcoord import __version__
from refcoord.cli.call import JsonOption, SessionOption, command, print_json
from refcoord.core.errors import DONE, USAGE
from refcoord.system.paths import native
from refcoord.system.streams import prepare_output

# Each function is named, not imported, so that a run pays for its own command alone.
COMMANDS = {
    "init": "setup.init",
    "uninstall": "setup.uninstall",
    "doctor": "setup.doctor",
    "key": "setup.key",
    "claim": "claims.claim",
    "release": "claims.release",
    "sync": "claims.sync",
    "prune": "claims.prune",
    "who": "claims.who",
    "list": "claims.list_claims",
    "log": "claims.log",
    "conflicts": "conflicts.conflicts",
    "check": "check.check",
    "status": "lines.status",
    "diff": "lines.diff",
    "commit": "commit.commit",
    "adopt": "handover.adopt",
    "discard": "handover.discard",
    "rescue": "rescue.rescue",
    "worktree": "handover.worktree",
    "hotspots": "hotspots.hotspots",
    "peers": "peers.peers",
    "announce": "peers.announce",
    "send": "directives.send",
    "messages": "directives.messages",
    "reply": "directives.reply",
    "lift": "directives.lift",
    "mcp": "setup.mcp",
}
INBOX_COMMANDS = {
    "add": "inbox.add",
    "list": "inbox.list_fragments",
    "show": "inbox.show",
    "merge": "inbox.merge",
    "drop": "inbox.drop",
    "requeue": "inbox.requeue",
    "restructure": "inbox.restructure",
}
_OPTIONS_WITH_A_VALUE = ("-C", "--session")


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit code."""
    prepare_output()
    app = _parser(_first_word(arguments))
    as_json = "--json" in arguments
    try:
        # On Windows the parser would otherwise expand the globs that are ours to interpret.
        code = app(arguments, "refcoord", standalone_mode=not as_json, windows_expand_args=False)
    except SystemExit as stop:
        code = stop.code
    except typer.TyperException as error:
        print_json({"error": error.format_message(), "notes": []})
        code = USAGE
    return int(code or DONE)


def _first_word(arguments: list[str]) -> str:
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word not in ("--json", *_OPTIONS_WITH_A_VALUE) and before not in _OPTIONS_WITH_A_VALUE:
            return word
    return ""


def _parser(first_word: str) -> typer.Typer:
    """Build the parser: for one command if the first word names it, and otherwise for all."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=first_word not in COMMANDS,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    if first_word in COMMANDS:
        return _register(app, {first_word: COMMANDS[first_word]})
    inbox = typer.Typer(callback=_inbox, no_args_is_help=True, rich_markup_mode=None)
    app.add_typer(_register(inbox, INBOX_COMMANDS), name="inbox", short_help=_inbox.__doc__)
    return app if first_word == "inbox" else _register(app, COMMANDS)


def _register(app: typer.Typer, commands: dict[str, str]) -> typer.Typer:
    for name, place in commands.items():
        module, _, attribute = place.partition(".")
        function = getattr(import_module(f"refcoord.cli.{module}"), attribute)
        # Left to itself, the list of commands cuts each summary off in mid-sentence.
        summary = function.__doc__.partition("\n")[0]
        app.command(name, short_help=summary)(command(function))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"refcoord {__version__}")
        raise typer.Exit


def _root(
    session: SessionOption = None,
    as_json: JsonOption = False,
    folder: Annotated[
        str | None, typer.Option("-C", metavar="DIR", help="Run as if started in this folder.")
    ] = None,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Stop concurrent coding agents and people from overwriting each other's work.

    Exit codes: 0 done or clear, 1 error, 2 usage, 3 conflict or refusal, 4 recorded here but not
    confirmed by the remote.
    """
    if folder:
        try:
            os.chdir(native(folder))
        except OSError as error:
            raise typer.BadParameter(str(error), param_hint="-C") from None


def _inbox(session: SessionOption = None, as_json: JsonOption = False) -> None:
    """Change a hot Markdown file through queued fragments, without editing it."""
