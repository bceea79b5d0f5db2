"""The hooks of the coding clients and of git, as scenes for `interfaces`."""

import json
import uuid
from itertools import count

from tests.support.clients import Codex, Gemini
from tests.support.world import Agent
from tests.tools.bench.stage import hook_case
from tests.tools.bench.timing import Case

# Marks the hooks that must ask git what is dirty.
SCANS = "†"


class Claude(Agent):
    BEFORE, AFTER, PROMPT, STOP = "PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"
    WRITE, SHELL, END = "Write", "Bash", "SessionEnd-other"

    def writing(self, name, content):
        return {"file_path": str(self.checkout.path / name), "content": content}


def scenes(site):
    for client in (Claude, Codex, Gemini):
        player = _Player(site, client)
        yield from _common_scenes(site, player)
        if client is Claude:
            yield from _more_scenes(site, player)
        if client is not Gemini:
            yield [player.hook("subagent stop", "SubagentStop-none")]
    yield from _git_scenes(site)


class _Player:
    """Makes the cases of one session of one client."""

    def __init__(self, site, client):
        self.site, self.agent = site, client(site.tree)

    def hook(self, name, fixture, expect="", before=None, **fields):
        def prepare():
            self.site.mark_fresh()
            if before:
                before()

        title = f"{type(self.agent).__name__}: {name}"
        return hook_case(title, self.agent, fixture, fields.copy, expect=expect, before=prepare)

    def before_tool(self, name, tool, arguments, expect=""):
        fixture = f"{self.agent.BEFORE}-{self.agent.SHELL}"
        return self.hook(name, fixture, expect, tool_name=tool, tool_input=arguments)

    def shell(self, name, line, expect=""):
        """The two hooks around a command, which itself is not run."""
        agent, arguments = self.agent, {"command": line}
        return [
            self.hook(
                f"before {name}", f"{agent.BEFORE}-{agent.SHELL}", expect, tool_input=arguments
            ),
            self.hook(f"after {name}", f"{agent.AFTER}-{agent.SHELL}", tool_input=arguments),
        ]

    def renew(self):
        self.agent.id = str(uuid.uuid4())


def _common_scenes(site, player):
    agent, visitor = player.agent, _Player(site, type(player.agent))
    if isinstance(agent, Claude):  # it goes on with the work that the shape describes
        agent.id, agent.pid = site.agent.id, site.agent.pid
    yield [
        visitor.hook("session start", "SessionStart-startup", "Active claims", visitor.renew),
        visitor.hook("session end", agent.END),
    ]
    writing = _writing(site, player)
    yield writing
    stop, prompt = f"{agent.STOP}-none", f"{agent.PROMPT}-none"

    def leave_work():
        """The person is reminded of it, because other sessions share the tree."""
        for case in writing:
            case.run()
        site.view.execute("DELETE FROM told WHERE topic LIKE 'reminded %'")

    yield [player.hook(f"stop, with a reminder {SCANS}", stop, "uncommitted", leave_work)]
    quiet = player.hook("prompt", prompt, before=lambda: agent.send(stop))
    yield [quiet, player.hook("stop", stop)]
    refused = agent.writing(site.claimed_file, "changed\n")
    yield [
        player.hook("refused write", f"{agent.BEFORE}-{agent.WRITE}", '"deny"', tool_input=refused)
    ]
    yield player.shell("`git log`", "git log --oneline -5")
    yield player.shell(f"a program {SCANS}", "make test 2>&1 | tail")
    tool = "mcp_refcoord_who" if isinstance(agent, Gemini) else "mcp__refcoord__who"
    yield [player.before_tool("before an MCP tool", tool, {}, '"session"')]


def _writing(site, player):
    agent, file, numbers, arguments = player.agent, site.unused_file(), count(), {}
    content = ""

    def plan():
        nonlocal content
        content = f"value = {next(numbers)}.0\n"
        arguments.update(agent.writing(file, content))

    def write():
        site.tree.write(file, content)

    before, after = (f"{event}-{agent.WRITE}" for event in (agent.BEFORE, agent.AFTER))
    return [
        player.hook("before a write", before, "", plan, tool_input=arguments),
        player.hook("after a write", after, "", write, tool_input=arguments, tool_response={}),
    ]


def _more_scenes(site, player):
    """What does not depend on the client, and what only Claude Code has."""
    own, visitor, numbers = site.own_files[0], _Player(site, Claude), count()
    yield player.shell("`grep \\| sort \\| head`", "grep -rn 'a b' src | sort | head -5")
    yield player.shell(f"`sed -i` {SCANS}", f"sed -i s/1/2/ '{own}'")
    yield player.shell(f"`git restore` {SCANS}", f"git restore '{own}'")
    yield player.shell(f"`git add -A` {SCANS}", "git add -A")
    top = site.claimed_file.partition("/")[0]
    yield player.shell(f"a refused `mv` of nearly all {SCANS}", f"mv {top} old", '"deny"')[:1]
    failing, _ = player.shell("", "make test")
    yield [player.hook(f"after a failure {SCANS}", "PostToolUseFailure-Bash", before=failing.run)]
    yield [player.before_tool("before a skill", "Skill", {"skill": "review"})]

    def start():
        visitor.renew()
        visitor.agent.start()

    def claim():
        start()
        visitor.agent.refcoord("claim", f"plans/{next(numbers)}.txt")

    first = "UserPromptSubmit-none"
    yield [
        visitor.hook("prompt on a peer's feature", first, "also working", start, prompt="Do F-0"),
        visitor.hook("session end, for `/clear`", "SessionEnd-clear"),
        visitor.hook("session start, for `/clear`", "SessionStart-clear", "Active", visitor.renew),
    ]
    yield [visitor.hook(f"session end, with a claim {SCANS}", Claude.END, before=claim)]
    waiter = player.hook("the waker, headless", "Stop-none")
    [group] = json.loads(player.agent.settings.read_bytes())["hooks"]["Stop"]
    waiter.command = group["hooks"][-1]["command"]
    waiter.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
    yield [waiter]


def _git_scenes(site):
    tree, file, numbers = site.tree, site.unused_file(), count()

    def stage():
        tree.write(file, f"value = {next(numbers)}.0\n")
        tree.git("add", file)
        site.mark_fresh()

    def hook(name, arguments="", **options):
        command = f"exec .git/hooks/{name} {arguments}"
        return Case(f"git: {name}", tree, command, expect="", **options)

    yield [
        hook("pre-commit", before=stage),
        hook("prepare-commit-msg", ".git/COMMIT_EDITMSG message"),
        hook("post-commit", before=site.commit_unguarded),
    ]
    pushed = f"refs/heads/main {site.topic} refs/heads/main {site.base}\n"
    yield [hook("pre-push", f"origin {site.world.url}", stdin=pushed)]
    received, server = f"{site.base} {site.topic} refs/heads/main\n", site.world.server()
    yield [Case("git: pre-receive", server, "exec refcoord-hook pre-receive", received, expect="")]
