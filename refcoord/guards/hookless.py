"""Guarding an agent's commit or push beforehand, when git is not going to run our hooks for it."""

from __future__ import annotations

import os

from refcoord.clone.clone import Clone
from refcoord.clone.context import Context
from refcoord.core.model import Verdict
from refcoord.guards.commit import after_commit, before_commit
from refcoord.guards.rehearsal import rehearse, rehearse_commit
from refcoord.shell.plan import GitCall
from refcoord.shell.tools import UNKNOWN
from refcoord.system.files import read_bytes

# Pre-commit can be skipped; this one cannot.
_HOOK_FOR = {"commit": "prepare-commit-msg", "push": "pre-push"}


def stand_in_for_hooks(context: Context, earlier: list[GitCall], call: GitCall) -> Verdict:
    if _hook_will_run(context.clone, call):
        return Verdict(notes=[])
    from refcoord.git.index import draft_index
    from refcoord.guards.push import Update, before_push

    if call.command.name == "push":
        updates = [Update(ref=ref, old="", new=new) for new, ref in _pushed(context.clone, call)]
        return before_push(context, updates)
    with draft_index(context.clone.tree) as git:
        rehearse(git, earlier)
        rehearse_commit(git, call)
        return before_commit(context, git)


def after_hookless_command(context: Context, started: float) -> None:
    """Settle a commit that the command made without our post-commit hook."""
    commit, _, made = (context.clone.git.maybe("log", "-1", "--format=%H %ct") or "").partition(" ")
    if made and int(made) >= int(started) and not context.clone.sessions.committer(commit):
        after_commit(context, commit)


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
        if commit := source and clone.git.resolve(f"{source}^{{commit}}"):
            branch = destination or (clone.branch if source == "HEAD" else source)
            pushed.append(
                (commit, branch if branch.startswith("refs/") else f"refs/heads/{branch}")
            )
    return pushed
