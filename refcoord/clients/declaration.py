"""What a coding client's module declares about it."""

from __future__ import annotations

import os

from refcoord.core.model import Caller, Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from refcoord.agent.events import Answer, Event
    from refcoord.clients.base import HookReply

SESSION_NAME_VARIABLE = "REFCOORD_SESSION"


class Hook(Struct):
    """One entry of ours in a client's settings."""

    event: str
    matcher: str = ""
    # In the client's own unit.
    timeout: int
    # Tells the person if refcoord is not installed.
    asks_to_install: bool = False
    # If set, a second command waits this long beside the idle session, to wake it.
    wake_timeout: int = 0


class Setup(Struct):
    """What `init` and `doctor` need to know of a client that has hook settings of its own."""

    # The team's file is `folder/file` in the repository, and the account's is the same at home.
    folder: str
    file: str
    user_folder_variable: str = ""
    # The file for one clone, if the client reads one.
    clone_file: str = ""
    # Committed by teams, and Codex approves them by their hash: a change is an upgrade step.
    hooks: list[Hook]
    # The setting that switches all hooks off.
    off_switch: str = ""
    runs_on_windows: bool = False
    # Given a path: the payload that asks to write it, less `session_id` and `cwd`.
    trial_write: Callable[[str], dict[str, Any]]
    # Given the clone's state folder as a shell word: what only the person can do for the hooks.
    advice: Callable[[str], list[str]] | None = None
    # The command to run if the team's file alone misses an agent started in a subdirectory.
    cure_for_subdirectories: str = ""
    # What `doctor` adds about clients in general once this one is set up.
    general_notes: tuple[str, ...] = ()


class Client(Struct):
    name: str

    # Whether it sent this payload. Several clients run the same settings, and no two may say yes.
    recognises: Callable[[Any], bool]
    # Gives None for an event that is none of our business. Raises `PayloadError`.
    parse: Callable[[Any], Event | None]
    render: Callable[[Any, Answer], HookReply]
    # Whether a refusal would stop a tool. Asked when `parse` itself has failed.
    is_before_a_tool: Callable[[Any], bool]

    # Holds the conversation's id in the agent's shell.
    session_variable: str = ""
    # One client may be started from another's shell. The one that is likelier inside is higher.
    precedence: int = 0
    # Marks a value of `--session` as the id of one of its conversations.
    session_prefix: str = ""
    # Its sessions may see another terminal's variables, so `REFCOORD_SESSION` names none of them.
    inherits_foreign_variables: bool = False

    loses_session_on_clear: bool = False
    # Whether a hook may wait beside this idle session.
    can_be_woken: Callable[[], bool] | None = None

    setup: Setup | None = None

    def caller(self, conversation: str, subagent: str = "") -> Caller:
        name = "" if self.inherits_foreign_variables else os.environ.get(SESSION_NAME_VARIABLE, "")
        return Caller(
            name=name,
            client=self.name,
            conversation=conversation,
            subagent=subagent,
            loses_session_on_clear=self.loses_session_on_clear,
        )
