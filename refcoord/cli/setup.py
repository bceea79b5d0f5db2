"""The commands that set refcoord up and look after it: `init`, `uninstall`, `doctor` and `key`."""

from typing import Annotated

import typer

from refcoord.cli.call import Call, Result
from refcoord.clients.registry import DEFAULT_CLIENT, all_clients
from refcoord.core.errors import DONE, ERROR, UNCONFIRMED, RefcoordError, UsageError
from refcoord.core.text import plain, quoted
from refcoord.git.worktree import find_worktree

_PUBLISHED = """\
  your git name and email, session and branch names, and the paths that you claim or edit;
  your reasons, and each session's summary (activity, feature ids, status and document);
  messages, their answers, and the whole text of queued fragments.
  Never prompts, other file contents, hashes of unpushed work, ignored files,
  or untracked files that no session named."""


def _client_choices() -> str:
    others = [c.name for c in all_clients() if c.setup and c is not DEFAULT_CLIENT]
    *first, last = [f"{DEFAULT_CLIENT.name} (the default)", *others]
    return f"{', '.join(first)} or {last}."


def init(
    call: Call,
    clients: Annotated[
        list[str] | None,
        typer.Option("--client", metavar="NAME", help=_client_choices()),
    ] = None,
    user: Annotated[
        bool, typer.Option("--user", help="Also guard agents started outside this repository.")
    ] = False,
    observe: Annotated[
        bool, typer.Option("--observe", help="Only heed others' claims, and stop the reminders.")
    ] = False,
) -> Result:
    """Set up this clone: a key, git hooks, client hooks and the team's settings."""
    from refcoord.git.run import require_recent_git
    from refcoord.install import setup, team_config
    from refcoord.install.doctor_clients import client_advice
    from refcoord.install.hook_entries import SETUPS
    from refcoord.sync.run import NO_REMOTE, SyncOptions, sync

    clients = list(dict.fromkeys(client.lower() for client in clients or [DEFAULT_CLIENT.name]))
    for unknown in set(clients) - set(SETUPS):
        raise UsageError(
            f"{quoted(unknown)} is not a known client. Choose from: {', '.join(SETUPS)}"
        )
    require_recent_git()
    lines = []
    to_commit = []
    if observe:
        with call.network() as network:
            setup.observe(call.tree, network)
        lines.append(
            "This clone heeds others' claims and publishes nothing. To join: refcoord init"
        )
    elif not user or find_worktree(call.folder):
        with call.network() as network:
            shared = setup.set_up_clone(call.tree, clients, network)
            to_commit = team_config.as_typed(shared, call.folder)
            outcome = sync(call.clone, SyncOptions(thorough=True), network)
        call.notes += outcome.warnings
        if outcome.failure:
            call.notes.append(f"Cannot sync yet: {outcome.failure}. To try again: refcoord sync")
        lines += [
            f"refcoord now guards this clone: commits, pushes, and {', '.join(clients)} sessions.",
            "Nothing is published without a remote. If you add one, its readers will see:"
            if outcome.mode == NO_REMOTE
            else "Whoever can read the remote will see:",
            _PUBLISHED,
        ]
    if user:
        setup.set_up_account(clients)
        lines.append(
            "Agents started in any folder are guarded in every repository that uses refcoord."
        )
    if user or not observe:
        tree = find_worktree(call.folder)
        lines += [advice for client in clients for advice in client_advice(client, tree)]
    if to_commit:
        lines.append(f"Share the set-up: {team_config.commit_command(to_commit)}")
    return Result("\n".join(lines), {"clients": clients, "to_commit": to_commit})


def uninstall(
    call: Call,
    team: Annotated[
        bool, typer.Option("--team", help="Also take refcoord out of the committed files.")
    ] = False,
    user: Annotated[
        bool, typer.Option("--user", help="Undo `init --user`, and only that.")
    ] = False,
) -> Result:
    """Release this clone's claims and undo `init`."""
    from refcoord.install import setup

    if user:
        changed = [str(path) for path in setup.take_down_account()]
        return Result("Your own client settings no longer run refcoord.", {"changed": changed})
    with call.network() as network:
        outcome, kept = setup.take_down_clone(call.tree, network, team=team)
    text = "refcoord no longer runs in this clone. To bring it back: refcoord init"
    text += "".join(f"\nKept {plain(folder)}: it holds {what}." for folder, what in kept.items())
    if outcome and outcome.unsent:
        text += "\nThe remote could not be told, so this clone's claims stand until they expire."
        return Result(text, {"released": False, "kept": list(kept)}, UNCONFIRMED)
    return Result(text, {"released": True, "kept": list(kept)})


def doctor(call: Call) -> Result:
    """Prove that each guard fires, and say how to fix those that do not."""
    from refcoord.install.diagnosis import PROBLEM
    from refcoord.install.doctor import examine

    with call.network("Examining") as network:
        found = examine(call.tree, network)
    healthy = all(diagnosis.status != PROBLEM for diagnosis in found)
    text = "\n".join(f"{d.status:8} {d.subject:10} {plain(d.detail)}" for d in found)
    data = {"healthy": healthy, "checks": [vars(diagnosis) for diagnosis in found]}
    return Result(text, data, DONE if healthy else ERROR)


def key(call: Call) -> Result:
    """Print this account's line for the roster, .refcoord/allowed_signers."""
    from refcoord.git.config import GitConfig
    from refcoord.git.run import Git
    from refcoord.protocol.roster import roster_line
    from refcoord.sync.identity import account_key, signer_for

    signer = signer_for(GitConfig(Git(call.folder)), account_key())
    line = roster_line(signer.email, signer.key)
    return Result(line, {"email": signer.email, "key": signer.key, "line": line})


def mcp(call: Call) -> Result:
    """Serve the commands as MCP tools, on standard input and output."""
    try:
        from refcoord.cli.mcp import serve
    except ModuleNotFoundError as error:
        raise RefcoordError(
            f"the server needs version 2 of the MCP SDK ({error}). Install refcoord again with its "
            "`mcp` extra. In its checkout: pip install '.[mcp]'"
        ) from None
    serve(call.session_option)
    return Result("", {})
