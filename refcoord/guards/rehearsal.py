"""Playing a command line's git calls on a copy of the index, to see what later ones will find."""

from __future__ import annotations

import os

from refcoord.git.run import Git
from refcoord.shell.plan import GitCall
from refcoord.shell.tools import UNKNOWN

_INTERACTIVE = "-p --patch -i --interactive -e --edit"


def git_for(call: GitCall, index: Git) -> Git:
    """Git where the call runs, taking pathspecs as a user's does, on the index of `index`."""
    return Git(call.folder, index.variables | {"GIT_LITERAL_PATHSPECS": "0"})


def staging_words(call: GitCall) -> list[str]:
    """A git command that does to the index what this call will, and nothing else. May be empty."""
    name = call.command.name
    arguments = call.command.arguments
    if arguments.has(_INTERACTIVE):
        return []
    if name in ("add", "stage"):
        return [name, *call.command.words]
    if name in ("rm", "mv"):
        gone = arguments.all_operands[: -1 if name == "mv" else None]
        return ["rm", "--cached", "-rf", "--ignore-unmatch", "--", *gone]
    if name == "restore" and arguments.has("-S --staged"):
        return ["reset", "-q", "HEAD", "--", *arguments.all_operands]
    if name == "reset" and not arguments.has("--soft"):
        specs = [word for word in arguments.all_operands if not word.startswith(("HEAD", "@"))]
        return ["reset", "-q", "HEAD", "--", *(specs or [":/"])]
    return []


def rehearse(draft: Git, calls: list[GitCall]) -> None:
    for call in calls:
        if words := staging_words(call):
            _run(draft, call, words)


def rehearse_commit(draft: Git, commit: GitCall) -> None:
    """Leave in the draft what `git commit` is going to commit."""
    arguments = commit.command.arguments
    specs = arguments.all_operands
    if specs and not arguments.has("-i --include"):
        _run(draft, commit, ["reset", "-q", "HEAD", "--", ":/", *(f":!{spec}" for spec in specs)])
    if specs or arguments.has("-a --all"):
        _run(draft, commit, ["add", "-u", "--", *specs])


def not_coming_back(draft: Git, stashed: set[str], incoming: str) -> set[str]:
    """Those of the stashed files that git could not apply again once it has taken in a commit."""
    if _conflicts(draft, "HEAD", incoming):
        return stashed  # git stops halfway, with all of them still in the stash
    draft.succeeds("update-index", "-q", "--refresh")
    work = draft.maybe("stash", "create")
    return stashed & _conflicts(draft, work, incoming) if work else stashed


def _conflicts(git: Git, ours: str, theirs: str) -> set[str]:
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    listing = git.raw("merge-tree", *options, ours, theirs, ok=(0, 1, 128))
    return set(os.fsdecode(listing).split("\0")[1:-1])


def _run(draft: Git, call: GitCall, words: list[str]) -> None:
    """Run a staging command on the draft. If it fails, so will the real one."""
    git_for(call, draft).succeeds(*(":/" if UNKNOWN in word else word for word in words))
