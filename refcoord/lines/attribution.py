"""Whose a change is that no editing tool made, from the commands that ran then (spec L11)."""

from __future__ import annotations

from refcoord.core.model import Attribution
from refcoord.core.text import plain
from refcoord.lines.owners import joint, uncertain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from refcoord.view.commands import Command

# Until a command reports its end, the person may have turned it down and made the change by hand.
_SURELY_RUNNING = 60
_CAUSE_CHARS = 100


class Candidates:
    """The commands that were running at one moment."""

    def __init__(self, commands: list[Command], moment: float) -> None:
        self._commands = [(command, command.known_effects()) for command in commands]
        self._moment = moment

    def attribute(self, path: str) -> Attribution | None:
        """Put a file's change down to the command that writes it, or else to all, uncertainly."""
        if not self._commands:
            return None
        writers = [c for c, effects in self._commands if among([path], effects.named)]
        if not writers:
            writers = [
                command
                for command, effects in self._commands
                if any(_mentions(text, folder, path) for text, folder in effects.inline)
            ]
            others = (c for c, _ in self._commands if c not in writers)
            if any(_mentions(command.script, "", path) for command in others):
                writers = []
        suspects = writers or [command for command, _ in self._commands]
        is_certain = len({c.session for c in writers}) == 1 and any(map(self._has_run, writers))
        authors = joint(*(command.actor.authors for command in suspects))
        knowing = writers + [c for c, effects in self._commands if effects.may_remove_lines]
        return Attribution(
            authors=authors if is_certain else joint(map(uncertain, authors)),
            cause=" or ".join(dict.fromkeys(map(_first_words, suspects))),
            aware=joint(command.session for command in knowing),
        )

    def _has_run(self, command: Command) -> bool:
        is_young = command.ended is None and self._moment < command.started + _SURELY_RUNNING
        return command.is_reported or is_young


def among(paths: Iterable[str], targets: list[str]) -> list[str]:
    """The paths that are one of these files, or in one of these folders."""
    starts = tuple(target and target + "/" for target in targets)
    return [path for path in paths if (path + "/").startswith(starts)] if starts else []


def _mentions(text: str, folder: str, path: str) -> bool:
    """Whether a script that runs in `folder` holds the file's name as a word of its own."""
    name = path.removeprefix(f"{folder}/") if folder else path
    before, found, after = text.partition(name)
    while found:
        if not (_continues_name(before[-1:]) or _continues_name(after[:1])):
            return True
        before, found, after = after.partition(name)
    return False


def _continues_name(character: str) -> bool:
    return character.isalnum() or character in ("_", "-", ".")


def _first_words(command: Command) -> str:
    return plain(command.script.strip().partition("\n")[0], _CAUSE_CHARS)
