"""Timing whole processes against each other."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

# A child inherits its parent's peak, so a parent smaller than any subject does the measuring.
_PEAK = """import os, sys
_, status, usage = os.wait4(os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ), 0)
sys.stderr.write(f"\\0{usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))"""
WEIGHING_SHELL = (sys.executable, "-I", "-S", "-c", _PEAK)


def split_peak(stderr):
    """What a command under `WEIGHING_SHELL` wrote there, and its peak memory in megabytes."""
    said, _, peak = stderr.rpartition(b"\0")
    return said, int(peak) / (1024**2 if sys.platform == "darwin" else 1024)


@dataclass
class Case:
    """A shell command, as a client or git would start it."""

    name: str
    checkout: object
    # The command and what to feed it; a function if that changes from run to run.
    command: str | Callable[[], str]
    stdin: str | Callable[[], str] = ""
    env: dict = field(default_factory=dict)
    # A run counts only if its output holds this; "" demands silence, None accepts anything.
    expect: str | None = None
    code: int = 0
    before: Callable[[], object] | None = None
    seconds: list = field(default_factory=list)
    megabytes: float = 0
    # The output of its last run.
    said: str = ""

    @property
    def ms(self):
        return 1000 * statistics.median(self.seconds)

    def run(self, *, weigh=False):
        """Returns the seconds that it took."""
        if self.before:
            self.before()
        command, stdin = (x() if callable(x) else x for x in (self.command, self.stdin))
        argv = [*(WEIGHING_SHELL if weigh else ("/bin/sh", "-c")), command]
        env = self.checkout.machine.env | self.env
        started = time.perf_counter()
        done = subprocess.run(
            argv, input=stdin.encode(), cwd=self.checkout.path, env=env, capture_output=True
        )
        elapsed = time.perf_counter() - started
        if weigh:
            done.stderr, self.megabytes = split_peak(done.stderr)
        self.said = said = (done.stdout + done.stderr).decode()
        as_expected = self.expect is None or (self.expect in said if self.expect else not said)
        assert done.returncode == self.code, f"{self.name}: {done.returncode} {said[:2000]}"
        assert as_expected, f"{self.name}: {said[:2000]}"
        return elapsed

    def peak_megabytes(self):
        self.run(weigh=True)
        return self.megabytes


def race(cases, rounds, warm_up=3):
    """Interleaves the cases, in a new order each round, so that drift hits all alike."""
    chance = random.Random(0)
    for round_number in range(-warm_up, rounds):
        for case in chance.sample(cases, len(cases)):
            elapsed = case.run()
            if round_number >= 0:
                case.seconds.append(elapsed)


def race_scenes(scenes, rounds, seconds_per_case):
    """Interleaves scenes, which are lists of cases that run in order. Slow ones get fewer rounds.

    A first round warms up and weighs. Its times count only for a scene too slow for another.
    """
    turns = []
    for scene in scenes:
        started = time.perf_counter()
        first = [case.run(weigh=True) for case in scene]
        affordable = int(seconds_per_case * len(scene) / (time.perf_counter() - started))
        turns += [scene] * min(rounds, affordable)
        for case, elapsed in zip(scene, first, strict=True):
            case.seconds += [] if affordable else [elapsed]
    for scene in random.Random(0).sample(turns, len(turns)):
        for case in scene:
            case.seconds.append(case.run())


def report(title, cases, baselines):
    """A Markdown table of each case's time as a multiple of each baseline's."""
    print(f"\n## {title}\n")
    print("| Case | ms | " + "".join(f"x {b.name} | " for b in baselines) + "MB |")
    print("|---|" + "--:|" * (len(baselines) + 2))
    for case in cases:
        ratios = "".join(f"{case.ms / baseline.ms:.2f} | " for baseline in baselines)
        print(f"| {case.name} | {case.ms:.1f} | {ratios}{case.peak_megabytes():.0f} |", flush=True)
