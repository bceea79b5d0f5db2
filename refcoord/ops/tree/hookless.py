"""Guarding an agent's commit or push beforehand, when git is not going to run our hooks for it."""

from __future__ import annotations

from contextlib import suppress

from refcoord.errors import GitError
from refcoord.ops.tree.shell_plan import GitCall
from refcoord.rules.messages import Shell
from refcoord.rules.model import Actor, Verdict
from refcoord.rules.tools import UNKNOWN
from refcoord.storage.clone import Clone
from refcoord.storage.files import read_bytes
from refcoord.storage.git import Git

# Pre-commit can be skipped; this one cannot.
_HOOK_FOR = {"commit": "prepare-commit-msg", "push": "pre-push"}


def stand_in_for_hooks(
    clone: Clone, actor: Actor, earlier: list[GitCall], call: GitCall, shell: Shell, now: float
) -> Verdict:
    if _hook_will_run(clone, call):
        return Verdict(notes=[])
    from refcoord.ops import commits
    from refcoord.storage.staging import draft_index

    if call.command.name == "push":
        updates = [commits.Update(ref=ref, old="", new=new) for new, ref in _pushed(clone, call)]
        return commits.before_push(clone, actor, updates, shell, now)
    with draft_index(clone.tree) as git:
        _rehearse(git, earlier, call)
        return commits.before_commit(clone, actor, git, shell, now)


def _hook_will_run(clone: Clone, call: GitCall) -> bool:
    command = call.command
    redirected = "core.hookspath" in command.config or any(
        n.startswith("GIT_CONFIG") for n in call.variables
    )
    if redirected or (command.name == "push" and command.arguments.has("--no-verify")):
        return False
    script = clone.git.text(
        "rev-parse", "--path-format=absolute", "--git-path", f"hooks/{_HOOK_FOR[command.name]}"
    )
    return any(b"refcoord" in (read_bytes(name) or b"") for name in (script, script + ".legacy"))


def _rehearse(draft: Git, earlier: list[GitCall], commit: GitCall) -> None:
    """Stage in a copy of the index what the command line is going to commit."""

    def run(call: GitCall, *words: str) -> None:
        git = Git(call.folder, draft.variables | {"GIT_LITERAL_PATHSPECS": "0"})
        with suppress(GitError):  # then the real command fails too
            git.raw(*(":/" if UNKNOWN in word else word for word in words))

    for call in earlier:
        name, arguments = call.command.name, call.command.arguments
        if name in ("add", "stage") and not arguments.has("-p --patch -i --interactive -e --edit"):
            run(call, name, *call.command.words)
        elif name in ("rm", "mv"):
            run(call, "rm", "--cached", "-r", "--ignore-unmatch", "--", *arguments.all_operands)
        elif name == "reset" or (name == "restore" and arguments.has("-S --staged")):
            specs = [word for word in arguments.all_operands if word != "HEAD"]
            run(call, "reset", "-q", "HEAD", "--", *(specs or [":/"]))
    arguments = commit.command.arguments
    if arguments.all_operands and not arguments.has("-i --include"):
        run(
            commit,
            "reset",
            "-q",
            "HEAD",
            "--",
            ":/",
            *(f":!{spec}" for spec in arguments.all_operands),
        )
    if arguments.all_operands or arguments.has("-a --all"):
        run(commit, "add", "-u", "--", *arguments.all_operands)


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
