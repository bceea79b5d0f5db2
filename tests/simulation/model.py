"""What must hold, judged from true time, the users' deeds and the bytes that the remote accepts.

Nothing here imports the product: overlap is a table, and records are read as plain JSON.
"""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations

DAY = 86_400
# Each target that histories claim, and the files that it stands for.
FILES_OF = {
    "src/a.py": {"src/a.py"},
    "src/b.py": {"src/b.py"},
    "src/lib/c.py": {"src/lib/c.py"},
    "docs/d.md": {"docs/d.md"},
    "src/lib": {"src/lib/c.py"},
    "src": {"src/a.py", "src/b.py", "src/lib/c.py"},
    "docs": {"docs/d.md"},
    "src/**/*.py": {"src/a.py", "src/b.py", "src/lib/c.py"},
    "docs/*.md": {"docs/d.md"},
    **{f"own/{number}.txt": {f"own/{number}.txt"} for number in range(50)},
}
LOSSES = TAKEN, OUTRANKED, UNAWARE = "takeover", "outranked after damage", "known only as pending"


class ViolationError(AssertionError):
    pass


@dataclass
class Hold:
    """A claim that the remote has accepted."""

    id: str
    clone: str
    session: str
    text: str
    counter: int
    step: int  # when it was first accepted
    expires: int = 0  # by its holder's clock
    ended: str = ""
    taken_at: int | None = None

    def __str__(self):
        return f"{self.clone}/{self.session}'s {self.text} ({self.id})"

    def overlaps(self, text):
        return bool(FILES_OF[self.text] & FILES_OF[text])

    def rivals(self, other):
        is_own = (self.clone, self.session) == (other.clone, other.session)
        return not is_own and self.overlaps(other.text)

    @property
    def rank(self):
        return self.counter, self.id


@dataclass
class Facts:
    """What is true of one clone."""

    skew: int
    highest_clock: int = 0
    clock_stepped: bool = False
    view_lost: int = -1
    latest_push: int = 0
    forced: set = field(default_factory=set)
    shown: dict = field(default_factory=dict)


@dataclass
class Asking:
    """A request that has not been answered yet."""

    asked: set
    step: int
    at: int
    releases: int


@lru_cache(4096)
def parsed(body):
    return json.loads(body)


class Model:
    def __init__(self, host, counts):
        self.host, self.counts = host, counts
        self.clones, self.names = {}, {}
        self.step, self.damaged = 0, -1
        self.holds, self.true_ends, self.releases = {}, {}, set()
        self.latest_ends = {}  # a renewal that is not accepted yet may be for a shorter time
        self.genuine, self.takeovers, self.known = set(), set(), set()
        self.requests, self.local_claims, self.believed, self.heard = {}, {}, {}, {}
        self.fragments, self.default_branch, self.abandoned = {}, [], set()
        self.directives, self.deliveries, self.on_remote = {}, {}, set()

    def require(self, check, holds, detail):
        self.counts["check", check] += 1
        if not holds:
            raise ViolationError(f"{check}: {detail}")

    # What users, clocks and faults do.

    def join(self, name, clone_id, skew):
        self.clones[name], self.names[clone_id] = Facts(skew), name

    def step_clock(self, name, skew):
        facts = self.clones[name]
        facts.highest_clock, facts.skew, facts.clock_stepped = self._clock(name), skew, True

    def damage(self):
        self.damaged = self._tick()

    def lost_view(self, name):
        self.clones[name].view_lost = self._tick()
        self.clones[name].shown.clear()

    def claimed_locally(self, name, claims):
        for claim in claims:
            true_end = claim.expires - self.clones[name].skew
            self.true_ends.setdefault((claim.id, claim.expires), true_end)
            self.latest_ends[claim.id] = claim.expires
            if claim.confirmed_until:
                self.known.add(claim.id)
            if claim.id not in self.local_claims:
                self.local_claims[claim.id] = (name, claim.session, claim.text)
                self.believed[claim.id] = self._tick()

    def forced(self, name, paths):
        self.clones[name].forced.update(paths)

    def released(self, claim_id):
        self.releases.add(claim_id)

    def promised(self, name, session, claims):
        """The answer also corrects what the session believed of earlier claims on these paths."""
        for claim in claims:
            self.heard[name, session, claim.text] = self._tick()
            self.believed[claim.id] = self._tick()

    @contextmanager
    def asking(self, name, session, paths):
        asked = {(name, session, path) for path in paths}
        request = self.requests[name] = Asking(asked, self.step, self.host.now, len(self.releases))
        try:
            yield
        except Exception:  # refused, so it withdraws what it has claimed
            self.releases.update(i for i in self.local_claims if self._was_made_for(request, i))
            self.heard |= dict.fromkeys(asked, self._tick())
            raise
        finally:
            del self.requests[name]

    def _was_made_for(self, request, claim_id):
        return (
            request
            and self.local_claims[claim_id] in request.asked
            and self.believed[claim_id] > request.step
        )

    def told(self, name, session, notice):
        subject = notice.removeprefix("You do not hold ").removeprefix("Your claim on ")
        self.heard[name, session, subject.split()[0].rstrip(":/")] = self._tick()

    # Claims.

    def granted(self, name, ids):
        for claim_id in ids:
            self.require("a grant was accepted by the remote", claim_id in self.holds, claim_id)

    def fetched(self, name):
        self.clones[name].shown.update(self._standing())

    def accepted(self, name, ref, number):
        """`number` counts the pushes that the clone has sent."""
        self._tick()
        files = self.host.files(ref)
        own = next((f"{i}.json" for i, n in self.names.items() if n == name), "")
        signed = files.get(own), files.get(own + ".sig")
        is_new = all(signed) and b"overwritten" not in signed and signed not in self.genuine
        if is_new:
            self.genuine.add(signed)
        if ref == "claims":
            if is_new:
                self._judge_document(name, parsed(signed[0]), number)
            self._judge_state()
        elif is_new:
            document = parsed(signed[0])
            self.on_remote.update(directive["id"] for directive in document.get("messages", ()))
            self.on_remote.update(("read", r["message"]) for r in document.get("receipts", ()))

    def _judge_document(self, name, document, number):
        # After a rewind a late push may bring an older document, which ends and renews nothing.
        is_latest = number > self.clones[name].latest_push
        self.clones[name].latest_push = max(number, self.clones[name].latest_push)
        listed = {entry["id"]: entry for entry in document.get("claims", ())}
        fresh = [entry["id"] for entry in listed.values() if entry["id"] not in self.holds]
        for entry in listed.values():
            facts = (entry["id"], name, entry["session"], entry["text"], entry["counter"])
            hold = self.holds.setdefault(entry["id"], Hold(*facts, self.step, ended="overtaken"))
            if is_latest:
                hold.expires, hold.ended = entry["expires"], ""
        for takeover in document.get("takeovers", ()):
            if (name, takeover["claim"]) not in self.takeovers and takeover["claim"] in self.holds:
                self.takeovers.add((name, takeover["claim"]))
                self._judge_takeover(name, takeover, self.holds[takeover["claim"]])
        for hold in self.holds.values():
            if is_latest and hold.clone == name and not hold.ended and hold.id not in listed:
                hold.ended = self._cause_of_end(hold)
                check = f"a confirmed claim ends for a cause: {hold.ended}"
                self.require(check, hold.ended != "none", hold)
        request = self.requests.get(name)
        # During a pause, a part may be released or expire.
        if request and (request.at, request.releases) == (self.host.now, len(self.releases)):
            held = {self.local_claims[claim_id] for claim_id in listed}
            if any(self._was_made_for(request, claim_id) for claim_id in fresh):
                self.require("a request is accepted whole", request.asked <= held, sorted(held))
        live = self._live()
        for hold in (self.holds[claim_id] for claim_id in fresh):
            rivals = [str(other) for other in live if other.rivals(hold)]
            self.require("a new claim overlaps no live one", not rivals, f"{hold} and {rivals}")

    def _judge_takeover(self, name, takeover, hold):
        if hold.taken_at is None:
            hold.taken_at = self.host.now
        if takeover["cause"] == "forced":
            was_asked = any(map(hold.overlaps, self.clones[name].forced))
            self.require("a forced takeover was asked for", was_asked, f"{name} took {hold}")
            return
        # A damaged remote may hide a renewal.
        expires = self._listed().get(hold.id, 0) if self.damaged > hold.step else hold.expires
        if hold.clone == name:
            expires = min(expires, self.latest_ends[hold.id])
        is_over = self.true_ends.get((hold.id, expires), 0) <= self.host.now
        seems_over = self._clock(name) >= expires or self.clones[name].clock_stepped
        check = "any other takeover follows expiry" + ("" if is_over else ", by a wrong clock")
        self.require(check, is_over or seems_over, f"{name} took {hold}")

    def _cause_of_end(self, hold):
        if hold.id in self.releases:
            return "release"
        if hold.taken_at is not None:
            return TAKEN
        if self._was_made_for(self.requests.get(hold.clone), hold.id):
            return "its request failed"
        if self._clock(hold.clone) >= min(hold.expires, self.latest_ends[hold.id]):
            return "expiry"
        winners = [o for o in self.holds.values() if o.rivals(hold) and o.rank < hold.rank]
        if any(self.damaged > min(hold.step, other.step) for other in winners):
            return OUTRANKED
        if min(self.damaged, self.clones[hold.clone].view_lost) > hold.step:
            return "view and remote both lost it"
        return "none" if hold.id in self.known else UNAWARE

    def _judge_state(self):
        pairs = [(a, b) for a, b in combinations(self._live(), 2) if a.rivals(b)]
        unexplained = [f"{a} and {b}" for a, b in pairs if self.damaged < min(a.step, b.step)]
        self.require("no accepted state has two holders", not unexplained, unexplained)
        self.counts["run", "accepted states with two holders after damage"] += bool(pairs)

    def judge_view(self, name, standing, winner_of):
        """`standing` is the ids in the clone's view, and `winner_of` whose claim bars a file."""
        for claim_id, expires in self.clones[name].shown.items():
            hold, is_live = self.holds[claim_id], expires > self._clock(name)
            if hold.clone != name and self._is_in_force(hold) and is_live:
                check = "a view keeps a claim that it has fetched"
                self.require(check, hold.id in standing, f"{name} lacks {hold}")
        live = [self.holds[i] for i, is_live in standing.items() if is_live and i in self.holds]
        for one, other in combinations(live, 2):
            if one.clone != other.clone and one.rivals(other):
                path = min(FILES_OF[one.text] & FILES_OF[other.text])
                first = min((hold for hold in live if hold.overlaps(path)), key=lambda h: h.rank)
                self.require("of two holders the lower wins", winner_of(path) == first.id, name)

    def judge_rest(self, views):
        """`views` has each clone's claims as (id, expires), and its unfinished fragments."""
        summaries = {
            name: (sorted(c for c in claims if self.true_ends[c] > self.host.now), fragments)
            for name, (claims, fragments) in views.items()
        }
        live, listed = self._live(), self._listed()
        expected = sorted((hold.id, listed[hold.id]) for hold in live), []
        for name, summary in summaries.items():
            self.require("views agree at rest", summary == expected, f"{name} {summary} {expected}")
        pairs = [f"{a} and {b}" for a, b in combinations(live, 2) if a.rivals(b)]
        self.require("one holder at rest", not pairs, pairs)
        for hold in self.holds.values():
            is_wiped = hold.id not in listed and self.damaged > hold.step
            if is_wiped and hold.id not in self.known and self._is_in_force(hold):
                # Its clone never heard that it was accepted, and has had nothing to publish since.
                hold.ended = self._cause_of_end(hold)
            if self._is_in_force(hold):
                stands = hold in live and listed[hold.id] == hold.expires
                self.require("a claim that nobody ended stands at rest", stands, hold)
            is_lost = hold.ended in LOSSES
            if is_lost and self.clones[hold.clone].view_lost < self.believed[hold.id]:
                heard = self.heard.get((hold.clone, hold.session, hold.text), 0)
                self.require("the loser is told", heard > self.believed[hold.id], hold)
        for fragment in self.fragments:
            self.require("every fragment lands", fragment in self.default_branch, fragment)
        self._judge_messages()

    def _is_in_force(self, hold):
        is_over = hold.ended or hold.taken_at is not None or hold.id in self.releases
        is_doubly_lost = min(self.damaged, self.clones[hold.clone].view_lost) > hold.step
        is_live = self.true_ends.get((hold.id, hold.expires), 0) > self.host.now
        return is_live and not is_over and not is_doubly_lost

    def _documents(self):
        files = self.host.files()
        return [
            parsed(body)
            for name, body in files.items()
            if (body, files.get(name + ".sig")) in self.genuine
        ]

    def _listed(self):
        return {c["id"]: c["expires"] for d in self._documents() for c in d.get("claims", ())}

    def _standing(self):
        taken = {t["claim"] for d in self._documents() for t in d.get("takeovers", ())}
        return {name: expires for name, expires in self._listed().items() if name not in taken}

    def _live(self):
        return [
            self.holds[c[0]] for c in self._standing().items() if self.true_ends[c] > self.host.now
        ]

    # Fragments and directives.

    def queued(self, fragment):
        self.fragments[fragment] = (self._tick(), [])

    def requeued(self, fragments):
        for fragment in fragments:
            self.fragments[fragment][1].append("queued again")

    def folded(self, name, fragments):
        for fragment in fragments:
            step, folders = self.fragments[fragment]
            folders.append(name)
            folds = len(folders) - 2 * folders.count("queued again")
            self.counts["run", "fragments folded twice after damage"] += folds > 1
            is_sole = folds <= 1 or self.damaged > step
            self.require("one clone folds a fragment", is_sole, f"{fragment} by {folders}")

    def landed(self, name, fragments):
        for fragment in fragments:
            is_first = fragment not in self.default_branch
            self.require("a fragment lands once", is_first, f"{fragment}, again by {name}")
            self.default_branch.append(fragment)

    def sent(self, directive, sender, name, session):
        self.directives[directive] = (sender, (name, session), self._tick(), self.host.now)

    def delivered(self, name, session, directives):
        for directive in directives:
            _, addressee, step, _ = self.directives[directive]
            # Without its receipt a clone cannot know.
            lost = self.clones[name].view_lost > self.deliveries.get(directive, self.step)
            may_repeat = lost and (("read", directive) not in self.on_remote or self.damaged > step)
            is_due = (name, session) == addressee and (
                directive not in self.deliveries or may_repeat
            )
            self.require("a directive is delivered once, to its addressee", is_due, directive)
            self.deliveries[directive] = self._tick()

    def _judge_messages(self):
        for directive, (sender, _, step, at) in self.directives.items():
            lost = self.clones[sender].view_lost > step
            is_gone = lost and (directive not in self.on_remote or self.damaged > step)
            # It lasts seven days, and two clocks may be two days apart.
            if not is_gone and self.host.now < at + 5 * DAY:
                self.require("a directive arrives", directive in self.deliveries, directive)

    def _clock(self, name):
        """The latest time that the clone's clock has shown."""
        return max(self.clones[name].highest_clock, self.host.now + self.clones[name].skew)

    def _tick(self):
        self.step += 1
        return self.step
