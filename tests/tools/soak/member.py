"""One clone's random operations, any of which may be killed, and what it was told."""

import os
import re
import signal
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import suppress

from tests.inbox.support import TARGET, row
from tests.support.world import Checkout, Result
from tests.tools.soak import orphans

MIX = {
    "write": 730,
    "claim": 80,
    "release": 45,
    "take_over": 20,
    "sync": 25,
    "commit": 40,
    "inbox_add": 25,
    "inbox_merge": 15,
    "send": 15,
    "kill_watcher": 5,
}
SESSIONS = ("one", "two")
_FOLDERS = [f"shared/{name}" for name in "abcdefgh"]
_FILES = [f"{folder}/{number}.txt" for folder in _FOLDERS for number in range(4)]
_KILLED_HOOKS, _KILLED_COMMANDS = 0.05, 0.25
_HANG_SECONDS, _TRIES = 600, 5
# How refcoord words an exception that it did not expect.
_SURPRISE = "To look into it"


class KilledError(Exception):
    pass


class Member(Checkout):
    def __init__(self, checkout, chance, server_url, names):
        super().__init__(checkout.machine, checkout.path)
        self.counts, self.problems = Counter(), []
        self.versions, self.errors = defaultdict(list), Counter()
        # The files of which a write was never reported, because its hook was killed.
        self.unreported = set()
        self.confirmed, self.fragments, self.messages = set(), set(), {}
        self.releases, self.forces = [], set()
        self._chance, self._server_url, self._names = chance, server_url, names
        self._serial, self._seconds = 0, {}
        self._kill_after = None
        self._agent = self.agent()

    def operate(self):
        [name] = self._chance.choices(list(MIX), MIX.values())
        self._serial += 1
        started = time.monotonic()
        if self._chance.random() < (_KILLED_HOOKS if name == "write" else _KILLED_COMMANDS):
            self._kill_after = self._chance.uniform(0, self._seconds.get(name, 1))
        try:
            outcome = getattr(self, f"_{name}")()
            self._seconds[name] = time.monotonic() - started
        except KilledError as how:
            outcome = str(how)
        self._kill_after = None
        self.counts[name, outcome] += 1

    def run(self, *command, code=0, stdin="", env=None):
        with subprocess.Popen(
            [str(word) for word in command],
            cwd=self.path,
            env=self.machine.env | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            started = time.monotonic()
            try:
                out, err = process.communicate(stdin, self._kill_after or _HANG_SECONDS)
            except subprocess.TimeoutExpired:
                if not self._kill_after:
                    self.problems.append(f"{command} hung")
                alone = self._chance.random() < 0.5
                (os.kill if alone else os.killpg)(process.pid, signal.SIGKILL)
                raise KilledError("killed alone" if alone else "killed with its group") from None
        if self._kill_after:
            self._kill_after -= time.monotonic() - started
        result = Result(process.returncode, out, err)
        if code not in (None, result.code) or _SURPRISE in result.text or "Traceback" in err:
            self.problems.append(f"{command} exited {result.code}: {result.text}")
        return result

    def write(self, name, content):
        super().write(name, content)
        self.versions[name].append(content)

    def insist(self, *args):
        """Even with no faults, a loaded machine can keep the server from answering in time."""
        for _ in range(_TRIES):
            if (result := self.refcoord(*args, code=None)).code == 0:
                return
        self.problems.append(f"{args} keeps failing: {result.text}")

    def land(self, code=None):
        """The person's own pull and push, past the proxy: plain git would wait out a stall."""
        self._kill_after = None
        tracking = "+main:refs/remotes/origin/main"
        self.git("pull", "--no-rebase", "--no-edit", self._server_url, tracking, code=code)
        self.git("push", self._server_url, "main", code=code)

    def _command(self, *args, **options):
        result = self.refcoord(*args, "--json", code=None, **options)
        if result.code == 1:
            self.errors[re.sub(r"\S*\d\S*", "_", " ".join(result.text.split()))[:200]] += 1
        return result

    @property
    def _token(self):
        return f"{self.machine.name}-{self._serial}"

    def _write(self):
        own = f"{self.machine.name.lower()}/{self._chance.randrange(4)}.txt"
        name = own if self._chance.random() < 0.8 else self._chance.choice(_FILES)
        kept = "".join(self.versions[name][-1:]).splitlines(keepends=True)[-20:]
        content = "".join(kept) + f"{self._token}\n"
        try:
            answer = self._agent.write(name, content)
        except KilledError:
            if content in self.versions[name]:
                self.unreported.add(name)
            raise
        return "denied" if answer.denied else "written"

    def _claim(self, *options):
        target = self._chance.choice([*_FILES, *(f"{folder}/" for folder in _FOLDERS)])
        session, ttl = self._chance.choice(SESSIONS), self._chance.choice(["30s", "2h", "2h"])
        result = self._command("claim", target, "--session", session, "--ttl", ttl, *options)
        if result.code == 0:
            self.confirmed |= {claim["id"] for claim in result.json["claims"]}
        return f"exit {result.code}"

    def _take_over(self):
        self.forces.add(self._token)
        return self._claim("--force", "-m", self._token)

    def _release(self):
        session = self._chance.choice(SESSIONS)
        self.releases.append((session, self._token))
        result = self._command("release", "--all", "--session", session, "-m", self._token)
        return f"exit {result.code}"

    def _sync(self):
        return f"exit {self._command('sync').code}"

    def _commit(self):
        folder = self.machine.name.lower()
        return f"exit {self._command('commit', '-m', 'Work', folder, env=self._agent.env).code}"

    def _inbox_add(self):
        result = self._command("inbox", "add", TARGET, stdin=row(self._token))
        if result.code in (0, 4):
            self.fragments.add(self._token)
        return f"exit {result.code}"

    def _inbox_merge(self):
        result = self._command("inbox", "merge")
        if result.code == 0 and result.json["commits"]:
            self.land()
        return f"exit {result.code}"

    def _send(self):
        to = self._chance.choice([name for name in self._names if name != self.machine.name])
        result = self._command("send", to, "info", self._token)
        if result.code in (0, 4):
            self.messages[self._token] = to
        return f"exit {result.code}"

    def _kill_watcher(self):
        for pid, command in orphans.children().items():
            if command.endswith(f" watch {self.path}"):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                return "killed alone"
        return "none running"
