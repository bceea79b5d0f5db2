"""What a shell command meets before it runs (spec L10)."""

from __future__ import annotations

import os

from refcoord.ops.tree.noticing import command_starts, forget_command
from refcoord.ops.tree.shell_plan import Plan, Write
from refcoord.ops.writes import before_write
from refcoord.rules.model import Actor, Target, Verdict
from refcoord.rules.paths import EVERYTHING, FOLDER, index_key
from refcoord.storage.clone import Clone
from refcoord.storage.status import dirty_files, files_under


def before_command(clone: Clone, actor: Actor, plan: Plan, folder: str, now: float) -> Verdict:
    """Judge the part of a command line that concerns this worktree."""
    forget_command(clone, actor)
    if not (plan.writes or plan.folders):
        return Verdict(notes=[])
    dirty, verdicts, writes = dirty_files(clone.git), [], plan.writes
    if plan.git_calls:
        from refcoord.ops.tree.git_guard import meet_git

        verdict, git_writes = meet_git(clone, actor, plan.git_calls, dirty, folder, now)
        if verdict.refusal:
            return verdict
        verdicts, writes = [verdict], writes + git_writes
    named = {path: w for w in writes if (path := clone.tree.relative(w.place)) is not None}
    for path, write in named.items():
        if write.command != "git" and ".git" not in path.split("/"):
            files = _guarded_files(clone, path) if os.path.isdir(write.place) else [path]
            verdicts += [before_write(clone, actor, file, folder, now) for file in files]
    discarded = {p: w for p, w in named.items() if w.discards}
    if at_risk := [d for d in dirty for p in discarded if not p or (d + "/").startswith(p + "/")]:
        verdicts.append(
            _meet_unowned(clone, actor, next(iter(discarded.values())), at_risk, folder, now)
        )
    refusals = [verdict.refusal for verdict in verdicts if verdict.refusal]
    if not refusals:
        command_starts(clone, actor, list(named), dirty, now)
    notes = [note for verdict in verdicts for note in verdict.notes]
    return Verdict(refusal="\n".join(refusals[:5]), notes=notes[:10])


def _guarded_files(clone: Clone, folder: str) -> list[str]:
    """The files in a folder, which may be many, unless nobody holds or edits any."""
    target = Target(kind=FOLDER, text=folder) if folder else EVERYTHING
    if clone.claims.overlapping(target) or clone.edits.starting_with(index_key(target)):
        return files_under(clone.git, folder)
    return []


def _meet_unowned(
    clone: Clone, actor: Actor, write: Write, paths: list[str], folder: str, now: float
) -> Verdict:
    """Sessions' edits have had their say. What no session made may be the person's."""
    from refcoord.ops.tree.ownership import examine
    from refcoord.ops.tree.sweeps import in_the_way, stopping
    from refcoord.rules import messages, tree_messages

    owners = {path: file.owners for path, file in examine(clone, now, paths).items()}
    unowned = [o for o in in_the_way(clone, actor, owners, now) if not o.owner]
    if found := stopping(clone, actor, "discard", unowned, now):
        advice = tree_messages.name_own_files(messages.shell_in(folder, clone.tree.root))
        return Verdict(
            refusal=tree_messages.threat(write.command, "discard", advice, found, now), notes=[]
        )
    return Verdict(notes=[])
