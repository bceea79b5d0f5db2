"""The `rescue` command."""

import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from refcoord.cli import output
from refcoord.cli.call import Call, Result
from refcoord.cli.lines import targets_of
from refcoord.core.errors import DONE, REFUSED, RefcoordError, UsageError
from refcoord.core.paths import covers
from refcoord.core.text import count, file_list, plain, quoted, span

if TYPE_CHECKING:
    from refcoord.lines.entries import RescueEntry
    from refcoord.lines.rescue import Outcome

_COMMAND_CHARS = 60


def rescue(
    call: Call,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID|PATH...", help="An entry's id, or a file, folder or glob."),
    ] = None,
    only_list: Annotated[
        bool, typer.Option("--list", help="Only show what can be rescued.")
    ] = False,
    every: Annotated[bool, typer.Option("--all", help="List every kept version too.")] = False,
    show: Annotated[
        str | None, typer.Option("--show", metavar="ID", help="Print the file as an entry has it.")
    ] = None,
    dismiss: Annotated[
        bool, typer.Option("--dismiss", help="Delete these entries for good.")
    ] = False,
) -> Result:
    """Bring back uncommitted work that has vanished, without overwriting newer work."""
    from refcoord.lines import rescue as rescuing
    from refcoord.lines.entries import find_entries
    from refcoord.lines.share import select

    if [only_list, show is not None, dismiss].count(True) > 1:
        raise UsageError("give only one of --list, --show and --dismiss.")
    if every and not only_list:
        raise UsageError("--all goes with --list.")
    if dismiss and not words:
        raise UsageError("--dismiss needs an id or a path.")
    if show is not None and words:
        raise UsageError("--show takes one id, and no path.")
    context = call.context()
    is_named = bool(words or show)
    entries = find_entries(call.clone, select(context, []), context.now, every=every or is_named)
    if show is not None:
        return _show(call, entries, show)
    by_id, by_path = _named(call, entries, words) if words else ([], entries)
    if dismiss:
        return _dismiss(call, by_id, by_path)
    if only_list:
        listed = [*by_id, *by_path] if every or words else rescuing.to_list(context, entries)
        return _report(listed, {}, context.now)
    wanted = [*by_id, *rescuing.to_rescue(context, by_path, are_named=is_named)]
    outcomes = rescuing.rescue(call.clone, wanted, context.now)
    if any(outcome.name == rescuing.SET_ASIDE for outcome in outcomes.values()):
        call.notes.append("Newer work is on the same lines. Merge what was set aside by hand.")
    if by_path and not wanted:
        listing = call.hints.command("rescue --list --all")
        call.notes.append(f"Other versions are kept, and come back by id: {listing}")
    result = _report(wanted, outcomes, context.now)
    result.code = DONE if all(o.name == rescuing.RESTORED for o in outcomes.values()) else REFUSED
    return result


def _named(
    call: Call, entries: "list[RescueEntry]", words: list[str]
) -> tuple["list[RescueEntry]", "list[RescueEntry]"]:
    """The entries that these words name by id, and the others that they name by path."""
    from refcoord.lines.entries import ID_CHARS

    ids = {entry.id for entry in entries}.intersection(words)
    paths = [word for word in words if word not in ids]
    names = {part for entry in entries for part in entry.path.split("/")}
    for word in paths:
        is_like_id = len(word) == ID_CHARS and not word.strip("0123456789abcdef")
        if is_like_id and word not in names and not os.path.lexists(word):
            raise _no_such_entry(call, word)
    targets = targets_of(call, paths) if paths else []
    others = [e for e in entries if e.id not in ids and any(covers(t, e.path) for t in targets)]
    return [entry for entry in entries if entry.id in ids], others


def _no_such_entry(call: Call, word: str) -> RefcoordError:
    listing = call.hints.command("rescue --list --all")
    return RefcoordError(f"no entry has the id {quoted(word)}. To see them all: {listing}")


def _show(call: Call, entries: "list[RescueEntry]", wanted: str) -> Result:
    from refcoord.cli.lines_output import printable
    from refcoord.lines.entries import content_of

    entry = next((entry for entry in entries if entry.id == wanted), None)
    if not entry:
        raise _no_such_entry(call, wanted)
    data = content_of(call.clone, entry)
    if data is None:
        raise RefcoordError(
            f"that entry has no content: it deletes {plain(entry.path)}, or was too large to keep."
        )
    if not (call.as_json or sys.stdout.isatty()):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return Result("", {})
    text = data.decode(errors="surrogateescape")
    binary = f"{plain(entry.path)} is not text ({_size(len(data))}). Redirect it into a file."
    return Result(binary if "\0" in text else printable(text), _data(entry) | {"content": text})


def _dismiss(call: Call, by_id: "list[RescueEntry]", by_path: "list[RescueEntry]") -> Result:
    from refcoord.lines.dismiss import dismiss
    from refcoord.lines.rescue import Outcome, is_actors

    context = call.context()
    entries = [*by_id, *([entry for entry in by_path if is_actors(context, entry)] or by_path)]
    if not entries:
        raise RefcoordError("there is nothing to dismiss there.")
    if stayed := dismiss(context, entries):
        call.notes.append(
            f"Some of it stays, for another loss or today's file: {file_list(sorted(stayed))}"
        )
    return _report(entries, {entry.id: Outcome("dismissed") for entry in entries}, context.now)


def _report(entries: "list[RescueEntry]", outcomes: "dict[str, Outcome]", now: float) -> Result:
    rows = []
    files = []
    for entry in entries:
        outcome = outcomes.get(entry.id)
        cells = {
            "outcome": outcome.name if outcome else "",
            "copy": outcome.copy if outcome else "",
        }
        row = {
            "id": entry.id,
            "path": entry.path,
            "what": _what(entry),
            "session": entry.session or "unowned",
            "when": f"{span(now - entry.at)} ago",
            "why": "" if outcome else _why(entry),
        }
        rows.append(row | cells)
        files.append(_data(entry) | cells)
    return Result(output.table(rows) if rows else "There is nothing to rescue.", {"files": files})


def _data(entry: "RescueEntry") -> dict[str, Any]:
    loss = entry.loss
    return {
        "id": entry.id,
        "kind": entry.kind,
        "path": entry.path,
        "session": entry.session,
        "lost_at": output.timestamp(entry.at),
        "lines": loss.lines if loss else None,
        "size": entry.version.size if entry.version else None,
        "removed_by": _removers(entry),
        "command": loss.cause if loss else "",
    }


def _removers(entry: "RescueEntry") -> list[str]:
    from refcoord.lines.owners import sessions_in

    return sorted(sessions_in(entry.loss.by) - {""}) if entry.loss else []


def _what(entry: "RescueEntry") -> str:
    loss, version = entry.loss, entry.version
    if loss and not loss.traces:
        return "its mode"
    is_text = loss and not any(key.startswith("\0") for key, _, _ in loss.traces)
    if version and not is_text:
        return _size(version.size)
    return count(loss.lines if loss else 0, "line")


def _why(entry: "RescueEntry") -> str:
    from refcoord.lines.entries import Kind
    from refcoord.lines.owners import is_certain

    if not entry.loss:
        return "gone outside any session" if entry.kind == Kind.VANISHED else "an earlier version"
    if not (removers := _removers(entry)):
        return "removed outside any session" if entry.loss.by else ""
    how = "removed by" if any(map(is_certain, entry.loss.by)) else "removed during a command of"
    command = f": {plain(entry.loss.cause, _COMMAND_CHARS)}" if entry.loss.cause else ""
    return f"{how} {' or '.join(removers)}{command}"


def _size(size: int) -> str:
    return f"{size / (1 << 20):.1f} MiB" if size >= 1 << 20 else count(size, "byte")
