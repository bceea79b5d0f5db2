"""What is said about a conflict: with whom, where, and a command that helps."""

from __future__ import annotations

from refcoord.clone.context import Context
from refcoord.conflicts import ranges
from refcoord.conflicts.forecast import SAME_FILE, Conflict
from refcoord.conflicts.parties import Party
from refcoord.core.messages import listing, owner
from refcoord.core.model import OPEN, PERSON
from refcoord.core.text import plain, quoted, shell_word, span
from refcoord.core.work import LOCAL, PUSHED, TARGET, UNPUSHED, WORKTREE

_SHOWN = 4
_STRETCHES_SHOWN = 5
_ID_CHARS = 12
_AGAIN = (
    "Keep to other lines if you can. If this change is needed, make the same call again: "
    "it will pass."
)
_FILE_DEEDS = {
    ranges.ADDED: "also added",
    ranges.REMOVED: "deleted or renamed",
    ranges.CHANGED: "changed, while this branch deletes or renames it,",
}


def stop(context: Context, conflicts: list[Conflict]) -> str:
    return "\n".join(["this would cause a merge conflict.", *_entries(context, conflicts), _AGAIN])


def note(context: Context, conflicts: list[Conflict]) -> str:
    return "\n".join(["This causes a merge conflict.", *_entries(context, conflicts)])


def news(context: Context, conflicts: list[Conflict]) -> str:
    lines = ["This branch now conflicts with work elsewhere.", *_entries(context, conflicts)]
    if len(conflicts) > _SHOWN:
        lines.append(f"To see all: {context.hints.command('conflicts')}")
    return "\n".join(lines)


def same_file(conflict: Conflict, now: float) -> str:
    return (
        f"The same file, {plain(conflict.path)}, is changed {whose(conflict.party, now)}. "
        "Which lines is not known here."
    )


def describe(conflict: Conflict, now: float) -> str:
    """Say in one line what conflicts, and with whom."""
    path = plain(conflict.path)
    by = whose(conflict.party, now)
    if conflict.kind == SAME_FILE:
        return same_file(conflict, now)
    if conflict.kind == ranges.FILE:
        return f"{path}: {_FILE_DEEDS[conflict.detail]} {by}."
    if conflict.kind != ranges.LINES:
        return f"{path}: {plain(conflict.detail)} {by}."
    if not conflict.lines:
        return f"{path}, which is not merged by line: also changed {by}."
    return f"{path}, {stretches(conflict.lines)}: the same or adjacent lines are changed {by}."


def stretches(lines: list[tuple[int, int]]) -> str:
    words = [str(first) if first == last else f"{first}-{last}" for first, last in lines]
    more = " and more" if len(words) > _STRETCHES_SHOWN else ""
    noun = "line" if len(words) == 1 and words[0].isdigit() else "lines"
    return f"{noun} {', '.join(words[:_STRETCHES_SHOWN])}{more}"


def whose(party: Party, now: float) -> str:
    branch = f"branch {shell_word(party.branch)}" if party.branch else "a detached HEAD"
    by = f" by {quoted(plain(party.person, 100))}" if party.person else ""
    ago = f", {span(now - party.at)} ago" if party.at else ""
    if party.source == TARGET:
        return f"on {shell_word(party.branch)}{by}, since this branch left it"
    if party.source == WORKTREE:
        session = f" by session {party.edit.session}" if party.edit else ""
        return f"in the worktree {quoted(party.root)} ({branch}){session}, uncommitted{ago}"
    if party.edit:
        state = "uncommitted" if party.edit.state == OPEN else "not pushed"
        return f"by {owner(party.edit)}, {state}{ago}"
    return f"on the {'pushed' if party.source == PUSHED else 'local'} {branch}{by}{ago}"


def ways_on(context: Context, conflict: Conflict) -> list[str]:
    """Commands to see the other side, and to take it in. Our fetches move no ref, so ids it is."""
    party = conflict.party
    hints = context.hints
    if party.source == UNPUSHED:
        edit = party.edit
        if edit is None or edit.session_kind == PERSON or edit.live_until < context.now:
            return []
        send = f"send {shell_word(edit.session)} info 'what you need of these lines'"
        return [f"To agree with that session: {hints.command(send)}"]
    base = party.base[:_ID_CHARS]
    paths = [conflict.their_path or conflict.path]
    if party.source == WORKTREE:
        command = hints.git(f"-C {shell_word(party.root)} diff {base}", *paths)
        return [f"To see their change: {command}"]
    ways = [f"To see their change: {hints.git(f'diff {base} {party.tip[:_ID_CHARS]}', *paths)}"]
    remote = context.clone.state.code_remote if party.source != LOCAL else ""
    place = " ".join(map(shell_word, filter(None, [remote, party.branch or party.tip])))
    if party.source == TARGET:
        verb = "pull --rebase" if remote else "rebase"
        return [*ways, f"To rebase onto it: git {verb} --autostash {place}"]
    verb = "pull --no-rebase" if remote else "merge"
    return [*ways, f"To build on that branch: git {verb} --autostash --no-edit {place}"]


def _entries(context: Context, conflicts: list[Conflict]) -> list[str]:
    entries = [
        "\n  ".join([f"- {describe(conflict, context.now)}", *ways_on(context, conflict)])
        for conflict in conflicts
    ]
    return listing(entries, _SHOWN)
