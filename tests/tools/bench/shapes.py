"""Repositories of three shapes, each with a team at work in it."""

import shlex
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass

from refcoord.clone.clone import read_settings
from refcoord.git.worktree import find_worktree
from tests.support.crowd import publish_crowd
from tests.support.world import World
from tests.tools.bench.stage import claimed_target

CLIENT_OPTIONS = ("--client", "claude", "--client", "codex", "--client", "gemini")
INBOX = "docs/work.md"


@dataclass
class Shape:
    name: str
    files: int
    claims: int
    clones: int
    # The name of the nth file, and the nth claim's (kind, text).
    file: Callable[[int], str]
    target: Callable[[int], tuple[str, str]]
    edits_per_clone: int
    # In the clone that is measured.
    sessions: int = 1
    worktrees: int = 0
    unowned_files: int = 0
    own_files: int = 1
    has_directive: bool = False


def _usual_file(number):
    return f"packages/p{number // 100}/src/m{number % 100}.py"


def _deep_file(number):
    folders = f"Bibliothèque/模块-{number // 500}/Überblick/раздел {number // 25 % 20}/src/main"
    return f"{folders}/café/δοκιμή/内部/Größe-{number}.tsx"


def _wild_target(number):
    globs = {0: f"**/Résumé-{number}-*.md", 4: f"*/données-{number}/**/*.json"}
    return ("glob", globs[number % 8]) if number % 8 in globs else ("file", _deep_file(number))


SHAPES = [
    Shape("small", 100, 10, 2, _usual_file, lambda n: claimed_target(n + 10), edits_per_clone=5),
    Shape("large", 150_000, 10_000, 200, _usual_file, claimed_target, edits_per_clone=20),
    Shape(
        *("odd", 6_000, 2_000, 50, _deep_file, _wild_target),
        edits_per_clone=40,
        sessions=40,
        worktrees=4,
        unowned_files=3_000,
        own_files=150,
        has_directive=True,
    ),
]


class Site:
    """The clone that is measured. No background sync runs in it, so that nothing else is timed."""

    def __init__(self, root, scripts, shape):
        self.shape, self.scripts, self.world = shape, scripts, World(root, scripts)
        self.tree = self.world.found()
        # Claims and others' edits are on the first files, and this clone's work on the last.
        self._unused = map(shape.file, reversed(range(shape.files)))
        self.claimed_file = shape.target(1)[1]
        self._fill()
        self._publish_others()
        self._start_work()
        # It stands in for the one that the background sync keeps open.
        self.view = sqlite3.connect(self.tree.path / ".git/refcoord/view.db", isolation_level=None)

    def unused_file(self):
        return next(self._unused)

    def mark_fresh(self):
        """As the background sync would keep it."""
        self.view.execute("UPDATE meta SET value = ? WHERE key = 'fetched_at'", [time.time()])

    def commit_unguarded(self):
        self.tree.git("-c", "core.hooksPath=/dev/null", "commit", "--quiet", "-m", "Change")

    def _fill(self):
        tree = self.tree
        tree.git("config", "gc.auto", "0")
        self.world.server().git("config", "receive.autogc", "false")
        tree.refcoord("init", *CLIENT_OPTIONS)
        tree.write(INBOX, "# Work\n\n## Open\n\n- first\n")
        tree.git("add", "-A")
        blob = tree.git("hash-object", "-w", "--stdin", stdin="value = 0\n").out.strip()
        entries = (f"100644 {blob}\t{self.shape.file(n)}\n" for n in range(self.shape.files))
        tree.git("update-index", "--index-info", stdin="".join(sorted(entries)))
        tree.git("checkout-index", "--all", "--index")
        self.commit_unguarded()
        tree.git("push", "--no-verify")
        # A change of 20 files that waits to be pushed, whose objects the remote already has.
        for number in range(20):
            tree.write(f"topic/{self.shape.file(number)}", "value = 1\n")
        tree.git("add", "topic")
        self.commit_unguarded()
        self.base, self.topic = tree.head("HEAD~"), tree.head()
        tree.git("push", "--no-verify", "origin", "HEAD:refs/incoming/topic")

    def _publish_others(self):
        shape = self.shape
        targets = [shape.target(number) for number in range(shape.claims)]
        held = [targets[number :: shape.clones] for number in range(shape.clones)]

        def work_of(number):
            """Each edits under its own claims, and every tenth on its neighbour's ground too."""
            files = [text for kind, text in held[number] if kind == "file"]
            edited = [
                *files[: shape.edits_per_clone - 1],
                f"notes/{number - (number % 10 == 1)}.md",
            ]
            feature = f"F-{number - (number % 10 == 1)}"
            return edited, {"features": feature, "paths": "\n".join(files[:3]), "activity": "tdd"}

        repository = read_settings(find_worktree(str(self.tree.path))).repository
        publish_crowd(self.world, repository, held, time.time(), work_of)
        assert self.tree.refcoord("sync", "--json").json["claims"] == shape.claims

    def _start_work(self):
        shape, tree = self.shape, self.tree
        places = [tree, *(tree.at(f"../tree-{number}") for number in range(shape.worktrees))]
        for place in places[1:]:
            place.path = place.path.resolve()
            tree.git("worktree", "add", "--quiet", place.path)
        for number in range(shape.sessions):
            neighbour = places[number % len(places)].agent()
            assert not neighbour.write(self.unused_file()).denied
        self.agent = tree.agent()
        self.own_files = [self.unused_file() for _ in range(shape.own_files)]
        assert not self.agent.bash(f"sed -i s/0/1/ {shlex.join(self.own_files)}").denied
        for number in range(shape.unowned_files):
            tree.write(self.unused_file() if number % 2 else f"out/{shape.file(number)}", "new\n")
        if shape.has_directive:
            tree.refcoord("send", neighbour.name, "stop", "--path", "vendor")
        self.agent.prompt()
        tree.git("status")  # so that the index is newer than every file
