"""What an agent's git command meets before it runs (spec L9, L10)."""

from __future__ import annotations

import os

from refcoord.ops.tree import authorship
from refcoord.ops.tree.git_threats import DISCARD, STAGE, SWITCH, Threat, is_commit, threat_of
from refcoord.ops.tree.shell_plan import GitCall, Write
from refcoord.rules import messages, tree_messages
from refcoord.rules.messages import Shell
from refcoord.rules.model import Actor, Verdict
from refcoord.rules.tools import UNKNOWN
from refcoord.storage.clone import Clone, open_around
from refcoord.storage.git import Git
from refcoord.storage.status import dirty_files


def meet_git(
    clone: Clone, actor: Actor, calls: list[GitCall], dirty: set[str], folder: str, now: float
) -> tuple[Verdict, list[Write]]:
    """The verdict, and the files that the calls are known to change."""
    shell, result, writes = messages.shell_in(folder, clone.tree.root), Verdict(notes=[]), []
    for number, call in enumerate(calls):
        if not os.path.isdir(call.folder):
            continue
        git, name = Git(call.folder, {"GIT_LITERAL_PATHSPECS": "0"}), call.command.name
        verdicts = [Verdict(refusal=_rewritten(clone, actor, call, git, now), notes=[])]
        if threat := threat_of(call.command, git, clone.branch) if dirty else None:
            at_risk = sorted(dirty if threat.paths is None else dirty & threat.paths)
            verdicts.append(_meet(clone, actor, name, threat, at_risk, shell, now))
            if threat.harm not in (STAGE, SWITCH) and not threat.spares_unowned:
                places = map(clone.tree.absolute, at_risk)
                writes += [Write(place=place, command="git", discards=False) for place in places]
        if name == "worktree":
            verdicts.append(_meet_removal(actor, call, shell, now))
        if name in ("commit", "push"):
            from refcoord.ops.tree.hookless import stand_in_for_hooks

            verdicts.append(stand_in_for_hooks(clone, actor, calls[:number], call, shell, now))
        for verdict in verdicts:
            result.refusal = result.refusal or verdict.refusal
            result.notes += verdict.notes
    return result, writes


def _meet(
    clone: Clone,
    actor: Actor,
    name: str,
    threat: Threat,
    paths: list[str],
    shell: Shell,
    now: float,
) -> Verdict:
    if not paths:
        return Verdict(notes=[])
    from refcoord.ops.tree.ownership import examine
    from refcoord.ops.tree.sweeps import in_the_way, stopping
    from refcoord.rules.obstacles import of_sessions

    owners = {path: file.owners for path, file in examine(clone, now, paths).items()}
    found = in_the_way(clone, actor, owners, now)
    found = of_sessions(found) if threat.spares_unowned else found
    if threat.harm == STAGE:
        return Verdict(notes=[tree_messages.staging_others(found, shell, now)] * bool(found))
    if not (found := stopping(clone, actor, threat.harm, found, now)):
        return Verdict(notes=[])
    apart = tree_messages.work_apart(shell, actor.session)
    advice = apart if threat.spares_unowned else f"{tree_messages.name_own_files(shell)}\n{apart}"
    return Verdict(
        refusal=tree_messages.threat(f"git {name}", threat.harm, advice, found, now), notes=[]
    )


def _meet_removal(actor: Actor, call: GitCall, shell: Shell, now: float) -> Verdict:
    """`git worktree remove --force` destroys the work in another tree."""
    arguments = call.command.arguments
    action, *places = arguments.all_operands or [""]
    if action == "remove" and arguments.has("-f --force") and places and UNKNOWN not in places[0]:
        place = os.path.realpath(os.path.join(call.folder, places[0]))
        if (other := open_around(place)) and other.tree.root == place:
            threat, paths = Threat(harm=DISCARD, paths=None), sorted(dirty_files(other.git))
            return _meet(other, actor, "worktree remove", threat, paths, shell, now)
    return Verdict(notes=[])


def _rewritten(clone: Clone, actor: Actor, call: GitCall, git: Git, now: float) -> str:
    name, arguments = call.command.name, call.command.arguments
    moves_head = len(arguments.operands) == 1 and not arguments.after_dashes
    if name == "commit" and arguments.has("--amend"):
        revisions = ["-1", "HEAD"]
    elif name == "reset" and moves_head and is_commit(git, arguments.operands[0]):
        revisions = ["HEAD", "--not", arguments.operands[0]]
    else:
        return ""
    return authorship.stop_once(
        clone, actor, "rewrite", authorship.makers(clone, git, revisions), now
    )
