"""This checkout's hooks against those of the earlier release, installed in the same way."""

from tests.support import releases
from tests.support.world import World
from tests.tools.bench.stage import hook_case
from tests.tools.bench.timing import race
from tests.tools.bench.write_hook import _edit, _record, _write


def run(root, _scripts, rounds="150"):
    earlier = _cases(root / "earlier", releases.earlier_wheel(root))
    current = _cases(root / "current", releases.current_wheel(root))
    race([*earlier, *current], rounds=int(rounds))
    print(f"\n## Against {releases.EARLIER_RELEASE}\n")
    print("| Case | ms then | ms now | now / then |\n|---|--:|--:|--:|")
    for then, now in zip(earlier, current, strict=True):
        print(f"| {now.name} | {then.ms:.1f} | {now.ms:.1f} | {now.ms / then.ms:.2f} |", flush=True)


def _cases(root, wheel):
    world = World(root, releases.Installation(root / "installation", wheel).scripts)
    checkout = world.found("Alice", background=True)
    world.clone("Bob").refcoord("claim", "docs")
    checkout.refcoord("sync")
    agent = checkout.agent()
    return [
        _edit("before an edit, pass", agent, "src/own.py"),
        _write("before replacing a committed file", agent, "PreToolUse", "src/app.py", ""),
        _write("before a write, refuse", agent, "PreToolUse", "docs/guide.md", '"deny"'),
        _record("after a write", agent),
        _shell("before `ls`", agent, "ls src"),
        _shell("before a command that writes", agent, "echo note > notes.txt"),
    ]


def _shell(name, agent, command):
    fields = {"tool_input": {"command": command}}
    return hook_case(name, agent, "PreToolUse-Bash", fields.copy, expect="")
