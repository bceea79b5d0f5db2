"""Which uncommitted files a git command would discard, hide, move or leave on another branch.

Wherever git can say which files a command means, it is asked.
"""

from __future__ import annotations

import os

from refcoord.core.model import Struct
from refcoord.git.run import Git
from refcoord.shell.git import GitCommand
from refcoord.shell.tools import UNKNOWN, Arguments

DISCARD, HIDE, MOVE = "discard", "hide", "move"
SWITCH, RUN_INTO = "change the branch under", "run into"


class Threat(Struct):
    harm: str
    # None for every dirty file.
    paths: set[str] | None
    # Changes that no session made are part of what the command is about.
    spares_unowned: bool = False
    # The commit that an autostash is to be applied over. Files that merge with it come back.
    returns_over: str = ""


def threat_of(command: GitCommand, git: Git, branch: str) -> Threat | None:
    """What a git command would do to uncommitted files, if anything.

    `git` stands where the command runs, and takes pathspecs as a user's git does.
    """
    arguments = command.arguments
    name = command.name
    if name in ("checkout", "switch"):
        return _checkout(command, git, branch)
    if name in ("am", "cherry-pick", "merge", "pull", "rebase", "revert"):
        return _integration(command, git, branch)
    if name == "restore" and (arguments.has("-W --worktree") or not arguments.has("-S --staged")):
        source = arguments.values("-s --source")
        if not source and arguments.has("-S --staged"):
            source = ["HEAD"]
        return Threat(harm=DISCARD, paths=_differing(git, source, _pathspecs(arguments)))
    if (name == "reset" and arguments.has("--hard")) or (
        name == "read-tree" and arguments.has("-u")
    ):
        return Threat(harm=DISCARD, paths=_differing(git, ["HEAD"], []))
    if name == "checkout-index" and arguments.has("-f --force") and not arguments.has("--prefix"):
        return Threat(harm=DISCARD, paths=_differing(git, [], _pathspecs(arguments)))
    if name == "reset" and arguments.has("--merge"):
        return Threat(harm=DISCARD, paths=_differing(git, ["--cached"], []), spares_unowned=True)
    if name == "clean":
        return Threat(harm=DISCARD, paths=_cleaned(arguments, git))
    if name == "stash":
        return _stash(command, git)
    if name == "rm" and not arguments.has("--cached"):
        return Threat(harm=DISCARD, paths=_differing(git, ["HEAD"], _pathspecs(arguments)))
    if name == "mv":
        sources = _known(arguments.all_operands[:-1])
        paths = _differing(git, ["HEAD"], sources) | _untracked(git, sources)
        return Threat(harm=MOVE, paths=paths, spares_unowned=True)
    if name == "symbolic-ref" and arguments.operands[1:] and arguments.operands[0] == "HEAD":
        return Threat(harm=SWITCH, paths=None, spares_unowned=True)
    if name == "bisect" and command.words[:1] not in (["log"], ["view"], ["visualize"]):
        return Threat(harm=SWITCH, paths=None, spares_unowned=True)
    return None


def is_commit(git: Git, word: str) -> bool:
    return UNKNOWN not in word and git.resolve(f"{word}^{{commit}}") is not None


def _checkout(command: GitCommand, git: Git, branch: str) -> Threat | None:
    arguments = command.arguments
    operands = arguments.operands
    specs = arguments.after_dashes or []
    creates = arguments.has("-b -B -c -C --create --force-create --orphan -d --detach")
    if command.name == "checkout" and not creates:
        names_commit = bool(operands) and (operands[0] == "-" or is_commit(git, operands[0]))
        source = operands[:1] if names_commit else []
        specs = operands[len(source) :] + specs
        # One word that is no file may be a branch that only the remote has yet.
        is_branch = (
            len(specs) == 1
            and not (source or arguments.after_dashes)
            and not _is_tracked(git, specs[0])
        )
        if (specs and not is_branch) or arguments.has("-p --patch --pathspec-from-file"):
            is_resolving = arguments.has("--ours --theirs -m --merge")
            # A file that the source lacks is left as it is.
            paths = _differing(git, ["--diff-filter=a", *source], _known(specs))
            return Threat(harm=DISCARD, paths=paths, spares_unowned=is_resolving)
    stays = not creates and operands in ([], [branch], ["HEAD"])
    if arguments.has("-f --force --discard-changes"):
        # On the way to another branch, an untracked file may be overwritten too.
        return Threat(harm=DISCARD, paths=_differing(git, ["HEAD"], []) if stays else None)
    if stays:
        return None
    return Threat(harm=SWITCH, paths=None, spares_unowned=True)


def _integration(command: GitCommand, git: Git, branch: str) -> Threat | None:
    """The threat of a merge, a rebase or the like.

    Git itself will not overwrite a dirty file, unless it stashes first or is backing out.
    """
    arguments = command.arguments
    name = command.name
    if arguments.has("--abort --skip"):
        against = ["HEAD"] if name in ("rebase", "am") else ["--cached"]
        return Threat(harm=DISCARD, paths=_differing(git, against, []), spares_unowned=True)
    if name not in ("merge", "pull", "rebase") or arguments.has("--continue --quit"):
        return None
    source = _source(command)
    switches = name == "rebase" and arguments.operands[1:] not in ([], [branch])
    if _stashes_first(command, git, branch):
        hidden = Threat(harm=HIDE, paths=_differing(git, ["HEAD"], []), spares_unowned=True)
        if not (switches or UNKNOWN in source or _may_not_finish(command)):
            # Of a branch that has never been fetched, nothing is known to conflict.
            hidden.returns_over = git.resolve(f"{source}^{{commit}}") or "HEAD"
        return hidden
    if name == "rebase":
        return Threat(harm=SWITCH, paths=None, spares_unowned=True) if switches else None
    incoming = _differing(git, [f"HEAD...{source}"], []) if UNKNOWN not in source else set()
    return Threat(harm=RUN_INTO, paths=incoming, spares_unowned=True)


def _source(command: GitCommand) -> str:
    """The revision that a merge, pull or rebase brings in."""
    words = command.arguments.operands
    if command.name == "pull":
        return "/".join(words) if len(words) == 2 else "@{upstream}"
    return words[0] if words else "@{upstream}"


def _may_not_finish(command: GitCommand) -> bool:
    """Whether it may stop with the autostash unapplied, or end on files that no merge foretells."""
    arguments = command.arguments
    is_edited = arguments.has("-i --interactive") and not arguments.has("--autosquash")
    return (
        is_edited
        or bool({"i", "interactive"} & set(arguments.values("--rebase")))
        or arguments.has("--onto -x --exec --no-commit --squash")
    )


def _stashes_first(command: GitCommand, git: Git, branch: str) -> bool:
    def is_on(*keys: str) -> bool:
        values = (command.config.get(key.lower()) or git.maybe("config", key) for key in keys)
        return next(filter(None, values), "false").lower() not in ("false", "no", "off", "0")

    arguments = command.arguments
    if arguments.has("--autostash --no-autostash"):
        return arguments.has("--autostash")
    rebases = command.name == "rebase" or arguments.has("-r --rebase")
    if command.name == "pull" and not arguments.has("-r --rebase --no-rebase"):
        rebases = is_on(f"branch.{branch}.rebase", "pull.rebase")
    keys = ["pull.autoStash"] if command.name == "pull" else []
    return is_on(*keys, "rebase.autoStash" if rebases else "merge.autoStash")


def _stash(command: GitCommand, git: Git) -> Threat | None:
    arguments = command.arguments
    action, *operands = arguments.operands or ["push"]
    if action not in ("push", "save"):
        return None
    specs = _known(operands + (arguments.after_dashes or [])) if action == "push" else []
    kept = [] if arguments.has("-k --keep-index") else ["HEAD"]
    paths = _differing(git, ["--cached"] if arguments.has("-S --staged") else kept, specs)
    if arguments.has("-u --include-untracked -a --all"):
        paths |= _untracked(git, specs)
    return Threat(harm=HIDE, paths=paths)


def _cleaned(arguments: Arguments, git: Git) -> set[str]:
    flags = [flag for flag in ("-d", "-x", "-X") if arguments.has(flag)]
    flags += [f"--exclude={pattern}" for pattern in _known(arguments.values("-e --exclude"))]
    rehearsal = ("-c", "core.quotePath=false", "clean", "-n", *flags, "--", *_pathspecs(arguments))
    lines = os.fsdecode(git.raw(*rehearsal, ok=(0, 1, 128))).split("\n")
    doomed = [
        line.removeprefix("Would remove ") for line in lines if line.startswith("Would remove ")
    ]
    # A name that git had to quote, or too many to pass on, stands for everything here.
    is_plain = len(doomed) < 200 and not any(name.startswith('"') for name in doomed)
    specs = [f":(literal){name}" for name in doomed] if is_plain else ["."]
    return _untracked(git, specs) if doomed else set()


def _pathspecs(arguments: Arguments) -> list[str]:
    return [] if arguments.has("--pathspec-from-file") else _known(arguments.all_operands)


def _known(words: list[str]) -> list[str]:
    """The words, or none if any is known only to the running shell and so could name anything."""
    return [] if any(UNKNOWN in word for word in words) else words


def _differing(git: Git, against: list[str], specs: list[str]) -> set[str]:
    options = ("--name-only", "-z", "--no-renames", "--no-relative")
    known = [word if UNKNOWN not in word else "HEAD" for word in against]
    # Left to itself, `git diff` would take the index's lock to refresh it.
    return _listed(git, "-c", "diff.autoRefreshIndex=false", "diff", *options, *known, "--", *specs)


def _untracked(git: Git, specs: list[str]) -> set[str]:
    options = ("-z", "--full-name", "--others", "--exclude-standard")
    return _listed(git, "ls-files", *options, "--", *(specs or [":/"]))


def _is_tracked(git: Git, spec: str) -> bool:
    return UNKNOWN not in spec and bool(_listed(git, "ls-files", "-z", "--", spec))


def _listed(git: Git, *args: str) -> set[str]:
    """The names that a `-z` command prints.

    If git rejects the words there are none, since it will reject the real command too.
    """
    return set(os.fsdecode(git.raw(*args, ok=(0, 1, 128, 129))).split("\0")[:-1])
