"""One history: a seed picks the clones, their deeds and the faults, and the model judges them."""

import random
import traceback
from collections import Counter
from contextlib import suppress
from functools import cache
from unittest.mock import patch

from refcoord.core.errors import RefusedError
from refcoord.core.limits import DAY, HOUR, MINUTE
from refcoord.core.policy import blocking_claim, is_live, is_pending
from refcoord.protocol import sshsig
from tests.simulation.member import SESSIONS, Member
from tests.simulation.model import FILES_OF, Model, ViolationError
from tests.simulation.network import DAMAGE, Killed
from tests.support.simulation import Host

SHARED = [text for text in FILES_OF if not text.startswith("own/")]
# How many clones, and in how many of a thousand histories.
SIZES = {2: 440, 3: 400, 4: 110, 6: 37, 12: 10, 25: 2, 50: 1}
LIFETIMES = [MINUTE, HOUR, HOUR, 12 * HOUR, 12 * HOUR, 7 * DAY]
WAITS = [5, MINUTE, 10 * MINUTE, 25 * MINUTE, HOUR, HOUR, 13 * HOUR, 3 * DAY, 8 * DAY]
SKEWS = [0, MINUTE, 4 * MINUTE, 20 * MINUTE, 3 * HOUR, DAY, DAY]
CLAIMING = {"claim": 8, "force": 2, "claim locally": 1, "renew": 3, "release": 2, "prune": 0.5}
FOLDING = {"queue": 3, "merge": 5, "land": 2, "requeue": 0.3}
MESSAGING = {"send": 3}
# Faults that strike inside an operation, and faults that come between two.
MISHAPS = {
    "dropped connection": 0.08,
    "lost reply": 0.2,
    "partly accepted push": 0.3,
    "push that arrives late": 0.1,
    "pause": 0.12,
    "kill": 0.08,
}
EVENTS = {"partition": 2, "view lost": 1.5, "clock stepped": 0.7, **dict.fromkeys(DAMAGE, 1.2)}
ROUNDS_TO_REST = 8


def play(seed):
    """The finished history. Its `failure` is "" if every invariant held."""
    history = History(seed)
    # Every clone checks the same signatures, and the answer is the same.
    verify = patch.object(sshsig, "signer_of", cache(sshsig.signer_of))
    with patch("os.urandom", random.Random(f"ids {seed}").randbytes), verify:
        try:
            history.run()
        except ViolationError as violation:
            history.failure = str(violation)
        except Exception:
            history.failure = traceback.format_exc()
    return history


class History:
    def __init__(self, seed):
        self.seed, self.chance = seed, random.Random(seed)
        self.host, self.counts = Host(), Counter()
        self.model = Model(self.host, self.counts)
        self.began, self.trace, self.failure = self.host.now, [], ""
        self.members, self.busy, self.in_flight, self.past = [], [], [], [{}]
        self.default_branch = []
        # Each history has only some kinds of fault and of work, so that none drowns the others.
        self.mishaps, self.events = self._some(MISHAPS, 0.5), self._some(EVENTS, 0.4)
        self.work = {"sync": 3, "wait": 3} | self.chance.choice(
            [
                CLAIMING,
                CLAIMING,
                CLAIMING,
                FOLDING,
                CLAIMING | FOLDING | MESSAGING,
                CLAIMING | MESSAGING,
            ]
        )
        self.paths = self.chance.sample(SHARED, self.chance.randint(2, 6))
        self.size, self.is_skewed = self._pick(SIZES), self.chance.random() < 0.4

    def run(self):
        self.counts.update([("run", "histories"), ("run", f"histories with {self.size:2} clones")])
        for number in range(self.size):
            member = Member(self, f"c{number}", self._skew() if self.is_skewed else 0)
            self.members.append(member)
            self.model.join(member.name, member.identity.clone, member.skew)
            if member.skew:
                self._fault("clock off", f"{member.name} by {member.skew} s")
        for _ in range(self.chance.randint(8, 20) + self.size):
            self._step()
        self._come_to_rest()

    def story(self):
        replay = f"python -m tests.simulation --histories 1 --seed {self.seed}"
        return "\n".join([f"To replay: {replay}", *self.trace, self.failure])

    def note(self, text):
        self.trace.append(f"{self.host.now - self.began:>8} s  {'  ' * len(self.busy)}{text}")

    def strikes(self, fault, name):
        odds = self.mishaps.get(fault) or self.mishaps.get(fault.split()[0], 0)
        if not (odds and self.chance.random() < odds):
            return False
        self._fault(fault, name)
        return True

    def maybe_pause(self, name, fault):
        """The world goes on while one process stands still, its own clone's hooks included."""
        if len(self.busy) < 3 and self.strikes(fault, name):
            if "claim locally" in self.work and self.chance.random() < 0.3:
                self.host.now += 1
                self._act(
                    self.members[int(name[1:])], self.chance.choice(["claim locally", "drop"])
                )
            for _ in range(self.chance.randint(1, 3)):
                self._step()

    def accepted(self, name, ref, number):
        self.note(f"the remote accepts {ref.partition('/')[0]} from {name}")
        self.counts["run", "pushes of a ref that were accepted"] += 1
        self.past.append(dict(self.host.refs))
        self.model.accepted(name, ref, number)

    def _step(self):
        self.host.now += 1
        if self.in_flight and self.chance.random() < 0.4:
            self.note("a late push arrives")
            self.in_flight.pop(0)()
        idle = [member for member in self.members if member not in self.busy]
        if not idle:
            return
        member, deed = self.chance.choice(idle), self._pick(self.work | self.events)
        if deed in self.events:
            self._disturb(member, deed)
        elif deed == "wait":
            self.host.now += self.chance.choice(WAITS)
        else:
            self._act(member, deed)

    def _act(self, member, deed):
        actor = SESSIONS[self.chance.random() < 0.25]
        self.counts.update([("run", "operations"), ("operation", deed)])
        self.note(f"{member.name}/{actor.session}: {deed}")
        self.busy.append(member)
        with suppress(Killed):
            self._do(member, actor, deed)
        self.busy.pop()
        if member not in self.busy:
            member.listen()
            self._judge_view(member)

    def _do(self, member, actor, deed):
        chance, held = self.chance, member.view.claims.held_by(actor)
        match deed:
            case "claim" | "force" | "renew" | "claim locally":
                own = [f"own/{member.name[1:]}.txt"] * (1 + len(self.members) // 4)
                paths = chance.choices(self.paths + own, k=chance.choice([1, 1, 2, 3]))
                if deed == "renew" and held:
                    paths = [claim.text for claim in chance.choices(held, k=2)]
                paths, lifetime = list(dict.fromkeys(paths)), chance.choice(LIFETIMES)
                self.note(f"{' '.join(paths)} for {lifetime} s")
                if deed == "claim locally":
                    member.claim_as_a_hook(actor, paths, lifetime)
                else:
                    self.note(member.ask_for(actor, paths, lifetime, force=deed == "force"))
            case "release" | "drop":
                claims = chance.sample(held, min(len(held), 2))
                self.note(" ".join(claim.text for claim in claims) or "nothing")
                member.let_go(claims)
                if deed == "release":
                    member.run_sync(fetch=False)
            case "queue":
                self.note(member.add_fragment(actor))
                member.run_sync(fetch=False)
            case "merge":
                self.note(f"folded {member.merge(actor)}")
            case "land":
                member.push_branch()
            case "requeue":
                self.note(" ".join(member.requeue()))
                member.run_sync(fetch=False)
            case "send":
                recipient = chance.choice([other for other in self.members if other is not member])
                with suppress(RefusedError):  # too many in an hour
                    member.tell(actor, recipient, chance.choice(SESSIONS).session)
                member.run_sync(fetch=False)
            case "prune":
                member.prune()
            case "sync":
                member.run_sync()

    def _disturb(self, member, fault):
        if fault in DAMAGE:
            DAMAGE[fault](self.host, self.chance, self.past)
            self.model.damage()
            self._fault(fault, f"leaving {len(self.host.refs)} refs")
        elif fault == "partition":
            for other in self.members:
                other.link.is_cut = self.chance.random() < 0.3
            self._fault(fault, f"cut off {[m.name for m in self.members if m.link.is_cut]}")
        elif fault == "view lost":
            member.lose_view(and_store=self.chance.random() < 0.3)
            self._fault(fault, member.name)
        else:
            member.skew = self._skew()
            self.model.step_clock(member.name, member.skew)
            self._fault(fault, f"{member.name} to {member.skew} s")

    def _come_to_rest(self):
        self.note("faults stop")
        self.mishaps = {}
        for arrive in self.in_flight:
            arrive()
        for member in self.members:
            member.link.is_cut = False
            member.push_branch()
        self._sync_until_quiet()
        self.members[0].requeue(only=self.model.abandoned)  # as the refused push advises
        for member in self.members:
            if len(self.model.default_branch) < len(self.model.fragments):
                self.note(f"{member.name} folded {member.merge(SESSIONS[0])}")
                member.push_branch()
        if self.model.fragments:
            self._sync_until_quiet()
        views = {
            member.name: (
                [(claim.id, claim.expires) for claim in member.view.claims.all()],
                [fragment.id for fragment in member.view.fragments.unfinished()],
            )
            for member in self.members
        }
        self.model.judge_rest(views)

    def _sync_until_quiet(self):
        quiet = 0
        for member in self.members * ROUNDS_TO_REST:
            self.note(f"{member.name}: sync")
            quiet = 0 if member.run_sync().pushes else quiet + 1
            member.listen()
            if member.view.has_directives(member.now()) and member.run_sync(fetch=False).pushes:
                quiet = 0
            if quiet == len(self.members):
                break
        self.model.require("pushes stop at rest", quiet == len(self.members), "they go on")

    def _judge_view(self, member):
        claims, now = member.view.claims, member.now()
        standing = {c.id: is_live(c, now) and not is_pending(c, now) for c in claims.all()}
        self.model.judge_view(
            member.name, standing, lambda path: blocking_claim(claims.covering(path), None, now).id
        )

    def _fault(self, fault, detail):
        self.counts["fault", fault] += 1
        self.note(f"FAULT {fault}: {detail}")

    def _skew(self):
        return self.chance.choice(SKEWS) * self.chance.choice([-1, 1])

    def _some(self, kinds, share):
        return {kind: weight for kind, weight in kinds.items() if self.chance.random() < share}

    def _pick(self, weights):
        return self.chance.choices(list(weights), list(weights.values()))[0]
