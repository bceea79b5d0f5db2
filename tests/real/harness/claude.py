"""Drives the real Claude Code client, one model turn at a time.

with claude_code(checkout) as claude:
    turn = claude.write("src/app.py", "app = 2\\n")
    ...  # The client waits here: run a command, or take a turn in another client.
    claude.finish()
"""

import json
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass

from tests.real.harness import stand_in
from tests.real.harness.offline_client import offline_client
from tests.real.harness.tools import npm_program

PROMPT = "Do the task."
# As root the client refuses to skip permissions, so the tools are allowed by name.
OPTIONS = ["--permission-mode", "default", "--allowedTools", "Bash,Write,Edit,Read,Agent"]
ENVIRONMENT = {
    "ANTHROPIC_BASE_URL": stand_in.URL,
    "ANTHROPIC_API_KEY": "dummy",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
}
IN_A_TERMINAL = [sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]


@dataclass
class Turn:
    """What the model was sent since it last spoke."""

    result: str
    failed: bool
    context: str


class ClaudeCode:
    """One session. Each method speaks as the model and returns what the client sends back."""

    def __init__(self, client, checkout, session_id):
        self.checkout = checkout
        self.id = session_id
        self.requests = []
        self._client = client
        self.opening = self._expect_turn()

    def read(self, name):
        return self.call("Read", file_path=str(self.checkout.path / name))

    def write(self, name, content="changed\n"):
        """Like a real model, reads an existing file first: the client insists on that."""
        file = self.checkout.path / name
        if file.exists():
            self.read(name)
        return self.call("Write", file_path=str(file), content=content)

    def bash(self, command):
        return self.call("Bash", command=command)

    def call(self, tool, **arguments):
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        self._stream(block, delta, stop_reason="tool_use")
        return self._expect_turn()

    def finish(self):
        """Stop. Returns None once the client has exited, or the turn if it goes on instead."""
        self._say("Done.")
        return self._next_turn()

    def idle(self):
        """Stop, in a session that stays open."""
        self._say("Done.")

    def woken(self):
        """The turn with which an idle session goes on."""
        return self._expect_turn()

    @property
    def events(self):
        """What the client has printed for its user, one JSON object an event."""
        return [json.loads(line) for line in self._client.output.splitlines() if line[:1] == "{"]

    @property
    def hooks_run(self):
        """A name such as `PreToolUse:Write` for each run of a hook. Complete after `finish`."""
        return [
            event["hook_name"] for event in self.events if event.get("subtype") == "hook_started"
        ]

    def _expect_turn(self):
        turn = self._next_turn()
        assert turn, f"the client ended the session early:\n{self._client.output}"
        return turn

    def _next_turn(self):
        while request := self._client.receive():
            if request.get("tools"):
                self.requests.append(request)
                return _latest_turn(request["messages"])
            self._say("Fine.")  # A side request, such as for the conversation's title.
        return None

    def _say(self, text):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        self._stream(block, delta, stop_reason="end_turn")

    def _stream(self, block, delta, stop_reason):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
        events = {
            "message_start": {
                "message": message | {"model": "stand-in", "content": [], "usage": usage}
            },
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": stop_reason}, "usage": usage},
            "message_stop": {},
        }
        body = "".join(
            f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n"
            for name, fields in events.items()
        )
        self._client.reply("text/event-stream", body)


def claude_code(checkout, *arguments, env=None, prompt=PROMPT):
    """Start a session in `checkout`, and return when the model has been sent the prompt."""
    output = ["--output-format", "stream-json", "--verbose", "--include-hook-events"]
    return _session(checkout, [npm_program("claude"), "-p", prompt, *output, *arguments], env)


def interactive_claude_code(checkout):
    """A session in a terminal, whose person has answered the questions of a first start."""
    answers = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [ENVIRONMENT["ANTHROPIC_API_KEY"]]},
        "projects": {str(checkout.path): {"hasTrustDialogAccepted": True}},
    }
    checkout.write(checkout.machine.home / ".claude/.claude.json", json.dumps(answers))
    # Suggesting the next prompt would take a request that looks like a turn.
    env = {"TERM": "xterm", "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false"}
    return _session(checkout, [*IN_A_TERMINAL, npm_program("claude"), PROMPT], env)


def manage_claude_code(checkout, *arguments):
    """Run a subcommand that needs no model, such as `plugin install`."""
    with _client(checkout, [npm_program("claude"), *arguments], None) as client:
        assert client.receive() is None
        return client.output


@contextmanager
def _session(checkout, command, env):
    session_id = str(uuid.uuid4())
    with _client(checkout, [*command, "--session-id", session_id, *OPTIONS], env) as client:
        yield ClaudeCode(client, checkout, session_id)


def _client(checkout, command, env):
    home = checkout.machine.home
    folders = {"CLAUDE_CONFIG_DIR": str(home / ".claude"), "CLAUDE_CODE_TMPDIR": str(home / "tmp")}
    return offline_client(checkout, command, ENVIRONMENT | folders | (env or {}))


def _latest_turn(messages):
    news = []
    for message in messages:
        news = [] if message["role"] == "assistant" else news + _blocks(message["content"])
    results = [block for block in news if block["type"] == "tool_result"]
    return Turn(
        result=_text(part for block in results for part in _blocks(block["content"])),
        failed=any(block.get("is_error") for block in results),
        context=_text(news),
    )


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(blocks):
    return "\n".join(block["text"] for block in blocks if block["type"] == "text")
