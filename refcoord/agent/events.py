"""An event in a coding agent's session, and the answer to it, whichever client reports it."""

from __future__ import annotations

from refcoord.core.model import Caller, Struct, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from refcoord.lines.intent import Intent
    from refcoord.lines.record import PastEdit

START, PROMPT, STOP, END = "start", "prompt", "stop", "end"
BEFORE_WRITE, AFTER_WRITE = "before write", "after write"
BEFORE_COMMAND, AFTER_COMMAND = "before command", "after command"
SUBAGENT_END = "subagent end"
SKILL, OUR_TOOL = "skill", "our tool"
# Clients report files and shells through the same two events.
AS_COMMAND = {BEFORE_WRITE: BEFORE_COMMAND, AFTER_WRITE: AFTER_COMMAND}


class Event(Struct):
    kind: str
    caller: Caller
    # Where the agent's shell stands, and the files that it writes. Symlinks are resolved.
    folder: str
    files: tuple[str, ...] = ()
    # The client's id for the tool call, if it has one.
    call_id: str = ""
    # By file, where the client tells.
    intents: dict[str, Intent | None] | None = None
    moves: tuple[tuple[str, str], ...] = ()
    script: str = ""
    # Whether the client says that the command failed, and what it then printed.
    failed: bool = False
    output: str = ""
    prompt: str = ""
    # A stop that follows one which a hook turned down.
    is_repeat: bool = False
    # What this client does not do.
    runs_git_hooks: bool = True
    hears_notes: bool = True
    # Set when the conversation is cleared: names the client across the end and the next start.
    relay: str = ""
    # Reads the conversation's transcript, where the client keeps one.
    past_edits: Callable[[], list[PastEdit]] | None = None

    def intent_for(self, place: str) -> Intent | None:
        return self.intents.get(place) if self.intents else None


class Answer(Verdict):
    # For the person rather than the agent.
    warnings: list[str]
    # Set for a call to one of our MCP tools, which has no other way to know its caller.
    session: str = ""
