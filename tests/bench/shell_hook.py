"""The hooks around a shell command, in a tree of 50,000 files that two sessions share."""

from tests.bench.stage import bare_python, hook_case
from tests.bench.timing import Case, race, report
from tests.support.world import World

FILES = 50_000
READ_ONLY = {"plain": "git log --oneline -5", "pipes": "grep -rn 'a b' src | sort | head -5"}
OTHERS = {
    "a program": "make test 2>&1 | tail",
    "`sed -i`": "sed -i 's/1/2/' src/app.py",
    "`git restore` of its own file": "git restore src/app.py",
    "`git add -A`, warned": "git add -A",
}


def run(root, scripts):
    tree = World(root, scripts).found(background=True)
    for number in range(FILES):
        tree.write(f"packages/p{number // 100}/m{number % 100}.py", f"number = {number}\n")
    tree.git("add", "-A")
    tree.git("-c", "gc.auto=0", "commit", "--quiet", "--no-verify", "-m", "Grow")
    neighbour, agent = tree.agent(), tree.agent()
    neighbour.write("src/auth.py")
    agent.write("src/app.py")
    tree.git("status")  # so that the index is newer than every file

    python = bare_python(tree, scripts)
    status = Case("`git status`", tree, "exec git --no-optional-locks status --porcelain")
    for title, commands, baselines, rounds in [
        ("A read-only shell command", READ_ONLY, [python], 100),
        ("Any other shell command", OTHERS, [python, status], 15),
    ]:
        cases = [case for name, line in commands.items() for case in _hooks(name, agent, line)]
        race(baselines + cases, rounds)
        report(title, baselines + cases, baselines)


def _hooks(name, agent, line):
    def fields():
        return {"tool_input": {"command": line}}

    expect = "stages changes" if "warned" in name else ""
    before = hook_case(f"{name}, before", agent, "PreToolUse-Bash", fields, expect=expect)
    after = hook_case(f"{name}, after", agent, "PostToolUse-Bash", fields, expect="")
    after.before = before.run
    return before, after
