"""Drives the real Gemini CLI, one model turn at a time."""

import json
from contextlib import contextmanager

from tests.real.harness import stand_in
from tests.real.harness.claude import PROMPT, Turn
from tests.real.harness.offline_client import offline_client
from tests.real.harness.tools import npm_program

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
ENVIRONMENT = {
    "GOOGLE_GEMINI_BASE_URL": stand_in.URL,
    "GEMINI_API_KEY": "dummy",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
}


class Gemini:
    """One session. Each method speaks as the model and returns what the client sends back."""

    def __init__(self, client, checkout):
        self.checkout = checkout
        self._client = client
        self.opening = self._expect_turn()

    def write(self, name, content="changed\n"):
        return self.call("write_file", file_path=str(name), content=content)

    def bash(self, command, **arguments):
        return self.call("run_shell_command", command=command, **arguments)

    def bash_at_once(self, *commands):
        """Send several shell calls in one turn."""
        calls = [{"name": "run_shell_command", "args": {"command": text}} for text in commands]
        self._stream(*({"functionCall": call} for call in calls))
        return self._expect_turn()

    def call(self, tool, **arguments):
        self._stream({"functionCall": {"name": tool, "args": arguments}})
        return self._expect_turn()

    def finish(self):
        """Stop. Returns None once the client has exited, or the turn if it goes on instead."""
        self._stream({"text": "Done."})
        return self._next_turn()

    def _expect_turn(self):
        turn = self._next_turn()
        assert turn, f"the client ended the session early:\n{self._client.output}"
        return turn

    def _next_turn(self):
        request = self._client.receive()
        return request and _latest_turn(request["contents"])

    def _stream(self, *parts):
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        event = json.dumps({"candidates": [candidate]})
        self._client.reply("text/event-stream", f"data: {event}\n\n")


@contextmanager
def gemini(checkout, *arguments, approval="yolo"):
    """Start a session in `checkout`, and return when the model has been sent the prompt."""
    file = checkout.machine.home / ".gemini/settings.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | SETTINGS))
    command = [npm_program("gemini"), "-m", "gemini-2.5-pro", "--approval-mode", approval]
    with offline_client(checkout, [*command, *arguments, "-p", PROMPT], ENVIRONMENT) as client:
        yield Gemini(client, checkout)


def _latest_turn(contents):
    news = []
    for content in contents:
        news = [] if content["role"] == "model" else news + content["parts"]
    responses = [
        part["functionResponse"]["response"] for part in news if "functionResponse" in part
    ]
    result = "\n".join(str(value) for response in responses for value in response.values())
    return Turn(
        result=result,
        # An exit code is given only when it is not 0.
        failed=any("error" in response for response in responses) or "Exit Code:" in result,
        context="\n".join(part.get("text", "") for part in news),
    )
