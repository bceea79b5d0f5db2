"""The month's workload: people, their sessions, and what hooks and git would record of them.

Each activity is a generator that yields how long it pauses.
"""

import heapq
import itertools

from refcoord.claims.local import Request, claim_locally
from refcoord.conflicts.ranges import Side, spell
from refcoord.core import limits
from refcoord.core.limits import DAY, HOUR, MINUTE
from refcoord.core.model import AGENT, OPEN, RELEASED, UNMERGED, Actor, Edit, Session
from refcoord.core.paths import guess_target
from refcoord.core.policy import is_due_for_renewal
from refcoord.core.work import Hunk

MONDAY = 1_799_020_800
DAY_STARTS, DAY_ENDS = 9 * HOUR, 17 * HOUR
SESSIONS = 4
CLAIMING, KILLED, NEVER_MERGED, COMMITTING = 0.1, 0.05, 0.05, 0.3
# The share of edits that go to files which everyone changes, and the number of those.
SHARING, SHARED_FILES = 0.1, 50
FILE_LINES, HUNK_LINES = 300, 20


class Agenda:
    def __init__(self):
        self.now = MONDAY
        self._queue, self._order = [], itertools.count()

    def at(self, time, action):
        heapq.heappush(self._queue, (time, next(self._order), action))

    def start(self, activity):
        if (pause := next(activity, None)) is not None:
            self.at(self.now + pause, lambda: self.start(activity))

    def run_until(self, end):
        while self._queue and self._queue[0][0] < end:
            self.now, _, action = heapq.heappop(self._queue)
            action()
        self.now = end


def working_day(member, day):
    """On Mondays everybody starts within five minutes, as after a meeting."""
    chance, agenda = member.chance, member.agenda
    late = chance.uniform(0, 5 * MINUTE) if day % 7 == 0 else chance.gauss(0, 30 * MINUTE)
    yield DAY_STARTS + late
    member.tidy()
    for _ in range(SESSIONS):
        agenda.start(_one_terminal(member, agenda.now + DAY_ENDS - DAY_STARTS))
        yield chance.uniform(1, 10) * MINUTE


def _one_terminal(member, closing):
    chance, agenda = member.chance, member.agenda
    while agenda.now < closing - 15 * MINUTE:
        yield from Work(member).run(min(closing, agenda.now + chance.uniform(1.5, 4) * HOUR))
        yield chance.uniform(0, 5) * MINUTE


class Work:
    """One session, on a branch of its own."""

    def __init__(self, member):
        self.member, self.view, self.chance = member, member.view, member.chance
        name = f"agent-{self.chance.getrandbits(32):08x}"
        self.actor = Actor(session=name, kind=AGENT)
        self.owner = {"session": name, "session_kind": AGENT, "branch": f"feature/{name}"}
        self.session = Session(
            **self.owner, client="claude", started=self.now, seen=0, live_until=0
        )
        self.folder = f"src/module_{self.chance.getrandbits(24):06x}"
        self.base = self.chance.randbytes(20).hex()
        # The lines of each file that it has changed since its last push.
        self.lines = {}
        self.open = {}
        self.unpushed = {}
        self.paths = set()
        self.claims = []
        self.resumed = self.now

    @property
    def now(self):
        return int(self.member.agenda.now)

    def run(self, until):
        chance = self.chance
        self._touch()
        yield chance.uniform(10, 40)
        if chance.random() < CLAIMING:
            self._claim()
        while True:
            self._touch()
            for _ in range(chance.randint(0, 3)):
                yield chance.uniform(20, 120)
                if chance.random() < SHARING:
                    self._edit(f"src/shared/part_{chance.randrange(SHARED_FILES)}.py")
                else:
                    self._edit(f"{self.folder}/component_{chance.randrange(8)}.py")
            if chance.random() < COMMITTING:
                self._commit()
            self._touch(idle=True)
            pause = chance.expovariate(1 / (15 * MINUTE))
            if self.now + pause > until:
                break
            yield pause
        yield max(until - self.now, 0)
        if chance.random() >= KILLED:
            self._end()
        self.member.agenda.start(self._afterwards())

    def _touch(self, idle=False):
        session, now = self.session, self.now
        if now >= session.live_until:
            self.resumed = now
        session.seen, session.live_until, session.idle = now, now + limits.SESSION_LAPSES, idle
        self.view.sessions.put([session])
        due = [claim for claim in self.claims if is_due_for_renewal(claim, self.actor, now)]
        for claim in due:
            self.view.claims.renew(claim, limits.AGENT_CLAIM, now)
        self.member.note(session, claims=bool(due))

    def _claim(self):
        request = Request(targets=[guess_target(self.folder + "/")], lifetime=limits.AGENT_CLAIM)
        claim_locally(self.view, self.actor, request, self.now)
        self.member.note(self.session, claims=True)
        self.claims = self.view.claims.of_session(self.actor.session)

    def _edit(self, path):
        if path not in self.open:
            self.member.note_edit(self.actor.session, self.resumed)
        start = self.chance.randrange(FILE_LINES)
        hunk = Hunk(start=start, end=start + self.chance.randint(1, HUNK_LINES))
        self.member.note_change(self.owner["branch"], path, hunk)
        self.paths.add(path)
        self.lines.setdefault(path, set()).update(range(hunk.start, hunk.end))
        ranges = _spelled(self.lines[path])
        self.open[path] = Edit(
            **self.owner, path=path, state=OPEN, at=self.now, base=self.base, ranges=ranges
        )
        self.view.disclosure.allow_paths([path], self.now)
        self.view.edits.put([self.open[path]])
        self._touch()

    def _commit(self):
        commit = self.chance.randbytes(20).hex()
        for path, edit in self.open.items():
            self.view.edits.drop(edit)
            edit.state = UNMERGED
            edit.commit_id = commit
            self.unpushed[path] = edit
        self.view.edits.put(list(self.open.values()))
        self.open = {}

    def _push(self):
        """From here on the remote tells of the work, and presence does not."""
        self._commit()
        for edit in self.unpushed.values():
            self.view.edits.drop(edit)
        self.unpushed = {}
        self.lines = {}
        self.base = self.chance.randbytes(20).hex()

    def _end(self):
        self._push()
        self.session.ended, self.session.live_until = True, 0
        self.view.sessions.put([self.session])
        for claim in self.view.claims.of_session(self.actor.session):
            held = sorted(path for path in self.paths if path.startswith(self.folder))
            self.view.edits.put([self._released(path) for path in held])
            disclosure = self.view.disclosure
            disclosure.set_pushed_commits(
                edit.commit_id for edit in self.view.edits.own() if edit.state == RELEASED
            )
            self.view.claims.end(claim, "session-ended", self.now)
        self.member.note(self.session, claims=bool(self.claims))

    def _released(self, path):
        marks = self.chance.randbytes(24).hex(" ", 8)
        return Edit(
            **self.owner, path=path, state=RELEASED, at=self.now, commit_id=self.base, marks=marks
        )

    def _afterwards(self):
        """The next presence tells of these, so they wake nobody."""
        if self.open or self.unpushed:
            yield DAY  # somebody finds what a killed session left
            self._push()
        is_merged = self.chance.random() >= NEVER_MERGED
        yield self.chance.expovariate(1 / DAY) if is_merged else limits.HISTORY_KEPT
        self.member.figures.conflicts.forget(self.owner["branch"], self.paths)


def _spelled(lines):
    starts = sorted(line for line in lines if line - 1 not in lines)
    ends = sorted(line + 1 for line in lines if line + 1 not in lines)
    return spell(Side(hunks=[Hunk(start=a, end=b) for a, b in zip(starts, ends, strict=True)]))
