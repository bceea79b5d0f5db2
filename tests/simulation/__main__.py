"""Run seeded histories over all cores: python -m tests.simulation [--histories N] [--seed S]"""

import argparse
import os
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

from tests.simulation.history import play


def attempt(seed):
    history = play(seed)
    return history.counts, history.failure


def play_all(seeds):
    """The counts and the failing seeds. After Ctrl-C, those of the histories so far."""
    counts, failures = Counter(), []
    pool = ProcessPoolExecutor(initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    with suppress(KeyboardInterrupt):
        for seed, (more, failure) in zip(
            seeds, pool.map(attempt, seeds, chunksize=10), strict=True
        ):
            counts += more
            if failure:
                failures.append(seed)
                print(f"seed {seed}: {failure.splitlines()[-1]}", flush=True)
            if counts["run", "histories"] % 1000 == 0:
                print(f"{counts['run', 'histories']:,} played", file=sys.stderr)
    pool.shutdown(cancel_futures=True)
    return counts, failures


def report(counts):
    for group in ("run", "operation", "fault", "check"):
        print(f"\n{group}s" if group != "run" else "")
        for (its_group, name), number in sorted(counts.items()):
            if its_group == group:
                print(f"{number:>12,}  {name}")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--histories", type=int, default=10_000, help="how many (default 10000)")
    parser.add_argument("--seed", type=int, default=0, help="the first one's seed (default 0)")
    options = parser.parse_args()
    if options.histories < 1:
        parser.error("--histories must be at least 1")
    seeds = range(options.seed, options.seed + options.histories)
    started = time.monotonic()
    counts, failures = play_all(seeds)
    report(counts)
    spent = os.times()
    took, cpu = time.monotonic() - started, spent.children_user + spent.children_system
    played = counts["run", "histories"]
    print(f"\n{len(failures)} of {played:,} failed, in {took:.0f} s ({cpu:.0f} s of CPU).")
    if failures:
        print("", play(min(failures)).story(), sep="\n")
    return bool(failures) or played < len(seeds)


if __name__ == "__main__":
    sys.exit(main())
