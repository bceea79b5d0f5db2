"""What a shell command line is going to do, as far as can be told without running it."""

from __future__ import annotations

import os

from refcoord.rules.git_commands import GitCommand, parse_git
from refcoord.rules.model import Struct
from refcoord.rules.tools import UNKNOWN, Effect, effect_of, program_name, unwrapped
from refcoord.storage.bash import Command, commands_in
from refcoord.storage.clone import is_coordinated
from refcoord.storage.worktree import Worktree, find_worktree

_NESTED_SHELLS = 3
_FILES_IN_A_COPY = 2000


class Write(Struct):
    """A file, or a folder with all in it. `place` is absolute and resolved."""

    place: str
    command: str
    discards: bool


class GitCall(Struct):
    command: GitCommand
    folder: str
    variables: dict[str, str]


class Plan(Struct):
    writes: list[Write]
    git_calls: list[GitCall]
    # Where programs run that may change anything.
    folders: list[str]


def plans_by_worktree(script: str, folder: str) -> list[tuple[Worktree, Plan]]:
    """The coordinated worktrees that the shell stands in or touches, each with its part."""
    whole = Plan(writes=[], git_calls=[], folders=[])
    _add_script(whole, script, folder, _NESTED_SHELLS)
    parts: dict[str, tuple[Worktree, Plan]] = {}

    def part_at(place: str) -> Plan:
        part = Plan(writes=[], git_calls=[], folders=[])
        tree = find_worktree(place)
        return parts.setdefault(tree.root, (tree, part))[1] if tree else part

    part_at(folder)
    for write in whole.writes:
        part_at(write.place).writes.append(write)
    for call in whole.git_calls:
        part_at(call.folder).git_calls.append(call)
    for place in set(whole.folders):
        part_at(os.path.realpath(place)).folders.append(place)
    return [(tree, part) for tree, part in parts.values() if is_coordinated(tree)]


def _add_script(plan: Plan, script: str, folder: str, depth: int) -> None:
    for command in commands_in(script, folder):
        for output in command.outputs:
            _add_write(plan, command, output, ">", discards=not command.appends)
        words = unwrapped(command.words)
        if not words:
            continue
        name = program_name(words[0])
        # After a `cd` that cannot be followed, the likeliest place is where the line began.
        place = folder if UNKNOWN in command.folder else command.folder
        if name == "git" or words[:3] == ["gh", "pr", "checkout"]:
            git = parse_git(words[1:] if name == "git" else ["switch", UNKNOWN])
            if not git.is_read_only:
                known = [step for step in git.folders if UNKNOWN not in step]
                place = os.path.realpath(os.path.join(place, *known))
                plan.git_calls.append(
                    GitCall(command=git, folder=place, variables=command.variables)
                )
                plan.folders.append(place)
            continue
        effect = effect_of(words)
        if effect.script and depth:
            _add_script(plan, effect.script.replace(UNKNOWN, "$_"), command.folder, depth - 1)
        if not effect.read_only and name != "refcoord":  # which keeps the journal itself
            plan.folders.append(place)
        _add_effect(plan, command, name, effect)


def _add_effect(plan: Plan, command: Command, name: str, effect: Effect) -> None:
    for word in effect.written:
        _add_write(plan, command, word, name, discards=effect.discards)
    for word in (*effect.removed, *(effect.copied if effect.moves else ())):
        _add_write(plan, command, word, name, discards=effect.discards, follows_link=False)
    destination = os.path.join(command.folder, effect.destination)
    if not effect.destination or UNKNOWN in destination:
        return
    is_into = os.path.isdir(destination) or effect.destination.endswith("/")
    for word in effect.copied:
        source = os.path.join(command.folder, word)
        copy = (
            os.path.join(destination, os.path.basename(word.rstrip("/")))
            if is_into
            else destination
        )
        for file in (
            _files_under(source) if UNKNOWN not in source and os.path.isdir(source) else [""]
        ):
            _add_write(plan, command, os.path.join(copy, file), name, discards=True)


def _add_write(
    plan: Plan, command: Command, word: str, name: str, *, discards: bool, follows_link: bool = True
) -> None:
    place = os.path.join(command.folder, word)
    if not word or UNKNOWN in place:
        plan.folders.append(command.folder.partition(UNKNOWN)[0])
    elif not place.startswith("/dev/"):
        folder, file = os.path.split(os.path.normpath(place))
        place = (
            os.path.realpath(place)
            if follows_link
            else os.path.join(os.path.realpath(folder), file)
        )
        plan.writes.append(Write(place=place, command=name, discards=discards))


def _files_under(folder: str) -> list[str]:
    files: list[str] = []
    for parent, _, names in os.walk(folder):
        files += [os.path.relpath(os.path.join(parent, name), folder) for name in names]
        if len(files) > _FILES_IN_A_COPY:
            break
    return files
