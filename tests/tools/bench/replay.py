"""One team's load in one working tree: how many commits carry another session's lines."""

import random
import re

from tests.support.world import World

SESSIONS, COMMITS, SHARED_FRACTION = 6, 286, 0.37
SHARED = "docs/work-items.md"
SWEEP = "git add -A && git commit --quiet -m Work"


class BareAgent:
    """An agent in a repository without refcoord."""

    def __init__(self, checkout):
        self.checkout = checkout

    def write(self, name, content):
        self.checkout.write(name, content)

    def commit(self):
        """Returns whether the plain commit was refused."""
        self.checkout.run("bash", "-c", SWEEP, code=None)  # others may have left it nothing
        return False


class GuardedAgent:
    def __init__(self, checkout):
        self.agent = checkout.agent()

    def write(self, name, content):
        if self.agent.write(name, content).denied:
            assert not self.agent.write(name, content).denied

    def commit(self):
        result = self.agent.bash(SWEEP, code=None).result
        if result.code:
            self.agent.bash(re.search(r"refcoord commit .*", result.err)[0])
        return bool(result.code)


def run(root, scripts):
    world = World(root, scripts)
    print("\n## Replay\n")
    print("| | Commits | With foreign lines | Refusals | Refusals of a clean commit |")
    print("|---|" + "--:|" * 4)
    for name, tree, kind in [
        ("without refcoord", world.repository("Bare"), BareAgent),
        ("with refcoord", world.found("Guarded"), GuardedAgent),
    ]:
        tree.commit({SHARED: "# Work items\n"})
        counts = _replay(tree, [kind(tree) for _ in range(SESSIONS)])
        print(f"| {name} | " + " | ".join(map(str, counts)) + " |", flush=True)


def _replay(tree, agents):
    commits = foreign = refusals = wrong = 0
    chance, head, pending = random.Random(0), tree.head(), set()
    for action, session, task, file in _schedule():
        agent = agents[session]
        if action == "edit":
            lines = tree.read(file).splitlines(True) if (tree.path / file).exists() else []
            lines.insert(chance.randint(0, len(lines)), f"session {session} task {task}\n")
            agent.write(file, "".join(lines))
            pending.add(session)
            continue
        is_refused = agent.commit()
        refusals += is_refused
        wrong += is_refused and pending == {session}
        if head != (head := tree.head()):
            patch = tree.git("show", "--format=").out
            authors = set(map(int, re.findall(r"^[-+]session (\d+)", patch, re.MULTILINE)))
            pending -= authors
            commits += 1
            foreign += authors != {session}
    assert tree.git("status", "--porcelain").out == ""
    return commits, foreign, refusals, wrong


def _schedule():
    """Each task is an edit and, later, a commit. A session has one task at a time."""
    chance, busy = random.Random(0), {}
    shared = set(chance.sample(range(COMMITS), round(COMMITS * SHARED_FRACTION)))
    tasks = list(range(COMMITS))
    while tasks or busy:
        idle = [session for session in range(SESSIONS) if session not in busy]
        # The more that are at work, the likelier that one finishes.
        if tasks and chance.random() < 0.5 ** len(busy) and idle:
            session, task = chance.choice(idle), tasks.pop()
            busy[session] = task
            yield "edit", session, task, SHARED if task in shared else f"src/part{session}.txt"
        else:
            session = chance.choice(sorted(busy))
            yield "commit", session, busy.pop(session), ""
