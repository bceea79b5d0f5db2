"""Sessions and a person at work in one tree, in a random order that a seed fixes.

Each activity is a generator, and the others may go on wherever it yields. Events go to the real
handlers, in this process.

What hooks cannot know is left out:
- a save by the person, or a write by another session's script, while a command that writes that
  very file has not reported its end;
- a save while a hook manager has set the file aside. No hook manager runs here.
"""

import os
import random
import time
from collections import Counter
from difflib import unified_diff
from itertools import count, takewhile
from operator import eq

from refcoord.actions.commit import Request, commit_changes
from refcoord.agent import events
from refcoord.agent.handlers import handle
from refcoord.clone.clone import open_around
from refcoord.clone.context import Context
from refcoord.clone.sessions import touch_session
from refcoord.core.errors import RefcoordError, RefusedError
from refcoord.core.model import Caller
from refcoord.lines.answers import Answer
from refcoord.lines.intent import Intent, Replacement
from refcoord.lines.journal import FileJournal
from refcoord.lines.journal_files import load_history
from refcoord.lines.question import QuestionError
from refcoord.lines.weave import ADDED
from tests.support.planned_source import Source, functions
from tests.support.sharing import stored

PERSON = "person"


class BusyTree:
    def __init__(self, checkout, seed):
        self.checkout = checkout
        self.chance = random.Random(seed)
        self.sessions = list("abc"[: 2 + seed % 2])
        self.sources = {"one.c": Source(), "two.c": Source()}
        self.outcomes = Counter()
        self._seen = {path: set() for path in self.sources}
        self._call_ids = map(str, count())
        # The calls whose commands are really running, and the ones that may write a file.
        self._running = {}
        self._writers = {}
        self._set_aside = set()
        checkout.commit({path: source.text() for path, source in self.sources.items()})
        self.clone = open_around(str(checkout.path))

    def run(self, steps):
        kinds = {self.edit: 8, self.command: 5, self.save: 3, self.wipe: 1, self.commit: 3}
        active = []
        for _ in range(steps):
            if len(active) < 4 and self.chance.random() < 1 / (1 + len(active)):
                [kind] = self.chance.choices(list(kinds), list(kinds.values()))
                active.append(kind(*map(self.chance.choice, (self.sessions, list(self.sources)))))
            self._advance(active)
        while active:
            self._advance(active)
        for session in self.sessions:
            list(self.commit(session, None))
        self._check_that_no_line_is_lost()

    def edit(self, session, path):
        """Call an editing tool. It may be turned down, and its second hook may never run."""
        source, caller = self.sources[path], self._caller(session)
        change = source.plan(session, self.chance)
        before, after = source.text(), source.text(change)
        old, new = _quote(before, after) if self.chance.random() < 0.7 else (before, after)
        quotes = {"replacements": (Replacement(old=old, new=new),)}
        said = {"content": after} if old == before else quotes
        place = str(self.checkout.path / path)
        call = {"files": (place,), "call_id": next(self._call_ids)}
        if not self._ask(events.BEFORE_WRITE, caller, intents={place: Intent(**said)}, **call):
            return
        self._note_seen(path)
        yield
        found = source.text()
        fits = found == before if old == before else found.count(old) == 1
        if self._happens(0.15) or not fits or found.replace(old, new) != source.text(change):
            return
        self._make(path, change)
        yield
        if not self._happens(0.25):
            intent = Intent(**said, original=found if self._happens(0.5) else None)
            self._send(events.AFTER_WRITE, caller, intents={place: intent}, **call)
            self._note_seen(path)

    def command(self, session, path):
        """Run tests, or a script that changes a file with or without naming it."""
        caller = self._caller(session)
        script = self.chance.choice(["pytest", "make generate", f"sed -i -f fix.sed {path}"])
        call = {"script": script, "call_id": next(self._call_ids)}
        writes = script != "pytest"
        if writes and any(p == path and s != session for s, p in self._writers.values()):
            return
        if not self._ask(events.BEFORE_COMMAND, caller, **call):
            return
        self._note_seen(*self.sources)
        self._running[call["call_id"]] = session
        if writes:
            self._writers[call["call_id"]] = (session, path)
        yield
        is_turned_down = self._happens(0.1)
        if writes and not is_turned_down:
            self._make(path, self.sources[path].plan(session, self.chance))
            yield
        del self._running[call["call_id"]]
        if is_turned_down or self._happens(0.15):
            while session in self._running.values():
                yield
            self._send(events.SUBAGENT_END if caller.subagent else events.STOP, caller)
        else:
            self._send(events.AFTER_COMMAND, caller, **call)
            self._note_seen(*self.sources)
        self._writers.pop(call["call_id"], None)

    def save(self, _session, path):
        """Let the person change a file in an editor."""
        yield from self._until_no_command_writes(path)
        self._make(path, self.sources[path].plan(PERSON, self.chance))

    def wipe(self, _session, path):
        """Let the person take all changes out of a file, and mostly bring them back later."""
        yield from self._until_no_command_writes(path)
        if path in self._set_aside:
            return
        self._set_aside.add(path)
        changes = self.sources[path].work_of()
        self._make(path, *changes, is_made=False)
        for _ in range(self.chance.randint(1, 4)):
            yield
        yield from self._until_no_command_writes(path)
        if not self._happens(0.2):
            self._make(path, *changes)
        self._set_aside.remove(path)

    def commit(self, session, _path):
        """Commit a session's work, and check that the commit holds exactly that."""
        while session in self._running.values():
            yield
        for subagent in ("x", "y"):
            self._send(events.SUBAGENT_END, Caller(name=session, subagent=subagent))
        actor = touch_session(self.clone, Caller(name=session, client="claude"), time.time())
        context = Context(
            clone=self.clone, actor=actor, now=time.time(), folder=self.clone.tree.root
        )
        self._log("commit", session)
        try:
            self._commit_share(context, None)
        except QuestionError as question:
            self.outcomes["asked"] += 1
            answers = {self._true_answer(session, doubt) for doubt in question.doubts}
            if len(answers) > 1 or None in answers:
                self._commit_everything()
                return
            self._log("  answer", *answers)
            self._commit_share(context, *answers)
        except RefusedError as refusal:  # two parties have changed one line
            self._log("  refused:", refusal)
            self.outcomes["refused"] += 1
            self._commit_everything()
            return
        self.outcomes["checked"] += 1
        for path, source in self.sources.items():
            found, wanted = stored(self.checkout, path), source.committed_with(session)
            assert functions(found) == functions(wanted), _difference(wanted, found)
            assert self.checkout.read(path) == source.text()
            source.commit(session)

    def _commit_share(self, context, answer):
        try:
            commit_changes(context, Request("Work", answer=answer))
        except RefcoordError as error:
            if "no changes to commit" not in str(error):
                raise

    def _true_answer(self, session, doubt):
        """Say whether these lines are the session's. None if only some are, or nobody can tell."""
        source = self.sources[doubt.path]
        wanted = source.committed_with(session).split("\n")
        are_own = {
            (text in wanted) == (mark == ADDED)
            for mark, text, _ in doubt.lines
            if any(map(str.isdigit, text))
        }
        return {(True,): Answer.WITH, (False,): Answer.WITHOUT}.get(tuple(are_own))

    def _commit_everything(self):
        self.checkout.git("commit", "-am", "Everything")
        for source in self.sources.values():
            source.commit()

    def _check_that_no_line_is_lost(self):
        for path, seen in self._seen.items():
            journal = FileJournal(self.clone.tree, path)
            texts = [journal.store.get(kept.version.id).decode() for kept in load_history(journal)]
            texts += [self.checkout.read(path), self.checkout.git("log", "-p", "--", path).out]
            everything = "".join(texts)
            assert [line for line in seen if line not in everything] == []

    def _advance(self, active):
        activity = self.chance.choice(active)
        try:
            next(activity)
        except StopIteration:
            active.remove(activity)

    def _until_no_command_writes(self, path):
        while any(written == path for _, written in self._writers.values()):
            yield

    def _happens(self, probability):
        return self.chance.random() < probability

    def _caller(self, session):
        subagent = self.chance.choice(["", "", "x", "y"])
        return Caller(name=session, client="claude", subagent=subagent)

    def _ask(self, kind, caller, **facts):
        """Send a first hook. Like a real agent, it tries again when stopped once."""
        return any(not self._send(kind, caller, **facts).refusal for _ in range(2))

    def _send(self, kind, caller, **facts):
        self._log(kind, caller.name, caller.subagent, facts.get("call_id"), facts.get("script"))
        return handle(events.Event(kind=kind, caller=caller, folder=self.clone.tree.root, **facts))

    def _make(self, path, *changes, is_made=True):
        before = self.sources[path].text().split("\n")
        for change in changes:
            change.is_made = is_made
        text = self.sources[path].text()
        self._wait_for_the_next_tick()
        self.checkout.write(path, text)
        self._log("  write", path, [c.author for c in changes], {*before} ^ {*text.split("\n")})

    def _wait_for_the_next_tick(self):
        """Let the file system's coarse clock pass the last hook, as a process's exit would."""
        now, probe = time.time(), self.checkout.machine.home / "tick"
        probe.touch()
        while os.stat(probe).st_mtime <= now:
            time.sleep(0.001)
            probe.touch()

    def _note_seen(self, *paths):
        for path in paths:
            self._seen[path].update(self.sources[path].text().split("\n"))

    def _log(self, *words):
        """Tell the story, which pytest shows if a check fails."""
        print(*filter(None, words))


def _difference(wanted, found):
    return "".join(unified_diff(wanted.splitlines(True), found.splitlines(True), "wanted", "found"))


def _common_start(old, new):
    return len(list(takewhile(bool, map(eq, old, new))))


def _quote(before, after):
    """The fewest whole lines that an editing tool must replace, so that they occur only once."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    while before.count(quoted := "".join(old[head : len(old) - tail])) != 1:
        head, tail = max(head - 1, 0), max(tail - 1, 0)
    return quoted, "".join(new[head : len(new) - tail])
