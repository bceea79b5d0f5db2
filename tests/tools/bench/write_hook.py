"""The write hook against the fastest peer, with few claims in view and with many."""

from itertools import count

from tests.support.clients import Codex, Gemini
from tests.tools.bench.stage import bare_python, crowded_clone, hook_case, install
from tests.tools.bench.timing import race, report

# The shapes of pattern that the usual templates for editors and languages have.
SHAPES = (
    "#{}",
    "{}/",
    "*.{}",
    ".{}_cache/",
    "/{}",
    "[Bb]{}/",
    "*.{}[cod]",
    "**/{}/*",
    "a/{}",
    "!{}",
)
LONG_GITIGNORE = "".join(f"{shape.format(f'tool{n}')}\n" for n in range(20) for shape in SHAPES)
_REPLACING = ("PreToolUse", "src/app.py", "")


def run(root, scripts, rounds="100"):
    small = crowded_clone(root / "small", scripts, claims=10, clones=2)
    large = crowded_clone(root / "large", scripts, claims=10_000, clones=200)
    agents = {"10 claims": small.agent(), "10,000 claims": large.agent()}
    peer = _write("`agent-file-claim`", agents["10 claims"], "PreToolUse", "src/app.py", "")
    peer.command = f"exec {install('peers', 'agent-file-claim==0.1.0') / 'agent-file-claim'} hook"
    python = bare_python(small, scripts)
    cases = [python, peer]
    cases += [_edit(f"pass, {size}", agent, "src/own.py") for size, agent in agents.items()]
    for name, event, path, expect in [
        ("refuse a claimed file", "PreToolUse", "packages/p0/src/m17.py", '"deny"'),
        ("refuse under a glob", "PreToolUse", "packages/p0/tests/unit/test_{}.py", '"deny"'),
    ]:
        cases += [_write(f"{name}, {size}", a, event, path, expect) for size, a in agents.items()]
    cases += [_record(f"record the edit, {size}", agent) for size, agent in agents.items()]
    sharing = crowded_clone(root / "sharing", scripts, claims=10, clones=2)
    cases.append(_write("pass, replacing a committed file", sharing.agent(), *_REPLACING))
    cases.append(_edit("pass, a file that another session edits", sharing.agent(), "src/own.py"))
    sharing.agent().replace("src/own.py", "last = True", "last = False")
    ignoring = crowded_clone(root / "ignoring", scripts, claims=10, clones=2)
    ignoring.write(".gitignore", LONG_GITIGNORE)
    agent = ignoring.agent()
    cases.append(_edit("pass, 200-line `.gitignore`", agent, "src/own.py"))
    cases.append(_record("record the edit, 200-line `.gitignore`", agent))
    small.refcoord("init", "--client", "codex", "--client", "gemini")
    cases += [case for client in (Codex, Gemini) for case in _other_client(client(small))]
    race(cases, rounds=int(rounds))
    report("The write hook", cases, [python, peer])


def _other_client(agent):
    client = type(agent).__name__
    agent.write(f"src/{client}.py")
    for name, path, expect in [
        ("pass", f"src/{client}.py", ""),
        ("refuse a claimed file", "packages/p0/src/m17.py", '"deny"'),
    ]:
        fields = {"tool_input": agent.writing(path, "changed\n")}
        title = f"{client}: {name}, 10 claims"
        yield hook_case(title, agent, f"{agent.BEFORE}-{agent.WRITE}", fields.copy, expect=expect)


def _edit(name, agent, path):
    """Each run announces a change to one line of a 300-line file. The one before has been made."""
    numbers, file = count(), agent.checkout.path / path
    agent.checkout.commit({path: "version = 0\n" + "unchanged = True\n" * 298 + "last = True\n"})
    tool_input = {"file_path": str(file)}

    def go_on():
        number = next(numbers)
        if number:
            old, new = tool_input["old_string"], tool_input["new_string"]
            file.write_text(file.read_text().replace(old, new))
            agent.send("PostToolUse-Edit", tool_input=tool_input, tool_response={})
        tool_input["old_string"] = f"version = {number}\n"
        tool_input["new_string"] = f"version = {number + 1}\n"

    def fields():
        return {"tool_input": tool_input}

    return hook_case(name, agent, "PreToolUse-Edit", fields, expect="", before=go_on)


def _record(name, agent):
    """Each run follows a pre-write hook and a real change to one line of a 300-line file."""
    numbers, file = count(), agent.checkout.path / "src/auth.py"
    tool_input = {"file_path": str(file)}

    def write():
        tool_input["content"] = f"version = {next(numbers)}\n" + "unchanged = True\n" * 299
        agent.send("PreToolUse-Write", tool_input=tool_input)
        file.write_text(tool_input["content"])

    def fields():
        return {"tool_input": tool_input}

    return hook_case(name, agent, "PostToolUse-Write", fields, expect="", before=write)


def _write(name, agent, event, path, expect):
    """A `{}` in the path makes it a new file on every run."""
    numbers = count()

    def fields():
        file = agent.checkout.path / path.format(next(numbers))
        return {"tool_input": {"file_path": str(file), "content": "changed\n"}}

    return hook_case(name, agent, f"{event}-Write", fields, expect=expect)
