"""A team's month: python -m tests.tools.month [--clones N] [--days N] [--pushes-per-minute N]

Real: the pacing rule, each clone's view, its documents and their signatures, housekeeping, and
the store with its chains and tidying. One clone also fetches, verifies and compacts through the
real exchange, twice a day; the database measured is its own.

Modelled: the workload (month_team), git's verdict on each edit, and the network. A push takes a
second, never fails and loses no race. Polls move no data: what a clone would learn from them is
read from the host's log, and an edit counts as seen at a working peer's next poll after its push.
The store is tidied twice a day, and after every push in the hour in which its peak is measured.
A conflict is two clones' unmerged changes to touching lines of one file, all from one base. It
counts as stopped at the write if the first change had been seen by then.

With --sampled, documents are composed and stored on Fridays only, and on other days every push
that the rule allows is counted as news. Chains that take over a day to fill then come out short.
"""

import argparse
import tempfile
import time
from bisect import bisect_left
from contextlib import closing
from dataclasses import dataclass, field
from statistics import median

from refcoord.core.config import Sync
from refcoord.core.limits import DAY, HOUR, MINUTE
from refcoord.protocol.records import CLAIMS, PRESENCE
from tests.tools.month.clones import Host, Member, Observer
from tests.tools.month.conflicts import Conflicts
from tests.tools.month.team import DAY_ENDS, DAY_STARTS, MONDAY, Agenda, working_day

# Each Monday, one clone in so many is abandoned and a new one made.
TURNOVER = 20


@dataclass
class Sizes:
    day: int
    store_bytes: int
    database_bytes: int
    refs: int
    objects: int
    object_bytes: int

    def __str__(self):
        return (
            f"day {self.day}: store {self.store_bytes / 1e6:.1f} MB,"
            f" database {self.database_bytes / 1e6:.1f} MB, remote {self.refs} refs"
            f" and {self.objects} objects in {self.object_bytes / 1e6:.1f} MB"
        )


@dataclass
class Figures:
    working_days: int = 0
    pushes: dict = field(default_factory=lambda: {PRESENCE: [], CLAIMS: []})
    delays: list = field(default_factory=list)
    # Edits begun while peers took their session for gone, though it had never lapsed.
    lapsed_edits: int = 0
    conflicts: Conflicts = field(default_factory=Conflicts)
    sizes: list = field(default_factory=list)

    def note_push(self, kind, at):
        self.pushes[kind].append(at)

    def mean_rate(self, kind):
        in_hours = sum(DAY_STARTS <= (at - MONDAY) % DAY < DAY_ENDS for at in self.pushes[kind])
        return in_hours * MINUTE / (self.working_days * (DAY_ENDS - DAY_STARTS))

    def peak_rate(self, kind):
        times = self.pushes[kind]
        counts = (bisect_left(times, at + 10 * MINUTE) - i for i, at in enumerate(times))
        return max(counts, default=0) / 10


def simulate(folder, clones, days, settings, *, seed=0, sampled=False, on_week=lambda _: None):
    agenda, figures = Agenda(), Figures()
    host = Host(folder, agenda)
    shared = (host, settings, figures, seed)
    observer = Observer("person0", *shared, f"{folder}/view.db")
    others = [Member(f"person{n}", *shared) for n in range(1, clones)]
    working_days = [day for day in range(days) if day % 7 < 5]
    with closing(host.store), closing(observer.view.db):
        for day in working_days:
            midnight = MONDAY + day * DAY
            agenda.run_until(midnight)
            if day and day % 7 == 0:
                new = [Member(f"person{day}-{n}", *shared) for n in range(clones // TURNOVER)]
                others = others[len(new) :] + new
            host.keeps_documents = not sampled or day % 7 == 4
            for member in (observer, *others):
                agenda.start(working_day(member, day))
            for hour in (12, 15):
                agenda.run_until(midnight + hour * HOUR)
                host.store.tidy()
            is_last = day % 7 == 4 or day == working_days[-1]
            if is_last and host.keeps_documents:
                figures.sizes.append(_measure(host, observer, day))
            agenda.run_until(midnight + DAY)
            figures.working_days += 1
            if is_last:
                on_week(figures)
    return figures


def _measure(host, observer, day):
    host.store_sizes = []
    host.agenda.run_until(host.agenda.now + HOUR)
    peak, host.store_sizes = max(host.store_sizes), None
    return Sizes(day + 1, peak, observer.database_bytes(), len(host.tips()), *host.reachable())


def report(figures):
    """The latest sizes, and the other figures from the first day until then."""
    delays = figures.delays
    lines = [
        f"after {figures.working_days} working days ({time.process_time():.0f} s of CPU, less git)",
        *map(str, figures.sizes[-1:]),
        *(
            f"{kind}: {len(figures.pushes[kind])} pushes, {figures.mean_rate(kind):.2f} a minute"
            f" in working hours, {figures.peak_rate(kind):.1f} in the busiest 10 minutes"
            for kind in (PRESENCE, CLAIMS)
        ),
        f"{len(delays)} edits, seen after {median(delays):.0f} s at the median and"
        f" {max(delays):.0f} s at worst; {figures.lapsed_edits} by a session taken for gone",
        _describe_conflicts("in all", figures.conflicts.delays()),
        _describe_conflicts("between writes within an hour", figures.conflicts.delays(HOUR)),
    ]
    print("\n  ".join(lines), flush=True)


def _describe_conflicts(which, delays):
    late = [delay for delay in delays if delay]
    text = f"{len(delays)} conflicts {which}"
    if delays:
        text += f", {1 - len(late) / len(delays):.1%} stopped at the write"
    if late:
        text += f"; {len(late)} told after {median(late):.0f} s at the median"
        text += f" and {max(late):.0f} s at worst"
    return text


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--clones", type=int, default=20)
    parser.add_argument("--days", type=int, default=28)
    parser.add_argument("--pushes-per-minute", type=float, default=Sync().pushes_per_minute)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sampled", action="store_true")
    options = parser.parse_args()
    if min(options.clones, options.days, options.pushes_per_minute) <= 0:
        parser.error("--clones, --days and --pushes-per-minute must be above 0")
    settings = Sync(pushes_per_minute=options.pushes_per_minute)
    print(f"{options.clones} clones, {options.days} days, budget {settings.pushes_per_minute:g}")
    with tempfile.TemporaryDirectory() as folder:
        simulate(
            folder,
            options.clones,
            options.days,
            settings,
            seed=options.seed,
            sampled=options.sampled,
            on_week=report,
        )


if __name__ == "__main__":
    main()
