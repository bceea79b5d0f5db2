"""What a shell command meets before it runs (spec L10)."""

from __future__ import annotations

import os

from refcoord.clone.clone import Clone
from refcoord.core.model import Actor, Target, Verdict
from refcoord.core.paths import EVERYTHING, FOLDER, covered, file_target, guess_target, index_key
from refcoord.git.status import dirty_files, files_under
from refcoord.guards.write import before_write, claim_refusal
from refcoord.lines.after_command import among, command_starts
from refcoord.shell.plan import ShellPlan, Write

_REFUSALS_SHOWN, _NOTES_SHOWN = 5, 10


def before_command(clone: Clone, actor: Actor, plan: ShellPlan, folder: str, now: float) -> Verdict:
    """Judge the part of a command line that concerns this worktree."""
    clone.commands.forget(actor, clone.tree.name)  # one that was turned down never reports its end
    if not (plan.writes or plan.folders):
        return Verdict(notes=[])
    dirty, verdicts = dirty_files(clone.git), []
    writes = [(path, w) for w in plan.writes if (path := clone.tree.relative(w.place)) is not None]
    written = list(dict.fromkeys(path for path, _ in writes if ".git" not in path.split("/")))
    targets = list(written)
    if plan.git_calls:
        from refcoord.guards.git_command import GitGuard

        guard = GitGuard(clone, actor, dirty, folder, now)
        guard.judge(plan.git_calls)
        if any(verdict.refusal for verdict in guard.verdicts):
            return _combined(guard.verdicts)
        verdicts += guard.verdicts
        targets += guard.changed
    files = [file for path in written for file in _guarded_files(clone, actor, path, now)]
    # A command that a claim bars will not run, so nobody must hear that it changes their files.
    barred = (claim_refusal(clone, actor, file, folder, now) for file in files if len(files) > 1)
    if refusals := [Verdict(refusal=refusal, notes=[]) for refusal in barred if refusal]:
        return _combined(refusals)
    exposed = among(sorted(dirty), [path for path, write in writes if write.discards])
    for path, write in writes:
        if write.discards and (at_risk := among(exposed, [path])):
            verdicts.append(_meet_discard(clone, actor, write, at_risk, folder, now))
    verdicts += [before_write(clone, actor, file, folder, now) for file in files]
    if not any(verdict.refusal for verdict in verdicts):
        clone.disclosure.allow_paths(written, now)
        command_starts(clone, actor, targets, dirty, now)
    return _combined(verdicts)


def _combined(verdicts: list[Verdict]) -> Verdict:
    """What stops an agent once passes the next time, so no refusal may go unmentioned."""
    refusals = list(dict.fromkeys(verdict.refusal for verdict in verdicts if verdict.refusal))
    if more := len(refusals[_REFUSALS_SHOWN:]):
        refusals[_REFUSALS_SHOWN:] = [f"There are {more} more like these."]
    notes = [note for verdict in verdicts for note in verdict.notes]
    return Verdict(refusal="\n".join(refusals), notes=notes[:_NOTES_SHOWN])


def _guarded_files(clone: Clone, actor: Actor, path: str, now: float) -> list[str]:
    """A file, or those of a folder's many files where a write could meet anything."""
    if not os.path.isdir(clone.tree.absolute(path)):
        return [path]
    target = Target(kind=FOLDER, text=path) if path else EVERYTHING
    guarded = [claim.target for claim in clone.claims.overlapping(target)]
    guarded += [file_target(edit.path) for edit in clone.edits.starting_with(index_key(target))]
    guarded += map(guess_target, [*clone.settings.paths.inbox, *clone.settings.paths.exclusive])
    if clone.has_fragments():
        guarded += [file_target(fragment.path) for fragment in clone.fragments.all()]
    directives = (
        clone.directives.for_session(actor.session, now) if clone.has_directives(now) else []
    )
    guarded += [named for directive in directives for named in directive.targets]
    files = files_under(clone.git, path) if guarded or directives else []
    # A stop that goes by no paths is met at any one file.
    return list(dict.fromkeys([*covered(files, guarded), *files[: bool(directives)]]))


def _meet_discard(
    clone: Clone, actor: Actor, write: Write, paths: list[str], folder: str, now: float
) -> Verdict:
    """Stop once for what may be the person's, and for anyone's lines in a file that is deleted."""
    from refcoord.core.hints import hints_for
    from refcoord.guards.foreign_lines import changes_in_the_way, stopping
    from refcoord.lines import messages as line_messages

    found = [
        o for o in changes_in_the_way(clone, actor, paths, now) if write.removes or not o.owner
    ]
    for obstacle in found:
        obstacle.is_firm = False  # as with an edit, the agent may insist
    if not (found := stopping(clone, actor, "discard", found, now)):
        return Verdict(notes=[])
    advice = line_messages.name_own_files(hints_for(folder, clone.tree.root))
    refusal = line_messages.threat(write.command, "discard", advice, found, now)
    return Verdict(refusal=refusal, notes=[])
