"""What a shell command line is going to do, as far as can be told without running it."""

from __future__ import annotations

import os

from refcoord.clone.clone import is_coordinated
from refcoord.core.model import Struct
from refcoord.git.worktree import Worktree, find_worktree
from refcoord.shell.bash import Command, Redirection, steps_of
from refcoord.shell.git import GitCommand, parse_git
from refcoord.shell.tools import UNKNOWN, Effect, effect_of, only_shows, program_name, unwrap
from refcoord.system.paths import real_path

_NESTED_SHELLS = 3
_NESTED_RUNNERS = 4
_INLINE_CHARS = 100_000
_FILES_IN_A_COPY = 2000
_DEVICES = ("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty")


class Write(Struct):
    """A file, or a folder with all in it. `place` is absolute and resolved."""

    place: str
    command: str
    discards: bool = False
    removes: bool = False


class GitCall(Struct):
    command: GitCommand
    folder: str
    variables: dict[str, str]
    runs_hooks: bool = True


class ShellPlan(Struct):
    writes: list[Write]
    git_calls: list[GitCall]
    # Where programs run that may change anything.
    folders: list[str]
    # Evidence of whose a change is, and no more, since these may change nothing: the files that a
    # package manager or a fixer is told to write, and each inline script with its folder.
    named: list[str]
    inline: list[tuple[str, str]]
    runs_fixer: bool = False


def plans_by_worktree(script: str, folder: str) -> list[tuple[Worktree, ShellPlan]]:
    """The coordinated worktrees that the shell stands in or touches, each with its part."""
    whole = _empty_plan()
    _Planner(whole, folder).add_script(script, folder)
    parts: dict[str, tuple[Worktree, ShellPlan]] = {}

    def part_at(place: str) -> ShellPlan:
        part = _empty_plan(runs_fixer=whole.runs_fixer)
        tree = find_worktree(place)
        return parts.setdefault(tree.root, (tree, part))[1] if tree else part

    part_at(folder)
    for write in whole.writes:
        part_at(write.place).writes.append(write)
    for call in whole.git_calls:
        part_at(call.folder).git_calls.append(call)
    for place in set(whole.folders):
        part_at(real_path(place)).folders.append(place)
    for place in whole.named:
        part_at(place).named.append(place)
    for text, place in whole.inline:
        part_at(place).inline.append((text, place))
    return [(tree, part) for tree, part in parts.values() if is_coordinated(tree)]


def _empty_plan(*, runs_fixer: bool = False) -> ShellPlan:
    return ShellPlan(
        writes=[], git_calls=[], folders=[], named=[], inline=[], runs_fixer=runs_fixer
    )


class _Planner:
    def __init__(self, plan: ShellPlan, start: str) -> None:
        self._plan = plan
        self._start = start
        self._depth = 0

    def add_script(self, script: str, folder: str) -> None:
        if self._depth > _NESTED_SHELLS:
            self._plan.folders.append(self._likeliest(folder))
            return
        self._depth += 1
        for step in steps_of(script.replace(UNKNOWN, "${_}"), folder):
            if isinstance(step, Redirection):
                self._add_write(step.folder, step.file, ">", discards=not step.appends)
            elif words := unwrap(step.words):
                self._add_command(step, words)
        self._depth -= 1

    def _add_command(self, command: Command, words: list[str]) -> None:
        name = program_name(words[0])
        if name == "git":
            self._add_git(command, parse_git(words[1:]))
        elif words[:3] == ["gh", "pr", "checkout"]:
            self._add_git(command, parse_git(["switch", UNKNOWN]))
        elif name != "refcoord":  # which keeps the journal itself
            effect = effect_of(words, command.stdin)
            self._add_effect(command.folder, name, effect)
            if not (effect.read_only or only_shows(words)):
                self._add_evidence(command.folder, words, command.stdin)

    def _add_evidence(self, folder: str, words: list[str], stdin: str) -> None:
        from refcoord.shell import programs
        from refcoord.shell.packages import package_change

        plan = self._plan
        for _ in range(_NESTED_RUNNERS):
            name, rest = programs.name_of(words[0]), words[1:]
            if change := package_change(name, rest):
                from refcoord.shell.manifests import files_changed

                if UNKNOWN not in folder + change.folder:
                    plan.named += files_changed(change, folder)
                return
            if (operands := programs.fixer_operands(name, rest)) is not None:
                plan.runs_fixer = True
                places = (os.path.join(folder, word) for word in operands)
                plan.named += map(real_path, filter(os.path.isfile, places))
            if UNKNOWN not in folder and (text := programs.inline_script(name, rest, stdin)):
                plan.inline.append((text[:_INLINE_CHARS], real_path(folder)))
            words, way = programs.started_by(name, rest)
            folder = os.path.join(folder, way)
            if not words:
                return

    def _add_git(self, command: Command, git: GitCommand) -> None:
        if git.is_read_only:
            return
        known = [step for step in git.folders if UNKNOWN not in step]
        folder = real_path(self._likeliest(command.folder), *known)
        if git.may_be_alias and (script := _expand_alias(git, folder)):
            self.add_script(script, folder)
            return
        self._plan.git_calls.append(
            GitCall(command=git, folder=folder, variables=command.variables)
        )
        self._plan.folders.append(folder)
        if git.name in ("mv", "rm") and not git.arguments.has("--cached"):
            # Like the tools of the same name, these write files that may be clean and claimed.
            effect = effect_of([git.name, "--", *git.arguments.all_operands])
            effect.discards = False  # the guard on git commands sees to that
            self._add_effect(folder, f"git {git.name}", effect)

    def _add_effect(self, folder: str, name: str, effect: Effect) -> None:
        if effect.script:
            self.add_script(effect.script, folder)
        if not effect.read_only:
            self._plan.folders.append(self._likeliest(folder))
        for word in effect.written:
            self._add_write(folder, word, name, discards=effect.discards)
        for word in (*effect.removed, *(effect.copied if effect.moves else ())):
            self._add_write(folder, word, name, discards=effect.discards, removes=True)
        for copy in _copies(folder, effect):
            self._add_write(folder, copy, name, discards=True)

    def _add_write(
        self, folder: str, word: str, name: str, *, discards: bool, removes: bool = False
    ) -> None:
        place = os.path.join(folder, word)
        if not word or UNKNOWN in place:
            self._plan.folders.append(self._likeliest(folder))
        elif not word.startswith(_DEVICES):
            parent, file = os.path.split(os.path.normpath(place))
            # Removing a link leaves alone what it points to.
            is_spared = removes and os.path.islink(os.path.join(parent, file))
            place = os.path.join(real_path(parent), file) if is_spared else real_path(place)
            self._plan.writes.append(
                Write(place=place, command=name, discards=discards, removes=removes)
            )

    def _likeliest(self, folder: str) -> str:
        """The folder, or after a `cd` that cannot be followed, the one where the line began."""
        return self._start if UNKNOWN in folder else folder


def _expand_alias(git: GitCommand, folder: str) -> str:
    """The command line that an alias stands for, if it is one."""
    from refcoord.git.run import Git

    key = f"alias.{git.name}".replace(UNKNOWN, "")
    meaning = git.config.get(key) or Git(folder).maybe("config", key)
    if not meaning:
        return ""
    words = map(_double_quote, git.words)
    return " ".join([meaning[1:] if meaning[0] == "!" else f"git {meaning}", *words])


def _double_quote(word: str) -> str:
    return '"' + "".join("\\" + c if c in '"\\$`' else c for c in word) + '"'


def _copies(folder: str, effect: Effect) -> list[str]:
    """The files that a copy or a move creates or overwrites."""
    destination = os.path.join(folder, effect.destination)
    copies = []
    if not effect.destination or UNKNOWN in destination:
        return []
    is_into = os.path.isdir(destination) or effect.destination.endswith("/")
    for word in effect.copied:
        source = os.path.join(folder, word)
        name = os.path.basename(word.rstrip("/"))
        copy = os.path.join(destination, name) if is_into else destination
        is_folder = UNKNOWN not in source and os.path.isdir(source)
        copies += [os.path.join(copy, f) for f in _files_under(source)] if is_folder else [copy]
    return copies


def _files_under(folder: str) -> list[str]:
    files: list[str] = []
    for parent, _, names in os.walk(folder):
        files += [os.path.relpath(os.path.join(parent, name), folder) for name in names]
        if len(files) > _FILES_IN_A_COPY:
            break
    return files
