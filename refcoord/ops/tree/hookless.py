"""Guarding an agent's commit or push beforehand, when git is not going to run our hooks for it."""

from __future__ import annotations

import os

from refcoord.ops.guards.aftermath import after_commit
from refcoord.ops.tree.rehearsal import rehearse, rehearse_commit
from refcoord.ops.tree.shell_plan import GitCall
from refcoord.rules.messages import Shell
from refcoord.rules.model import Actor, Verdict
from refcoord.rules.shell.tools import UNKNOWN
from refcoord.storage.clone import Clone
from refcoord.storage.system.files import read_bytes

# Pre-commit can be skipped; this one cannot.
_HOOK_FOR = {"commit": "prepare-commit-msg", "push": "pre-push"}


def stand_in_for_hooks(
    clone: Clone, actor: Actor, earlier: list[GitCall], call: GitCall, shell: Shell, now: float
) -> Verdict:
    if _hook_will_run(clone, call):
        return Verdict(notes=[])
    from refcoord.ops.guards import commits
    from refcoord.storage.repository.staging import draft_index

    if call.command.name == "push":
        updates = [commits.Update(ref=ref, old="", new=new) for new, ref in _pushed(clone, call)]
        return commits.before_push(clone, actor, updates, shell, now)
    with draft_index(clone.tree) as git:
        rehearse(git, earlier)
        rehearse_commit(git, call)
        return commits.before_commit(clone, actor, git, shell, now)


def after_hookless_command(clone: Clone, actor: Actor, started: float, now: float) -> None:

    commit, _, made = (clone.git.maybe("log", "-1", "--format=%H %ct") or "").partition(" ")
    if made and int(made) >= int(started) and not clone.sessions.committer(commit):
        after_commit(clone, actor, now, commit)


def _hook_will_run(clone: Clone, call: GitCall) -> bool:
    command = call.command
    redirected = "core.hookspath" in command.config or any(
        n.startswith("GIT_CONFIG") for n in call.variables
    )
    if (
        redirected
        or not call.runs_hooks
        or (command.name == "push" and command.arguments.has("--no-verify"))
    ):
        return False
    script = clone.git.text(
        "rev-parse", "--path-format=absolute", "--git-path", f"hooks/{_HOOK_FOR[command.name]}"
    )
    texts = (read_bytes(name) or b"" for name in (script, script + ".legacy"))
    return os.access(script, os.X_OK) and any(b"refcoord" in text for text in texts)


def _pushed(clone: Clone, call: GitCall) -> list[tuple[str, str]]:
    """Each commit that the push names, with the ref that it goes to."""
    pushed = []
    for refspec in call.command.arguments.operands[1:] or ["HEAD"]:
        source, _, destination = refspec.replace(UNKNOWN, "HEAD").removeprefix("+").partition(":")
        if commit := source and clone.git.maybe(
            "rev-parse", "-q", "--verify", f"{source}^{{commit}}"
        ):
            branch = destination or (clone.branch if source == "HEAD" else source)
            pushed.append(
                (commit, branch if branch.startswith("refs/") else f"refs/heads/{branch}")
            )
    return pushed
