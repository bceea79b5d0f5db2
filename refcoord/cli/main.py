"""The command line's entry point and its list of commands."""

import os
from collections.abc import Callable
from typing import Annotated

import typer

from refcoord import __version__
from refcoord.cli import (
    claiming,
    contention,
    gate,
    inbox,
    looking,
    peers,
    setting_up,
    sharing,
    steering,
)
from refcoord.cli.call import JsonOption, Result, SessionOption, command
from refcoord.storage.system.locations import native
from refcoord.streams import prepare_output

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
    "hotspots": contention.hotspots,
    "peers": peers.peers,
    "announce": peers.announce,
    "send": steering.send,
    "messages": steering.messages,
    "reply": steering.reply,
    "lift": steering.lift,
    "mcp": setting_up.mcp,
}
INBOX_COMMANDS: dict[str, Callable[..., Result]] = {
    "add": inbox.add,
    "list": inbox.list_fragments,
    "show": inbox.show,
    "merge": inbox.merge,
    "drop": inbox.drop,
    "requeue": inbox.requeue,
    "restructure": inbox.restructure,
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
            os.chdir(native(folder))
        except OSError as error:
            raise typer.BadParameter(str(error), param_hint="-C") from None


def _inbox(session: SessionOption = None, as_json: JsonOption = False) -> None:
    """Change a hot Markdown file through queued fragments, without editing it."""


def _register(app: typer.Typer, commands: dict[str, Callable[..., Result]]) -> None:
    for name, function in commands.items():
        # Left to itself, the list of commands cuts each summary off in mid-sentence.
        summary = (function.__doc__ or "").partition("\n")[0]
        app.command(name, short_help=summary)(command(function))


def main() -> None:
    prepare_output()
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    inbox_app = typer.Typer(callback=_inbox, no_args_is_help=True, rich_markup_mode=None)
    _register(app, COMMANDS)
    _register(inbox_app, INBOX_COMMANDS)
    app.add_typer(inbox_app, name="inbox", short_help=_inbox.__doc__)
    # On Windows the parser would otherwise expand the globs that are ours to interpret.
    app(prog_name="refcoord", windows_expand_args=False)
