"""The `inbox` commands."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from refcoord.claims.arguments import path_target, resolve_targets
from refcoord.cli import output
from refcoord.cli.call import Call, Result
from refcoord.cli.claims import Cached, Reason, freshen, reason_to_force, shared
from refcoord.core import limits
from refcoord.core.errors import DONE, REFUSED, UsageError
from refcoord.core.fragment_states import FOLDED
from refcoord.core.model import Fragment
from refcoord.core.text import count, plain, quoted, shell_word, span

if TYPE_CHECKING:
    from refcoord.actions.inbox_merge import Folding

File = Annotated[str, typer.Argument(metavar="TARGET", help="A Markdown file.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="As `inbox list` shows it.")]


def add(
    call: Call,
    target: File,
    source: Annotated[
        str, typer.Argument(metavar="FILE", help="Holds the fragment.", show_default=False)
    ] = "-",
) -> Result:
    """Queue a fragment, from FILE or standard input, for a Markdown file.

    \b
    A fragment holds any number of these, each followed by its block of lines:
      @@ section: <heading>      append the block to that section
      @@ row: <heading>          append its rows to the last table in that section
      @@ replace: <whole line>   put the block in place of that line; an empty one deletes it
      @@ note: <text>            say this in the merge commit; takes no block
    """
    return queue_fragment(call, target, _read(source))


def queue_fragment(call: Call, target: str, text: str) -> Result:
    from refcoord.inbox import queue

    path = path_target(call.tree, target).text
    fragment, notes = queue.add(call.context_for_work(), path, text)
    call.notes += notes
    return shared(
        call, f"Queued fragment {fragment.id} for {plain(path)}", {"id": fragment.id, "path": path}
    )


def list_fragments(call: Call, cached: Cached = False) -> Result:
    """List the fragments, from every machine, that have not reached the default branch."""
    now = freshen(call, cached)
    rows = []
    fragments = call.clone.fragments.unfinished()
    for fragment in fragments:
        fold = fragment.fold
        cells = output.owner_cells(fragment)
        place = (
            f"{fold.commit_id[:10] or 'unpushed'} on {fold.branch} by {fold.person}"
            if fold and (fold.commit_id or fold.state == FOLDED)
            else ""
        )
        rows.append(
            {
                "id": fragment.id,
                "path": fragment.path,
                "state": fragment.state,
                "author": cells["holder"],
                "session": cells["session"],
                "clone": cells["clone"],
                "age": span(now - fragment.at),
                "detail": place or (quoted(fold.cause) if fold and fold.cause else ""),
            }
        )
    data = {"fragments": list(map(_fragment_data, fragments))}
    return Result(output.table(rows) if rows else "The inbox is empty.", data)


def show(
    call: Call, name: Annotated[str, typer.Argument(metavar="ID", help="As `inbox list` shows it.")]
) -> Result:
    """Print a fragment."""
    from refcoord.inbox.queue import named

    [fragment] = named(call.clone, [name])
    lines = [plain(line.expandtabs(), limits.FRAGMENT_CHARS) for line in fragment.text.splitlines()]
    return Result("\n".join(lines), _fragment_data(fragment))


def merge(
    call: Call,
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="TARGET...", help="Default: every file.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
    branch: Annotated[
        str, typer.Option(metavar="NAME", help="Fold onto this branch, for a pull request.")
    ] = "",
) -> Result:
    """Fold the pending fragments into one commit for each file; exit 3 if any is skipped."""
    from refcoord.actions.inbox_merge import merge as merge_pending

    chosen = resolve_targets(call.tree, targets or [], [])
    call.touch_session()
    with call.network("Folding") as network:
        merged = merge_pending(call.context(), chosen, branch, network, dry_run=dry_run)
    call.notes += merged.notes
    lines = [line for folding in merged.foldings for line in _outcome(folding, merged.branch)]
    skipped = [{"id": f.id, "cause": why} for x in merged.foldings for f, why in x.skipped]
    data = {
        "branch": merged.branch,
        "commits": [folding.commit for folding in merged.foldings if folding.commit],
        "folded": [fragment.id for folding in merged.foldings for fragment in folding.folded],
        "skipped": skipped,
    }
    return Result(
        "\n".join(lines) or "There is nothing to fold.", data, REFUSED if skipped else DONE
    )


def drop(
    call: Call,
    ids: Ids,
    force: Annotated[bool, typer.Option("--force", help="Even another's. Needs -m.")] = False,
    reason: Reason = "",
) -> Result:
    """Withdraw fragments of your own."""
    from refcoord.inbox import queue

    because = reason_to_force(force, reason, "author")
    freshen(call, cached=False)
    queue.drop(call.context(), queue.named(call.clone, ids), because)
    return shared(call, f"Dropped {count(len(ids), 'fragment')}", {"ids": ids})


def requeue(call: Call, ids: Ids) -> Result:
    """Queue folded or reserved fragments again, if their commit is never going to land."""
    from refcoord.inbox import queue

    now = freshen(call, cached=False)
    queue.requeue(call.clone, call.actor, queue.named(call.clone, ids), now)
    return shared(call, f"Queued {count(len(ids), 'fragment')} again", {"ids": ids})


def restructure(
    call: Call,
    target: File,
    message: Annotated[str, typer.Option("--message", "-m", metavar="MSG", help="The commit's.")],
) -> Result:
    """Commit an inbox file that a person has edited by hand, on purpose."""
    from refcoord.actions import inbox_restructure

    path = path_target(call.tree, target).text
    commit = inbox_restructure.restructure(call.context(), path, message)
    if call.clone.fragments.unfinished(path):
        call.notes.append(
            "To see whether the queued fragments still fit: refcoord inbox merge --dry-run"
        )
    return Result(f"Committed {plain(path)} as {commit[:10]}.", {"commit": commit})


def _read(source: str) -> str:
    most = 4 * limits.FRAGMENT_CHARS + 4
    try:
        with open(
            sys.stdin.fileno() if source == "-" else source, "rb", closefd=source != "-"
        ) as file:
            content = file.read(most)
        if len(content) == most:
            raise UsageError(f"the fragment is over {limits.FRAGMENT_CHARS} characters. Split it.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {quoted(source)}: {error.strerror}. Name a file.") from None
    except UnicodeDecodeError:
        raise UsageError("the fragment is not UTF-8. Save it as UTF-8.") from None


def _outcome(folding: "Folding", branch: str) -> list[str]:
    lines = [
        f"Skipped {fragment.id} by {quoted(fragment.person)} (session {fragment.session}): "
        f"{plain(why)}"
        for fragment, why in folding.skipped
    ]
    if folding.folded:
        what = f"{count(len(folding.folded), 'fragment')} into {plain(folding.path)}"
        what += f" on {shell_word(branch)}"
        lines.insert(
            0,
            f"Folded {what} as {folding.commit[:10]}." if folding.commit else f"Would fold {what}.",
        )
    return lines


def _fragment_data(fragment: Fragment) -> dict[str, Any]:
    fold = fragment.fold
    return {
        "id": fragment.id,
        "path": fragment.path,
        "state": fragment.state,
        **output.owner_data(fragment),
        "since": output.timestamp(fragment.at),
        "text": fragment.text,
        "cause": (fold and fold.cause) or None,
        "commit": (fold and fold.commit_id) or None,
    }
