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
child = os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ)
print(os.wait4(child, 0)[2].ru_maxrss, file=sys.stderr)"""


@dataclass
class Case:
    """A shell command, as a client or git would start it."""

    name: str
    checkout: object
    command: str
    # What to feed it; a function if that changes from run to run.
    stdin: str | Callable[[], str] = ""
    env: dict = field(default_factory=dict)
    # A run counts only if its output holds this; "" demands silence, None accepts anything.
    expect: str | None = None
    code: int = 0
    before: Callable[[], object] | None = None
    seconds: list = field(default_factory=list)

    @property
    def ms(self):
        return 1000 * statistics.median(self.seconds)

    def run(self, *wrapper):
        if self.before:
            self.before()
        stdin = (self.stdin() if callable(self.stdin) else self.stdin).encode()
        argv, env = [*(wrapper or ("/bin/sh", "-c")), self.command], self.checkout.machine.env
        started = time.perf_counter()
        done = subprocess.run(
            argv, input=stdin, cwd=self.checkout.path, env=env | self.env, capture_output=True
        )
        elapsed = time.perf_counter() - started
        if not wrapper:
            said = (done.stdout + done.stderr).decode()
            as_expected = self.expect is None or (self.expect in said if self.expect else not said)
            assert done.returncode == self.code, f"{self.name}: {done.returncode} {said}"
            assert as_expected, f"{self.name}: {said}"
        return elapsed, done

    def peak_megabytes(self):
        _, done = self.run(sys.executable, "-I", "-S", "-c", _PEAK)
        return int(done.stderr.split()[-1]) / (1024**2 if sys.platform == "darwin" else 1024)


def race(cases, rounds, warm_up=3):
    """Interleaves the cases, in a new order each round, so that drift hits all alike."""
    chance = random.Random(0)
    for round_number in range(-warm_up, rounds):
        for case in chance.sample(cases, len(cases)):
            elapsed, _ = case.run()
            if round_number >= 0:
                case.seconds.append(elapsed)


def report(title, cases, baselines):
    """A Markdown table of each case's time as a multiple of each baseline's."""
    print(f"\n## {title}\n")
    print("| Case | ms | " + "".join(f"x {b.name} | " for b in baselines) + "MB |")
    print("|---|" + "--:|" * (len(baselines) + 2))
    for case in cases:
        ratios = "".join(f"{case.ms / baseline.ms:.2f} | " for baseline in baselines)
        print(f"| {case.name} | {case.ms:.1f} | {ratios}{case.peak_megabytes():.0f} |", flush=True)
