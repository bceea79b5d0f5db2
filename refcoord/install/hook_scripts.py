"""refcoord's marked block at the top of a hook script.

A block leaves the script where it is, so its `$0` and its manager's view of it do not change.
"""

import os
import re
from pathlib import Path

from refcoord.install.files import content_of, rewrite, template

_BEGIN = "# >>> refcoord: `refcoord init` writes this block and `refcoord uninstall` removes it\n"
_END = "# <<< refcoord\n"
_BLOCK = re.compile(rb"^# >>> refcoord\b.*?^# <<< refcoord\r?\n", re.MULTILINE | re.DOTALL)
# A quote on the second line marks a script that a second language reads too, as pip writes them.
_SHELL_SHEBANG = re.compile(rb"#! ?\S*/(env +)?(ba|da|k|z)?sh( [ \w-]*)?\n(?!['\"])")
_BLANK_SCRIPT = b"#!/usr/bin/env sh\n# Your own commands can go below this line.\n"
_EVENTS_WITH_INPUT = ("pre-push", "post-rewrite")


def make_block(event: str, *, check: bool, forward: bool) -> bytes:
    """Make shell code that asks refcoord, runs the hook of git's other folder, or does both."""
    wanted = {"git/check.sh": check, "git/forward.sh": forward}
    steps = [template(name).replace("@EVENT@", event) for name in wanted if wanted[name]]
    if check and event in _EVENTS_WITH_INPUT:
        steps = [f"{step}refcoord_rewind\n" for step in (template("git/keep-input.sh"), *steps)]
    return "".join([_BEGIN, *steps, _END]).encode()


def is_executable(script: Path) -> bool:
    return script.is_file() and os.access(script, os.X_OK)


def has_own_commands(script: Path) -> bool:
    return _without_block(script) != _BLANK_SCRIPT


def can_hold_block(script: Path) -> bool:
    """Whether our block can safely go into this script.

    A link may lead to a tracked file, and a hook that is switched off must stay off.
    """
    if script.is_symlink() or script.is_dir():
        return False
    if not has_own_commands(script):
        return True
    return is_executable(script) and bool(_SHELL_SHEBANG.match(_without_block(script)))


def runs_first(block: bytes, script: Path) -> bool:
    """Whether running the script reaches this block before any other command."""
    return is_executable(script) and script.read_bytes().partition(b"\n")[2].startswith(block)


def put_block(block: bytes, script: Path) -> None:
    if not is_executable(script):
        remove_block(script)
    shebang, newline, commands = _without_block(script).partition(b"\n")
    rewrite(script, shebang + newline + block + commands, new_mode=0o777)


def remove_block(script: Path) -> None:
    if not script.is_symlink() and _BLOCK.search(content_of(script) or b""):
        rewrite(script, _without_block(script) if has_own_commands(script) else None)


def _without_block(script: Path) -> bytes:
    content = content_of(script)
    return _BLANK_SCRIPT if content is None else _BLOCK.sub(b"", content)
