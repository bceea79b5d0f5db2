"""The command line's entry point and its list of commands."""

import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from refcoord import __version__
from refcoord.cli import claiming, gate, looking, setting_up, sharing
from refcoord.cli.call import JsonOption, Result, SessionOption, command

COMMANDS: dict[str, Callable[..., Result]] = {
    "init": setting_up.init,
    "uninstall": setting_up.uninstall,
    "doctor": setting_up.doctor,
    "key": setting_up.key,
    "claim": claiming.claim,
    "release": claiming.release,
    "sync": claiming.sync,
    "prune": claiming.prune,
    "who": looking.who,
    "list": looking.list_claims,
    "log": looking.log,
    "check": gate.check,
    "status": sharing.status,
    "diff": sharing.diff,
    "commit": sharing.commit,
    "adopt": sharing.adopt,
    "rescue": sharing.rescue,
    "worktree": sharing.worktree,
}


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
            os.chdir(folder)
        except OSError as error:
            raise typer.BadParameter(str(error), param_hint="-C") from None


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, function in COMMANDS.items():
        # Left to itself, the list of commands cuts each summary off in mid-sentence.
        app.command(name, short_help=function.__doc__)(command(function))
    # On Windows the parser would otherwise expand the globs that are ours to interpret.
    app(prog_name="refcoord", windows_expand_args=False)
