"""Telling refcoord who calls it from Gemini CLI's shell, which knows no session id."""

from refcoord.clone.sessions import GEMINI_PREFIX, GEMINI_SESSION
from refcoord.core.text import shell_word
from refcoord.shell.bash import Command, steps_of, with_option
from refcoord.shell.tools import effect_of, program_name

_PROGRAM = "refcoord"


def introduced(script: str, folder: str, conversation: str) -> str:
    """The script, changed so that each refcoord in it acts as this conversation.

    The user's approval rules see the result. An option leaves them matching, and `export` does not.
    """
    commands = (step for step in steps_of(script, folder) if isinstance(step, Command))
    if any(map(_may_start_refcoord, commands)):
        return f"export {GEMINI_SESSION}={shell_word(conversation)}; {script}"
    return with_option(script, _PROGRAM, f"--session {shell_word(GEMINI_PREFIX + conversation)}")


def _may_start_refcoord(command: Command) -> bool:
    """Through another program, as `uvx refcoord` and `bash -c 'refcoord claim'` do."""
    if program_name(command.words[0]) in (_PROGRAM, "git"):
        return False
    effect = effect_of(command.words, command.stdin)
    is_named = _PROGRAM in map(program_name, command.words)
    return _PROGRAM in effect.script or (is_named and not effect.read_only)
