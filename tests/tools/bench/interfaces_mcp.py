"""The MCP server's start, and each of its tools on a running server, as scenes for `interfaces`."""

import json
import statistics
import subprocess
import time
from functools import partial
from itertools import count

from tests.tools.bench.interfaces_commands import FRAGMENT, id_in
from tests.tools.bench.shapes import INBOX
from tests.tools.bench.timing import WEIGHING_SHELL, Case, split_peak

_COMMAND = "exec refcoord mcp"
_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


def _line(method, **fields):
    return json.dumps({"jsonrpc": "2.0", "method": method, **fields}) + "\n"


class Server:
    def __init__(self, site):
        self._process = subprocess.Popen(
            [*WEIGHING_SHELL, _COMMAND],
            cwd=site.tree.path,
            env=site.tree.machine.env,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
        self.ask("initialize", _GREETING)
        self._process.stdin.write(_line("notifications/initialized").encode())

    def ask(self, method, params):
        self._process.stdin.write(_line(method, id=1, params=params).encode())
        self._process.stdin.flush()
        return self._process.stdout.readline()

    def close(self):
        _, self.megabytes = split_peak(self._process.communicate()[1])


class _ToolCall:
    """Stands in for a `Case`. `arguments` is a function if they change from call to call."""

    def __init__(self, server, title, arguments, expect, *, code=0, before=None):
        self._server, self._tool, self._arguments = server, title.split()[0], arguments
        self._expect, self._code, self._before = expect, code, before
        self.name, self.seconds, self.said = f"MCP: {title}", [], ""

    @property
    def ms(self):
        return 1000 * statistics.median(self.seconds)

    @property
    def megabytes(self):
        return self._server.megabytes

    def run(self, **_):
        if self._before:
            self._before()
        arguments = self._arguments() if callable(self._arguments) else self._arguments
        started = time.perf_counter()
        answer = self._server.ask("tools/call", {"name": self._tool, "arguments": arguments})
        elapsed = time.perf_counter() - started
        reply = json.loads(answer)["result"].get("structuredContent", {})
        self.said = json.dumps(reply)
        is_right = reply.get("exit_code") == self._code and self._expect in self.said
        assert is_right, f"{self.name}: {answer[:2000]}"
        return elapsed


def scenes(site, server):
    tool, numbers = partial(_ToolCall, server), count()
    greeting = _line("initialize", id=1, params=_GREETING)
    yield [Case("MCP: start, greet and exit", site.tree, _COMMAND, greeting, expect="serverInfo")]
    yield [tool("who PATH", {"paths": [site.claimed_file]}, "Peer", code=3)]
    yield [tool("who", {}, "Peer")]
    yield [tool("peers", {}, "Peer")]
    yield [tool("claim", {"paths": ["plans/mcp.txt"]}, "Claimed"), tool("release", {}, "Released")]
    yield [tool("announce", lambda: {"context": f"Part {next(numbers)}"}, "Announced")]
    yield [tool("send", {"to": "peer0", "kind": "info", "text": "Hello"}, "Queued")]

    def fragment():
        return {"action": "add", "target": INBOX, "fragment": FRAGMENT.format(f"{next(numbers)}m")}

    add = tool("inbox add", fragment, "Queued")
    yield [
        add,
        tool("inbox list", {"action": "list"}, "queued"),
        tool("inbox drop", lambda: {"action": "drop", "fragment": id_in(add)}, "Dropped 1 "),
    ]
    yield [tool("inbox merge", {"action": "merge"}, "Folded 1 ", before=add.run)]
    author, file = site.tree.agent(), site.unused_file()

    def change():
        author.write(file, f"value = {next(numbers)}.0\n")

    arguments = {"message": "Change", "session": author.name}
    yield [tool("commit", arguments, "Committed 1 file", before=change)]
