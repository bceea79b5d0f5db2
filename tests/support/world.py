"""Scratch machines, clones and agents, driven through the real commands."""

import json
import os
import shutil
import sqlite3
import subprocess
import sysconfig
import time
import uuid
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

PAYLOADS = Path(__file__).parent.parent / "fixtures" / "payloads"
FILES = {
    "README.md": "# Shop\n",
    "src/app.py": "app = 1\n",
    "src/auth.py": "auth = 1\n",
    "docs/guide.md": "guide\n",
    ".gitignore": "*.log\nbuild/\n",
}
# Programs on Windows do not start without these.
_SYSTEM_VARIABLES = ("COMSPEC", "PATHEXT", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP")
_PASSED_ON = (*_SYSTEM_VARIABLES, "REFCOORD_PUBLIC_MODULES")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


def eventually(condition, seconds=30):
    """Wait for a background process to bring something about."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return outcome


class Machine:
    """An account with its own HOME, git identity and an otherwise clean environment."""

    def __init__(self, home, name, scripts):
        self.home = home
        self.name = name
        self.email = f"{name.lower()}@example.com"
        home.mkdir(parents=True)
        (home / ".gitconfig").write_text(
            f"[user]\nname = {name}\nemail = {self.email}\n[init]\ndefaultBranch = main\n"
        )
        self.env = {
            "HOME": str(home),
            "USERPROFILE": str(home),
            "PATH": os.pathsep.join([str(scripts), os.environ["PATH"]]),
            "GIT_CONFIG_NOSYSTEM": "1",
            "LANG": "C.UTF-8",
            **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        }


class Checkout:
    """A folder on a machine. Each runner asserts the exit code unless given `code=None`."""

    def __init__(self, machine, path):
        self.machine = machine
        self.path = path

    def at(self, path):
        return Checkout(self.machine, self.path / path)

    def run(self, *command, code=0, stdin="", env=None):
        env = self.machine.env | (env or {})
        program, *arguments = map(str, command)
        done = subprocess.run(
            # Windows would search the PATH of the tests, not the machine's.
            [shutil.which(program, path=env["PATH"]) or program, *arguments],
            cwd=self.path,
            env=env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=180,
        )
        result = Result(done.returncode, done.stdout, done.stderr)
        assert code in (None, result.code), f"{command} exited {result.code}:\n{result.text}"
        assert "Traceback" not in result.text, result.text
        return result

    def git(self, *args, **options):
        return self.run("git", *args, **options)

    def refcoord(self, *args, **options):
        return self.run("refcoord", *args, **options)

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def commit(self, files, *args, **options):
        for name, content in files.items():
            self.write(name, content)
        self.git("add", "--", *files)
        return self.git("commit", "-m", f"Change {', '.join(files)}", *args, **options)

    def head(self, revision="HEAD"):
        return self.git("rev-parse", revision).out.strip()

    def configure(self, text):
        """Replace this clone's own settings."""
        self.write(".git/refcoord/config.toml", text)

    def sql(self, statement, *values):
        """Reach into the view, to age it or to count what it holds."""
        with closing(sqlite3.connect(self.path / ".git/refcoord/view.db", timeout=30)) as db, db:
            return db.execute(statement, values).fetchall()

    def agent(self, **options):
        agent = Agent(self, **options)
        agent.start()
        return agent


@dataclass
class Answer:
    """What a hook told the client."""

    denied: str = ""
    context: str = ""
    warning: str = ""
    blocked: str = ""
    result: Result | None = field(default=None, compare=False)

    @property
    def silent(self):
        return self == Answer()


class Agent:
    """Plays Claude Code: sends its recorded payloads to the hooks that `init` installed."""

    def __init__(self, checkout, env=None, settings=None):
        self.checkout = checkout
        self.id = str(uuid.uuid4())
        self.pid = str(uuid.uuid4().int % 4_000_000)
        self.extra_env = env or {}
        self.settings = settings or checkout.path / ".claude/settings.json"

    @property
    def env(self):
        ids = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": self.id, "CLAUDE_PID": self.pid}
        return ids | self.extra_env

    @property
    def hook_env(self):
        return self.env | {"CLAUDE_PROJECT_DIR": str(self.checkout.path)}

    def payload(self, fixture, **fields):
        recorded = json.loads((PAYLOADS / "claude" / f"{fixture}.json").read_bytes())
        return recorded | {"session_id": self.id, "cwd": str(self.checkout.path), **fields}

    def command(self, event):
        groups = json.loads(self.settings.read_bytes())["hooks"][event]
        return next(h["command"] for g in groups for h in g["hooks"] if "refcoord" in h["command"])

    def send(self, fixture, **fields):
        payload = self.payload(fixture, **fields)
        command = self.command(payload["hook_event_name"])
        out = self.checkout.run(
            "sh", "-c", command, stdin=json.dumps(payload), env=self.hook_env
        ).out
        answer = json.loads(out or "{}")
        specific = answer.get("hookSpecificOutput", {})
        assert specific.get("permissionDecision", "deny") == "deny"
        return Answer(
            specific.get("permissionDecisionReason", ""),
            specific.get("additionalContext", ""),
            answer.get("systemMessage", ""),
            answer.get("reason", ""),
        )

    def start(self, source="startup"):
        return self.send(f"SessionStart-{source}")

    def prompt(self):
        return self.send("UserPromptSubmit-none")

    def end(self, reason="other"):
        return self.send(f"SessionEnd-{reason}")

    def clear(self):
        self.end("clear")
        self.id = str(uuid.uuid4())
        return self.start("clear")

    def write(self, name, content="changed\n", **fields):
        """Write as the client does: ask, and only if not denied, write and report."""
        tool_input = {"file_path": str(self.checkout.path / name), "content": content}
        fields.setdefault("tool_use_id", str(uuid.uuid4()))
        answer = self.send("PreToolUse-Write", tool_input=tool_input, **fields)
        if not answer.denied:
            self.checkout.write(name, content)
            answer.context += self.send(
                "PostToolUse-Write", tool_input=tool_input, **fields
            ).context
        return answer

    def edit(self, name, old, new, **fields):
        """Replace text in a file. Like a real agent, it tries again when stopped once."""
        content = self.checkout.read(name)
        assert old in content
        answer = self.write(name, content.replace(old, new, 1), **fields)
        return self.write(name, content.replace(old, new, 1), **fields) if answer.denied else answer

    def replace(self, name, old, new, *, reports=True, **fields):
        """Use the Edit tool, once. Without `reports`, the second hook never runs."""
        file = str(self.checkout.path / name)
        fields["tool_input"] = {"file_path": file, "old_string": old, "new_string": new}
        fields.setdefault("tool_use_id", str(uuid.uuid4()))
        answer = self.send("PreToolUse-Edit", **fields)
        if not answer.denied:
            original = self.checkout.read(name)
            assert old in original
            self.checkout.write(name, original.replace(old, new, 1))
            if reports:
                response = {"originalFile": original}
                answer.context += self.send(
                    "PostToolUse-Edit", tool_response=response, **fields
                ).context
        return answer

    def bash(self, command, code=0, **fields):
        """Run a command between the hooks, unless denied. Its output is in `.result`."""
        fields["tool_input"] = {"command": command}
        fields.setdefault("tool_use_id", str(uuid.uuid4()))
        answer = self.send("PreToolUse-Bash", **fields)
        if not answer.denied:
            answer.result = self.checkout.run("bash", "-c", command, env=self.env, code=code)
            fixture = "PostToolUseFailure-Bash" if answer.result.code else "PostToolUse-Bash"
            answer.context += self.send(fixture, **fields).context
        return answer

    def stop(self):
        return self.send("Stop-none")

    @property
    def name(self):
        return self.refcoord("who", "--cached", "--json").json["session"]

    def refcoord(self, *args, **options):
        return self.checkout.refcoord(*args, env=self.env, **options)

    def git(self, *args, **options):
        return self.checkout.git(*args, env=self.env, **options)


class World:
    """A bare remote and the machines that clone it."""

    def __init__(self, root, scripts=None):
        self.root = root
        self.scripts = scripts or Path(sysconfig.get_path("scripts"))
        self.remote = root / "remote.git"
        self.url = str(self.remote)
        self.machines = {}

    def machine(self, name):
        if name not in self.machines:
            self.machines[name] = Machine(self.root / "homes" / name.lower(), name, self.scripts)
        return self.machines[name]

    def repository(self, name="Alice", folder=None):
        """A repository with one commit, no remote and no refcoord."""
        checkout = Checkout(self.machine(name), self.root / (folder or name.lower()))
        checkout.path.mkdir(parents=True)
        checkout.git("init")
        checkout.commit(FILES)
        return checkout

    def found(self, name="Alice", config="", background=False):
        """The first clone: runs `init`, commits what it wrote and pushes it to `self.url`."""
        checkout = self.repository(name)
        if self.url == str(self.remote):
            checkout.git("init", "--bare", self.remote)
        checkout.git("remote", "add", "origin", self.url)
        self.join(checkout, background)
        checkout.write(".refcoord/config.toml", checkout.read(".refcoord/config.toml") + config)
        checkout.git("add", "-A")
        checkout.git("commit", "-m", "Adopt refcoord")
        checkout.git("push", "-u", "origin", "main")
        return checkout

    def clone(self, name, *git_args, folder=None, init=True, background=False):
        checkout = Checkout(self.machine(name), self.root / (folder or name.lower()))
        Checkout(checkout.machine, self.root).git("clone", *git_args, self.url, checkout.path)
        if init:
            self.join(checkout, background)
        return checkout

    def join(self, checkout, background=False):
        """Run `init`. Without `background`, only the test decides when a clone syncs."""
        if not background:
            checkout.configure("[sync]\nbackground = false\n")
        checkout.refcoord("init")
        return checkout

    def server(self):
        return Checkout(self.machine("Server"), self.remote)
