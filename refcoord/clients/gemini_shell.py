"""Telling refcoord who calls it from Gemini CLI's shell, which knows no session id."""

from refcoord.clients.declaration import Client
from refcoord.core.text import shell_word
from refcoord.shell.bash import Command, steps_of, with_option
from refcoord.shell.tools import effect_of, program_name

_PROGRAM = "refcoord"


def name_session(script: str, folder: str, conversation: str, client: Client) -> str:
    """Change the script so that each refcoord in it acts as this conversation.

    The user's approval rules see the result. An option leaves them matching, and `export` does not.
    """
    commands = (step for step in steps_of(script, folder) if isinstance(step, Command))
    if any(map(_may_start_refcoord, commands)):
        return f"export {client.session_variable}={shell_word(conversation)}; {script}"
    session = shell_word(client.session_prefix + conversation)
    return with_option(script, _PROGRAM, f"--session {session}")


def _may_start_refcoord(command: Command) -> bool:
    """Whether another program may start refcoord, as in `uvx refcoord` or `bash -c refcoord`."""
    if program_name(command.words[0]) in (_PROGRAM, "git"):
        return False
    effect = effect_of(command.words, command.stdin)
    is_named = _PROGRAM in map(program_name, command.words)
    return _PROGRAM in effect.script or (is_named and not effect.read_only)
