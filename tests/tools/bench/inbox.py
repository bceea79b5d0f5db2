"""Folding many fragments against folding one, and `hotspots` against the log that it reads."""

import random
import shlex
import time

from refcoord.clone.clone import open_around
from refcoord.core.model import NAMED, Actor
from refcoord.inbox.hotspots import LOG
from refcoord.inbox.queue import enqueue
from tests.support.world import World
from tests.tools.bench.timing import Case, race, report


def run(root, scripts):
    world = World(root, scripts)
    cases = [_merge(world, lines, n) for lines in (10_000, 100_000) for n in (1, 100)]
    race(cases, rounds=7, warm_up=1)
    report("`inbox merge`", cases, cases[:1])

    checkout = _long_history(world, commits=50_000)
    log = Case("`git log`", checkout, f"exec git {shlex.join(LOG)} HEAD")
    hotspots = Case("`hotspots`", checkout, "exec refcoord hotspots", expect="hot.md")
    race([log, hotspots], rounds=7, warm_up=1)
    report("`hotspots` on 50,000 commits", [log, hotspots], [log])


def _merge(world, lines, fragments):
    """Half of the file is one table, and the rest short sections with lists."""
    rows = [f"| {n} | item {n} | open |\n" for n in range(lines // 2)]
    sections = [f"## S{n}\n\n" + f"- note {n}\n" * 7 + "\n" for n in range(lines // 20)]
    text = "".join(["# Work\n\n## All\n\n| A | B | C |\n|---|---|---|\n", *rows, "\n", *sections])
    checkout = world.join(world.repository(folder=f"merge-{lines}-{fragments}"))
    checkout.commit({"work.md": text})
    start, clone = checkout.head(), open_around(str(checkout.path))

    def refill():
        checkout.git("reset", "--hard", start)
        clone.db.run("DELETE FROM folds")
        for n in range(fragments):
            fragment = (
                f"@@ row: All\n| new {n} | x | open |\n@@ section: S{n * 4}\n- more\n"
                f"@@ replace: | {n * 40} | item {n * 40} | open |\n| {n * 40} | item | done |\n"
            )
            enqueue(clone, Actor(session="s", kind=NAMED), "work.md", fragment, "main", time.time())

    name = f"{fragments} into {lines:,} lines"
    return Case(
        name, checkout, "exec refcoord inbox merge", expect=f"Folded {fragments} ", before=refill
    )


def _long_history(world, commits):
    checkout, chance, stream = world.repository(folder="history"), random.Random(0), []
    for n in range(commits):
        paths = {
            f"src/p{chance.randrange(50)}/f{chance.randrange(40)}.py" for _ in range(n % 4 + 1)
        }
        stream += [
            f"commit refs/heads/long\ncommitter D <d{n % 20}@example.com> "
            f"{1_600_000_000 + n * 900} +0000\ndata 2\nc\n",
            *(
                f"M 644 inline {p}\ndata <<E\n{n}\nE\n"
                for p in [*paths, *["hot.md"] * (n % 3 == 0)]
            ),
        ]
    checkout.git("fast-import", "--quiet", stdin="".join(stream))
    checkout.git("switch", "long")
    return checkout
