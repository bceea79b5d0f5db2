"""Real clones work against Gitea through a faulty proxy, and are killed at random moments.

The seed fixes each clone's choices. Timing is the machine's, so no two runs are alike.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from tests.inbox.support import TARGET, TRACKER
from tests.real.harness.gitea import running_gitea
from tests.real.harness.proxy import running_proxy
from tests.support.world import Checkout, World
from tests.tools.soak import checks, history, orphans
from tests.tools.soak.member import MIX, Member

_WITH_BACKGROUND_SYNC = 4  # every fourth clone
# A background sync may be waiting out a stall when it is turned off.
_LAST_PROCESS_SECONDS = 120


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.tools.soak", description=__doc__)
    parser.add_argument("--operations", type=int, default=5000)
    parser.add_argument("--clones", type=int, default=16, choices=range(2, 100), metavar="CLONES")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=60, help="start no operation after this")
    options = parser.parse_args()
    orphans.adopt_from_now_on()
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="soak-") as scratch:
        try:
            with running_gitea() as gitea, running_proxy(gitea.port, options.seed) as proxy:
                problems = soak(World(Path(scratch).resolve()), gitea, proxy, options)
        finally:
            orphans.end_all()
    print(f"minutes: {(time.monotonic() - started) / 60:.1f}, CPU {sum(os.times()[:4]) / 60:.1f}")
    print(f"violations: {len(problems)}", *problems, sep="\n")
    return bool(problems)


def soak(world, gitea, proxy, options):
    members = _team(world, gitea, proxy, options)
    proxy.faulty = True
    _work(members, options)
    proxy.faulty = False
    _show_operations(members)
    _show("proxy", proxy.counts)
    problems = _orphans(members, gitea)
    _settle(members)
    problems += [orphan for orphan in _orphans(members, gitea) if orphan not in problems]

    accepted = history.accepted_states(gitea.repository_of(world))
    print(f"accepted states: {len(accepted)}")
    print(f"claims confirmed to their holder: {sum(len(m.confirmed) for m in members)}")
    _show("claims ended by", Counter(str(why) for _, why in history.endings(accepted, members)))
    print(f"fragments landed: {members[0].read(TARGET).count('| item |')}")
    problems += [*checks.claims(members, accepted), *checks.fragments(members[0], members)]

    def examine(member):
        found = [*checks.view(member, members, accepted[-1]), *checks.repository(member)]
        return [f"{member.machine.name}: {problem}" for problem in found + member.problems]

    return [*problems, *chain.from_iterable(_each(members, examine))]


def _team(world, gitea, proxy, options):
    names = [f"Clone{number:02}" for number in range(options.clones)]
    gitea.host(world, writers=names)
    history.keep_every_tip(gitea.repository_of(world))
    direct, proxied = f":{gitea.port}", f":{proxy.port}"
    server_url, world.url = world.url, world.url.replace(direct, proxied)
    for name in names:
        credentials = world.machine(name).home / ".git-credentials"
        line = credentials.read_text()
        credentials.write_text(line + line.replace(direct, proxied))
    founder = world.found(names[0], config=f'[paths]\ninbox = ["{TARGET}"]\n')
    # Folds made on several clones append to one table. A person would keep both sides too.
    founder.commit({TARGET: TRACKER, ".gitattributes": f"{TARGET} merge=union\n"})
    founder.git("push")
    founder.refcoord("claim", "README.md")  # so that even the shortest run has a history

    def join(number, name):
        background = number % _WITH_BACKGROUND_SYNC == 1
        checkout = world.clone(name, background=background) if number else founder
        return Member(checkout, random.Random(f"{options.seed} {name}"), server_url, names)

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(join, range(len(names)), names))


def _work(members, options):
    turns, give_up = iter(range(options.operations)), time.monotonic() + 60 * options.minutes

    def work(member):
        while time.monotonic() < give_up and (turn := next(turns, None)) is not None:
            member.operate()
            if turn % 500 == 499:
                print(f"{time.strftime('%X')} operation {turn + 1}", file=sys.stderr)

    _each(members, work)


def _orphans(members, gitea):
    for member in members:
        Checkout(member.machine, member.path).configure("[sync]\nbackground = false\n")
    lasting = orphans.lasting(gitea.pid, _LAST_PROCESS_SECONDS)
    return [f"an orphan is still running: {command}" for command in lasting.values()]


def _settle(members):
    """Everyone sends what waits, one clone folds the rest, and everyone hears of it."""
    merger = members[0]
    _each(members, lambda member: member.insist("sync"))
    for member in [*members, merger]:
        member.land(code=0)
    merger.insist("inbox", "merge")
    merger.land(code=0)
    for _ in range(2):
        _each(members, lambda member: member.insist("sync"))


def _each(members, act):
    with ThreadPoolExecutor(len(members)) as pool:
        return list(pool.map(act, members))


def _show_operations(members):
    counts = sum((member.counts for member in members), Counter())
    print(f"operations: {counts.total()}")
    for name in MIX:
        _show(f"  {name}", {outcome: n for (kind, outcome), n in counts.items() if kind == name})
    print(f"kills: {sum(n for (_, outcome), n in counts.items() if 'killed' in outcome)}")
    for error, times in sum((member.errors for member in members), Counter()).most_common(10):
        print(f"exit 1, {times} times: {error}")


def _show(title, counts):
    print(f"{title}:", ", ".join(f"{name} {n}" for name, n in sorted(counts.items())), flush=True)


if __name__ == "__main__":
    sys.exit(main())
