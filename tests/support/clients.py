"""Codex and Gemini CLI, played by sending their recorded payloads to the installed hooks."""

import json
import shutil
import uuid

from tests.support.world import PAYLOADS

# By its full name, since some tests empty the PATH.
_SH = shutil.which("sh")


class Client:
    """Each method returns the hook's reply as it was printed, or {} for none."""

    def __init__(self, checkout):
        self.checkout = checkout
        self.id = str(uuid.uuid4())
        self.hook_env = {}
        self.hooks = json.loads((checkout.path / self.SETTINGS).read_bytes())["hooks"]

    def payload(self, fixture, **fields):
        recorded = json.loads((PAYLOADS / self.NAME / f"{fixture}.json").read_bytes())
        return recorded | {"session_id": self.id, "cwd": str(self.checkout.path), **fields}

    def command(self, event):
        return self.hooks[event][0]["hooks"][0]["command"]

    def send(self, fixture, **fields):
        payload = self.payload(fixture, **fields)
        command = self.command(payload["hook_event_name"])
        stdin = json.dumps(payload)
        done = self.checkout.run(_SH, "-c", command, stdin=stdin, env=self.hook_env)
        return json.loads(done.out or "{}")

    def before_write(self, name, content="changed\n", **fields):
        arguments = self.writing(name, content)
        return self.send(f"{self.BEFORE}-{self.WRITE}", tool_input=arguments, **fields)

    def after_write(self, name, content="changed\n", **fields):
        fields = {"tool_input": self.writing(name, content), "tool_response": ""} | fields
        return self.send(f"{self.AFTER}-{self.WRITE}", **fields)

    def write(self, name, content="changed\n"):
        assert "deny" not in str(self.before_write(name, content))
        self.checkout.write(name, content)
        return self.after_write(name, content)

    def before_command(self, command):
        return self.send(f"{self.BEFORE}-{self.SHELL}", tool_input={"command": command})


class Codex(Client):
    NAME, SETTINGS = "codex", ".codex/hooks.json"
    BEFORE, AFTER, PROMPT, STOP = "PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"
    WRITE, SHELL, END = "apply_patch", "Bash", "SessionEnd-other"

    @staticmethod
    def patch(body):
        return {"command": f"*** Begin Patch\n{body}*** End Patch\n"}

    def writing(self, name, content):
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        return self.patch(f"*** Add File: {name}\n{lines}")

    @staticmethod
    def denial(reason):
        said = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **said}}


class Gemini(Client):
    NAME, SETTINGS = "gemini", ".gemini/settings.json"
    BEFORE, AFTER, PROMPT, STOP = "BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent"
    WRITE, SHELL, END = "write_file", "run_shell_command", "SessionEnd-exit"

    @staticmethod
    def writing(name, content):
        return {"file_path": name, "content": content}

    @staticmethod
    def denial(reason):
        return {"decision": "deny", "reason": reason}
