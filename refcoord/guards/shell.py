"""What a shell command meets before it runs (spec L10)."""

from __future__ import annotations

import os

from refcoord.clone.context import Context
from refcoord.core.hints import PATHS_IN_A_HINT
from refcoord.core.model import Target, Verdict
from refcoord.core.overlap import covered
from refcoord.core.paths import (
    EVERYTHING,
    FOLDER,
    file_target,
    guess_target,
    index_key,
    matches_any,
)
from refcoord.git.status import committed_among, dirty_files, files_under
from refcoord.git.worktree import Worktree
from refcoord.guards.write import before_write, claim_refusal
from refcoord.lines.after_command import command_starts
from refcoord.lines.attribution import among
from refcoord.shell.plan import ShellPlan, Write
from refcoord.shell.tools import UNKNOWN
from refcoord.view.commands import Effects

_REFUSALS_SHOWN, _NOTES_SHOWN = 5, 10


def before_command(context: Context, plan: ShellPlan, script: str, call_id: str) -> Verdict:
    """Judge the part of a command line that concerns this worktree."""
    clone = context.clone
    # Only the command's record tells refcoord which subagent is calling it.
    needs_subagent = context.actor.subagent and "refcoord" in script
    if not (plan.writes or plan.folders or plan.named or needs_subagent):
        return Verdict(notes=[])
    dirty = dirty_files(clone.git)
    verdicts = []
    writes = [(path, w) for w in plan.writes if (path := clone.tree.relative(w.place)) is not None]
    written = list(dict.fromkeys(path for path, _ in writes if ".git" not in path.split("/")))
    targets = list(written)
    if plan.git_calls:
        from refcoord.guards.git_command import GitGuard

        guard = GitGuard(context, dirty)
        guard.judge(plan.git_calls)
        if any(verdict.refusal for verdict in guard.verdicts):
            return _combine(guard.verdicts)
        verdicts += guard.verdicts
        targets += guard.changed
    files = [file for path in written for file in _guarded_files(context, path)]
    private = _private_files(context, [file for file in files if file not in written])
    # A command that a claim blocks will not run, so nobody must hear that it changes their files.
    blocked = (claim_refusal(context, file) for file in files if len(files) > 1 or private)
    if refusals := [Verdict(refusal=refusal, notes=[]) for refusal in blocked if refusal]:
        return _combine(refusals)
    exposed = among(sorted(dirty), [path for path, write in writes if write.discards])
    for path, write in writes:
        if write.discards and (at_risk := among(exposed, [path])):
            verdicts.append(_meet_discard(context, write, at_risk))
    verdicts += [before_write(context, file) for file in files if file not in private]
    if clone.has_directives(context.now):
        verdicts += [_meet_directives(context, file) for file in sorted(private)]
    if not any(verdict.refusal for verdict in verdicts):
        effects = _effects_in(clone.tree, plan)
        clone.disclosure.allow_paths([*written, *effects.named], context.now)
        effects.named += targets
        command_starts(context, (call_id, script), effects, dirty)
    return _combine(verdicts)


def _effects_in(tree: Worktree, plan: ShellPlan) -> Effects:
    """What the plan tells of whose a change is, beyond the writes that are guarded."""
    return Effects(
        named=[path for place in dict.fromkeys(plan.named) if (path := tree.relative(place))],
        inline=[(text, tree.relative(place) or "") for text, place in plan.inline],
        may_remove_lines=plan.runs_fixer or any(c.command.may_change_tree for c in plan.git_calls),
        added=[path for place in _added(plan) if (path := tree.relative(place))],
    )


def _added(plan: ShellPlan) -> list[str]:
    """The places that the plan names to `git add`."""
    return [
        os.path.normpath(os.path.join(call.folder, word))
        for call in plan.git_calls
        if call.command.name == "add"
        for word in call.command.arguments.all_operands
        if UNKNOWN not in word
    ]


def _combine(verdicts: list[Verdict]) -> Verdict:
    """Join verdicts into one.

    What stops an agent once passes the next time, so no refusal may go unmentioned.
    """
    refusals = list(dict.fromkeys(verdict.refusal for verdict in verdicts if verdict.refusal))
    if more := len(refusals[_REFUSALS_SHOWN:]):
        refusals[_REFUSALS_SHOWN:] = [f"There are {more} more like these."]
    notes = [note for verdict in verdicts for note in verdict.notes]
    return Verdict(refusal="\n".join(refusals), notes=notes[:_NOTES_SHOWN])


def _guarded_files(context: Context, path: str) -> list[str]:
    """A file, or those of a folder's many files where a write could meet anything."""
    clone = context.clone
    if not os.path.isdir(clone.tree.absolute(path)):
        return [path]
    target = Target(kind=FOLDER, text=path) if path else EVERYTHING
    guarded = [claim.target for claim in clone.claims.overlapping(target)]
    guarded += [file_target(edit.path) for edit in clone.edits.starting_with(index_key(target))]
    guarded += map(guess_target, [*clone.settings.paths.inbox, *clone.settings.paths.exclusive])
    if clone.has_fragments():
        guarded += [file_target(fragment.path) for fragment in clone.fragments.all()]
    directives = (
        clone.directives.for_session(context.actor.session, context.now)
        if clone.has_directives(context.now)
        else []
    )
    guarded += [named for directive in directives for named in directive.targets]
    files = files_under(clone.git, path) if guarded or directives else []
    # A stop that goes by no paths is met at any one file.
    any_one = files[:1] if directives else []
    return list(dict.fromkeys([*covered(files, guarded), *any_one]))


def _private_files(context: Context, files: list[str]) -> set[str]:
    """The exclusive ones of these files that a claim would publish, though nothing named them."""
    clone = context.clone
    unnamed = {
        file
        for file in files
        if matches_any(clone.settings.paths.exclusive, file)
        and not clone.disclosure.allows_path(file)
    }
    return unnamed - committed_among(clone.git, unnamed) if unnamed else unnamed


def _meet_directives(context: Context, path: str) -> Verdict:
    from refcoord.peers.deliver import stop_on

    return Verdict(refusal=stop_on(context.clone, context.actor, path, context.now), notes=[])


def _meet_discard(context: Context, write: Write, paths: list[str]) -> Verdict:
    """Stop once for anyone else's lines in files that the command replaces or deletes."""
    from refcoord.guards.foreign_lines import changes_in_the_way, obstacles_that_stop
    from refcoord.lines import messages

    found = changes_in_the_way(context, paths)
    for obstacle in found:
        obstacle.is_firm = False  # as with an edit, the agent may insist
    if not (found := obstacles_that_stop(context, "discard", found)):
        return Verdict(notes=[])
    if context.clone.settings.guard.overlap == "note":
        fact = f"`{write.command}` discards uncommitted changes that are not yours:"
        return Verdict(notes=["\n".join([fact, *messages.whose(found, context.now)])])
    files = list(dict.fromkeys(obstacle.path for obstacle in found))[:PATHS_IN_A_HINT]
    advice = f"To see which changes are whose: {context.hints.command('status', *files)}"
    refusal = messages.threat(write.command, "discard", advice, found, context.now)
    return Verdict(refusal=refusal, notes=[])
