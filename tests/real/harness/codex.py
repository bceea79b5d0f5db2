"""Drives the real Codex client, one model turn at a time."""

import json
import uuid
from contextlib import contextmanager

from tests.real.harness import stand_in
from tests.real.harness.claude import PROMPT, Turn
from tests.real.harness.offline_client import offline_client
from tests.real.harness.tools import npm_program

# This model calls its tools directly, where the default one goes through JavaScript.
CONFIG = """\
model = "gpt-5.5"
model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[model_providers.stand-in]
name = "stand-in"
base_url = "{url}/v1"
env_key = "STAND_IN_KEY"
wire_api = "responses"

[projects."{project}"]
trust_level = "trusted"
"""
# How the shell, a patch and one of our MCP tools each say so.
_SUCCESSES = ("exited with code 0", "Exit code: 0", '"exit_code":0')
_CALLS = ("function_call", "custom_tool_call")


class Codex:
    """One session. Each method speaks as the model and returns what the client sends back."""

    def __init__(self, client, checkout):
        self.checkout = checkout
        self._client = client
        self.opening = self._expect_turn()

    def write(self, name, content="changed\n"):
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        return self.patch(f"*** Add File: {name}\n{lines}")

    def patch(self, body):
        patch = f"*** Begin Patch\n{body}*** End Patch\n"
        return self._call(type="custom_tool_call", name="apply_patch", input=patch)

    def bash(self, command, **arguments):
        return self.bash_at_once(command, **arguments)

    def bash_at_once(self, *commands, **arguments):
        """Send several shell calls in one turn."""
        # By default the client reports back before a slow command has ended.
        arguments |= {"login": False, "yield_time_ms": 30_000}
        texts = [json.dumps(arguments | {"cmd": command}) for command in commands]
        return self._calls(
            [{"type": "function_call", "name": "exec_command", "arguments": text} for text in texts]
        )

    def mcp(self, tool, **arguments):
        namespace, text = "mcp__refcoord", json.dumps(arguments)
        return self._call(type="function_call", namespace=namespace, name=tool, arguments=text)

    def finish(self):
        """Stop. Returns None once the client has exited, or the turn if it goes on instead."""
        content = [{"type": "output_text", "text": "Done."}]
        self._stream({"type": "message", "role": "assistant", "content": content})
        return self._next_turn()

    def _call(self, **item):
        return self._calls([item])

    def _calls(self, items):
        self._stream(*(item | {"call_id": f"call_{uuid.uuid4().hex}"} for item in items))
        return self._expect_turn()

    def _expect_turn(self):
        turn = self._next_turn()
        assert turn, f"the client ended the session early:\n{self._client.output}"
        return turn

    def _next_turn(self):
        request = self._client.receive()
        return request and _latest_turn(request["input"])

    def _stream(self, *items):
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        events = [
            {"type": "response.created", "response": response},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": response},
        ]
        body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        self._client.reply("text/event-stream", body)


@contextmanager
def codex(checkout, *arguments, sandbox="danger-full-access", approve_hooks=True):
    """Start a session in `checkout`, and return when the model has been sent the prompt."""
    home = checkout.machine.home / ".codex"
    home.mkdir(exist_ok=True)
    project = checkout.git("rev-parse", "--show-toplevel").out.strip()
    (home / "config.toml").write_text(CONFIG.format(url=stand_in.URL, project=project))
    command = [npm_program("codex"), "exec", "--sandbox", sandbox, *arguments]
    command += ["--dangerously-bypass-hook-trust"] if approve_hooks else []
    env = {"CODEX_HOME": str(home), "STAND_IN_KEY": "dummy"}
    with offline_client(checkout, [*command, PROMPT], env) as client:
        yield Codex(client, checkout)


def _latest_turn(items):
    news = []
    for item in items:
        is_the_models = item["type"] in _CALLS or item.get("role") == "assistant"
        news = [] if is_the_models else [*news, item]
    result = "\n".join(_text(item["output"]) for item in news if "output" in item)
    return Turn(
        result=result,
        failed=bool(result) and not any(sign in result for sign in _SUCCESSES),
        context="\n".join(_text(item["content"]) for item in news if "content" in item),
    )


def _text(content):
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content)
