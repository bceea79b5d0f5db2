"""What seeing conflicts costs: at a write, in a sync, and against trying every merge."""

import time

from tests.support.branches import changed
from tests.support.world import World
from tests.tools.bench.stage import hook_case
from tests.tools.bench.timing import Case, race, report

BRANCHES, FILES = 200, 1000
TEXT = "".join(f"line {number}\n" for number in range(1, 301))
# Every twentieth branch changes this file too, and one of them the line that our branch does.
POPULAR, OUR_LINE = "src/m0.py", 20
_EVERY_MERGE = """for branch in $(git for-each-ref --format='%(refname)' refs/remotes/origin/topic)
do git merge-tree --write-tree --name-only HEAD "$branch"; done; true"""


def run(root, scripts):
    busy, calm = (_clone(World(root / str(n), scripts), n) for n in (BRANCHES, 0))
    _writes(busy, calm)

    syncs = [
        Case(name, checkout, "exec refcoord sync", expect="In sync")
        for name, checkout in (("no branch", calm), (f"{BRANCHES} branches", busy))
    ]
    race(syncs, rounds=9, warm_up=1)
    report("`sync` when nothing has moved", syncs, syncs[:1])

    forecast = "exec refcoord conflicts --cached"
    cases = [
        Case("`conflicts --cached`", busy, forecast, expect=f"topic/{OUR_LINE}", code=3),
        Case("`git merge-tree` for each", busy, _EVERY_MERGE, expect=f"conflict in {POPULAR}"),
    ]
    race(cases, rounds=5, warm_up=1)
    report(f"One branch against {BRANCHES}", cases, cases[:1])


def _writes(busy, calm):
    agent = busy.agent()
    cases = [
        _write("no open branch", calm.agent(), f"src/m{FILES - 1}.py"),
        _write("nobody else changes the file", agent, f"src/m{FILES - 1}.py"),
        _write("one branch changes other lines", agent, "src/m1.py"),
        _write(f"{BRANCHES // 20} branches change other lines", agent, POPULAR),
    ]
    race(cases, rounds=21)
    report(f"Before a write, with {BRANCHES} open branches", cases, cases[1:2])


def _write(name, agent, path):
    """Each run has a new content, so that no earlier comparison can answer."""
    checkout = agent.checkout

    def fields():
        content = changed(checkout.read(path), 290, time.time_ns())
        return {"tool_input": {"file_path": str(checkout.path / path), "content": content}}

    def mark_fresh():
        checkout.sql("UPDATE meta SET value = ? WHERE key = 'fetched_at'", time.time())

    return hook_case(name, agent, "PreToolUse-Write", fields, expect="", before=mark_fresh)


def _clone(world, branches):
    """A clone on a branch of its own, which has fetched this many of other people's."""
    checkout = world.found()
    for number in range(FILES):
        checkout.write(f"src/m{number}.py", TEXT)
    checkout.git("add", "src")
    checkout.git("commit", "--no-verify", "--quiet", "-m", "Add the modules")
    checkout.git("push", "--no-verify")
    world.server().git("fast-import", stdin="".join(map(_branch, range(1, branches + 1))))
    checkout.git("fetch")
    checkout.git("switch", "-c", "mine")
    checkout.commit({POPULAR: changed(TEXT, OUR_LINE, "us")}, "--no-verify")
    checkout.refcoord("sync")
    return checkout


def _branch(number):
    """A commit of three files or four, as `git fast-import` reads it."""
    paths = [f"src/m{number + offset * BRANCHES}.py" for offset in range(3)]
    if number % 20 == 0:
        paths.append(POPULAR)
    text = changed(TEXT, number, "them")
    return (
        f"commit refs/heads/topic/{number}\n"
        f"committer Bob <bob@example.com> {int(time.time())} +0000\n"
        "data 7\nChange\nfrom refs/heads/main^0\n"
    ) + "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}" for path in paths)
