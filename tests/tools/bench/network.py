"""Claiming, releasing and syncing on a Gitea, against bare git and against git-lfs's locks."""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor

from refcoord.clone.clone import read_settings
from refcoord.git.worktree import find_worktree
from tests.real.harness.gitea import running_gitea
from tests.real.harness.tools import conda_program
from tests.support.crowd import publish_crowd
from tests.support.observing import holders
from tests.support.tally import tally
from tests.support.world import World
from tests.tools.bench.stage import claimed_target
from tests.tools.bench.timing import Case, race, report

CLONES, CLAIMS, BATCH, RACERS = 200, 10_000, 100, 32
ROUNDS = 7


def run(root, scripts):
    with running_gitea() as gitea:
        small = Team(gitea, root / "small", scripts)
        _one_path("a small team", small)
        _many_paths(small)
        large = Team(gitea, root / "large", scripts, crowded=True)
        _one_path(f"{CLONES} clones and {CLAIMS:,} claims in view", large)
        _sync(large)
        _contention(Team(gitea, root / "racing", scripts))


class Team:
    """Alice is timed. Bob moves the remote, and does what bare git and git-lfs would do."""

    def __init__(self, gitea, root, scripts, *, crowded=False):
        self.world = world = World(root, scripts)
        gitea.host(world)
        self.alice = world.found("Alice")
        if crowded:
            self._add_crowd(gitea)
        self.bob = world.clone("Bob")
        self.bob.machine.env["PATH"] += os.pathsep + str(conda_program("git-lfs").parent)
        self.alice.refcoord("sync")
        self._numbers = itertools.count()

    def _add_crowd(self, gitea):
        repository = read_settings(find_worktree(str(self.alice.path))).repository
        targets = [*map(claimed_target, range(CLAIMS))]
        self.alice.git("init", "--bare", self.world.remote)
        shares = [targets[first::CLONES] for first in range(CLONES)]
        publish_crowd(self.world, repository, shares, time.time())
        gitea.load(self.world, self.world.server())

    def new_paths(self, count=1):
        return " ".join(f"new/{next(self._numbers)}.py" for _ in range(count))

    def case(self, name, checkout, command, *, paths=1, before=None, expect=None):
        """`command` gets paths that nobody has used yet as its arguments."""
        return Case(
            name,
            checkout,
            f"read -r paths; exec {command} $paths",
            lambda: self.new_paths(paths),
            before=before,
            expect=expect,
        )

    def move_remote(self):
        self.bob.refcoord("claim", self.new_paths())

    def catch_up(self):
        self.alice.refcoord("list")

    def bare_push(self):
        def commit():
            self.bob.write("file", self.new_paths())
            self.bob.git("add", "file")
            self.bob.git("commit", "--no-verify", "-m", "Change")

        command = "exec git push --no-verify origin HEAD:refs/bare/one"
        return Case("`git push` of one ref", self.bob, command, before=commit)


def _one_path(title, team):
    def hold_one():
        team.alice.refcoord("claim", "held.py")

    alice, push = team.alice, team.bare_push()
    claim = {"checkout": alice, "command": "refcoord claim", "expect": "Claimed"}
    cases = [
        push,
        team.case("`git lfs lock`", team.bob, "git lfs lock", expect="Locked"),
        team.case("`claim`", **claim),
        team.case("`claim`, the remote has moved", **claim, before=team.move_remote),
        Case(
            "`release`", alice, "exec refcoord release held.py", expect="Released", before=hold_one
        ),
    ]
    race(cases, ROUNDS, warm_up=1)
    report(f"One path on Gitea, {title}", cases, [push])


def _many_paths(team):
    lock = team.case("`git lfs lock`", team.bob, "git lfs lock", paths=BATCH, expect="Locked")
    claim = team.case("`claim`", team.alice, "refcoord claim", paths=BATCH, expect="Claimed")
    push = team.bare_push()
    race([lock, push, claim], rounds=3, warm_up=0)
    report(f"{BATCH} paths on Gitea", [lock, push, claim], [lock, push])


def _sync(team):
    """Each state has a race of its own, so that the bare fetch meets what `sync` meets."""
    mirror = team.world.clone("Bob", folder="mirror", init=False)
    fetch = "exec git fetch --quiet origin '+refs/coord/*:refs/coord/*'"
    mirror.run("sh", "-c", fetch)
    team.catch_up()
    for title, change in (("nothing changed", lambda: None), ("one claim made", team.move_remote)):
        bare = Case("`git fetch`", mirror, fetch, before=change)
        sync = Case("`sync`", team.alice, "exec refcoord sync", expect="In sync", before=change)
        race([bare, sync], ROUNDS, warm_up=1)
        report(f"`sync` with {CLONES} clones on Gitea, {title}", [bare, sync], [bare])
        change()
        counts = tally(team.alice, "sync")
        print(
            f"\nFetches: {counts['fetch']}. Listings of refs: {counts['ls-remote']}. "
            f"Signatures verified: {counts['verified']}."
        )


def _contention(team):
    def join(number):
        return team.world.clone(("Alice", "Bob")[number % 2], folder=f"racer{number}")

    def claim(number):
        return tally(racers[number], "claim", f"race/{number}.py", code=None)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        racers = [*pool.map(join, range(RACERS))]
    started = time.perf_counter()
    with ThreadPoolExecutor(RACERS) as pool:
        tallies = [*pool.map(claim, range(RACERS))]
    seconds = time.perf_counter() - started
    confirmed = sum(counts["code"] == 0 for counts in tallies)
    assert len(holders(team.alice)) >= confirmed
    pushes, fetches = (sum(counts[command] for counts in tallies) for command in ("push", "fetch"))
    print(f"\n## {RACERS} clones claim different paths on Gitea at once\n")
    print("| Confirmed | Pushes | Fetches | Seconds |\n|--:|--:|--:|--:|")
    print(f"| {confirmed} | {pushes} | {fetches} | {seconds:.1f} |", flush=True)
