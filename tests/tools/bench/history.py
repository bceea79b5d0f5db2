"""Real commits, made again by interleaved sessions in one tree: is each commit exact?

Git is the oracle. The cases of a batch are files of one scratch tree, and so share git's processes.
"""

import os
import random
import time
import uuid
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from refcoord.actions.commit import Request, commit_changes
from refcoord.clone.clone import open_around
from refcoord.clone.context import Context
from refcoord.clone.sessions import touch_session
from refcoord.core.errors import REFUSED, RefcoordError, RefusedError
from refcoord.core.model import Caller, Target
from refcoord.git.status import dirty_files
from refcoord.lines.after_command import command_ends, command_starts
from refcoord.lines.intent import Intent, Replacement
from refcoord.lines.record import after_edit, before_edit
from refcoord.view.commands import Effects
from tests.support.world import World
from tests.tools.bench.history_cases import find_cases, split_lines

WAYS = EDITS, WRITES, SCRIPTS, STASH, RESCUE = "edits", "writes", "scripts", "stash", "rescue"
# Edits again, with each file committed by a process of the real `refcoord commit`.
COMMAND_LINE = "command line"
OUTCOMES = EXACT, ASKED, WRONG, NOT_REACHED = "exact", "asked", "WRONG", "not reached"
_BATCH = 25
_ONE_IN_BY_COMMAND_LINE = 60


def run(scratch, scripts, repositories, most="300", kind="apart"):
    print("\n| Repository | Way | Commits | " + " | ".join(OUTCOMES) + " |")
    print("|---|---|" + "--:|" * (len(OUTCOMES) + 1))
    failures = []
    for number, repository in enumerate(repositories.split(",")):
        results = measure(World(scratch / str(number), scripts), repository, int(most), kind)
        name = "/".join(Path(repository).resolve().parts[-2:])
        for way, found in results.items():
            counts = Counter(outcome for outcome, _ in found)
            cells = " | ".join(str(counts[outcome]) for outcome in OUTCOMES)
            print(f"| {name} | {way} | {len(found)} | {cells} |", flush=True)
            failures += [f"- {o}: {name}, {way}, {at}" for o, at in found if o in (ASKED, WRONG)]
    print("", *failures, sep="\n")


def measure(world, repository, most, kind="apart"):
    """By way, the outcome of each commit and where in the history it is. A case goes one way."""
    world.root.mkdir(parents=True, exist_ok=True)
    cases = find_cases(repository, world.root, most, kind)
    sample = len(cases) // _ONE_IN_BY_COMMAND_LINE + 1
    shares = {way: cases[sample + i :: len(WAYS)] for i, way in enumerate(WAYS)}
    shares[COMMAND_LINE] = cases[:sample]
    return {
        way: [
            result
            for first in range(0, len(share), _BATCH)
            for result in play(world, share[first : first + _BATCH], way)
        ]
        for way, share in shares.items()
    }


def play(world, cases, way):
    checkout = world.repository(folder=uuid.uuid4().hex)
    files = {f"case{n}{Path(case.path).suffix}": case for n, case in enumerate(cases)}
    checkout.commit({path: case.text([]) for path, case in files.items()})
    checkout.configure("[sync]\nbackground = false\n")
    checkout.commit({".refcoord/config.toml": ""})
    with patch.dict(os.environ, checkout.machine.env, clear=True):
        tree = SharedTree(checkout, files, way)
        try:
            tree.work()
            return tree.commit()
        finally:
            tree.clone.db.close()


class SharedTree:
    """Three sessions, each of which makes at most one real change to each file."""

    def __init__(self, checkout, files, way):
        self.checkout = checkout
        self.files = files
        self.way = way
        self.clone = open_around(str(checkout.path))
        callers = [Caller(name=name, client="claude") for name in "abc"]
        self.actors = [touch_session(self.clone, caller, time.time()) for caller in callers]
        # Shuffled, so that the order of edits and of commits is not that of the history.
        self.changes = {}
        for path, case in files.items():
            changes = list(zip(case.commits, case.changes, strict=True))
            random.Random(case.commits[0]).shuffle(changes)
            self.changes[path] = dict(zip("abc", changes, strict=False))
        self.made = {path: [] for path in files}

    def context(self, actor):
        return Context(clone=self.clone, actor=actor, now=time.time(), folder=self.clone.tree.root)

    def work(self):
        """Each session makes half of its hunks, and then each makes the rest."""
        for half in (0, 1):
            for actor in self.actors:
                due = {
                    path: hunks
                    for path, changes in self.changes.items()
                    if (hunks := changes.get(actor.session, ("", []))[1][half::2])
                }
                if self.way == SCRIPTS:
                    self.run_script(actor, due)
                elif self.way == WRITES or (self.way in (STASH, RESCUE) and half):
                    self.write_files(actor, due)
                else:
                    self.edit_files(actor, due)
        if self.way == STASH:
            for words in (["stash"], ["stash", "pop"]):
                effects = Effects(named=[], inline=[], may_remove_lines=True)
                self.command(self.actors[0], effects, lambda w=words: self.checkout.git(*w))
        if self.way == RESCUE:
            self.checkout.git("reset", "--hard")
            for actor in self.actors:
                self.checkout.refcoord("--session", actor.session, "rescue")

    def advance(self, path, hunks):
        self.made[path] += hunks
        return self.files[path].text(self.made[path])

    def use_tool(self, actor, path, intent, content):
        call = uuid.uuid4().hex
        before_edit(self.context(actor), path, intent, call)
        self.checkout.write(path, content)
        after_edit(self.context(actor), path, intent, call)

    def write_files(self, actor, due):
        for path, hunks in due.items():
            content = self.advance(path, hunks)
            self.use_tool(actor, path, Intent(content=content.decode(errors="replace")), content)

    def edit_files(self, actor, due):
        for path, hunks in due.items():
            for hunk in hunks:
                replacement = _quote(self.files[path], self.made[path], hunk)
                content = self.advance(path, [hunk])
                self.use_tool(actor, path, Intent(replacements=(replacement,)), content)

    def run_script(self, actor, due):
        def rewrite():
            for path, hunks in due.items():
                self.checkout.write(path, self.advance(path, hunks))

        self.command(actor, Effects(named=list(due), inline=[]), rewrite)

    def command(self, actor, effects, action):
        call = uuid.uuid4().hex
        command_starts(self.context(actor), (call, "script"), effects, dirty_files(self.clone.git))
        time.sleep(0.02)  # file times lag behind the clock, and no real command starts at once
        action()
        command = self.clone.commands.find(actor, self.clone.tree.name, call, "script")
        command_ends(self.context(actor), command)

    def commit(self):
        """Commit session by session. A file drops out at its first commit that is not exact."""
        results = []
        landed = {path: [] for path in self.files}
        for actor in self.actors:
            due = {p: c[actor.session] for p, c in self.changes.items() if actor.session in c}
            asked = self.commit_files(actor, [path for path in due if path in landed])
            for path, (commit, hunks) in due.items():
                case = self.files[path]
                if path not in landed:
                    outcome = NOT_REACHED
                elif path in asked:
                    outcome = ASKED
                else:
                    landed[path] += hunks
                    found = self.clone.git.raw("cat-file", "blob", f"HEAD:{path}")
                    outcome = EXACT if found == case.text(landed[path]) else WRONG
                if outcome != EXACT:
                    landed.pop(path, None)
                results.append((outcome, f"{commit} {case.path}"))
        return results

    def commit_files(self, actor, paths):
        """Commit these files, and return those for which refcoord would not."""
        if self.way == COMMAND_LINE:
            command = ("--session", actor.session, "commit", "-m", "Work")
            codes = {path: self.checkout.refcoord(*command, path, code=None).code for path in paths}
            return {path for path, code in codes.items() if code == REFUSED}
        if not paths:
            return set()
        try:
            targets = [Target(kind="file", text=path) for path in paths]
            commit_changes(self.context(actor), Request("Work", targets))
        except RefusedError:
            if len(paths) == 1:
                return set(paths)
            return self.commit_files(actor, paths[::2]) | self.commit_files(actor, paths[1::2])
        except RefcoordError as error:  # as when it finds nothing to commit, which counts as wrong
            print(f"<!-- {error} -->")
        return set()


def _quote(case, made, hunk):
    """The hunk as an agent would put it: with as few lines around it as make it unique."""
    lines = split_lines(case.text(made))
    text = b"".join(lines)
    shift = sum(len(other.lines) - (other.end - other.start) for other in made if other < hunk)
    first = start = hunk.start + shift
    last = end = hunk.end + shift
    is_upward = len(hunk.lines) % 2
    while not (old := b"".join(lines[first:last])) or text.find(old) != text.rfind(old):
        if is_upward:
            first = max(first - 1, 0)
        else:
            last = min(last + 1, len(lines))
        is_upward = not is_upward
    new = b"".join([*lines[first:start], *hunk.lines, *lines[end:last]])
    return Replacement(old=old.decode(errors="replace"), new=new.decode(errors="replace"))
