"""Ownership by line, against a model that knows every line's author."""

import random
from itertools import count

import pytest

from refcoord.rules.diffs import merge
from refcoord.rules.rebasing import carried, staged_with
from refcoord.rules.sheets import Sheet, Step, fold, restored
from refcoord.rules.weave import ADDED, clashes, only, unchanged

A, B = frozenset("a"), frozenset("b")


class File:
    """One file's committed text, working text and sheet."""

    def __init__(self, text):
        self.base = text.split("\n")
        self.work = list(self.base)
        self.sheet = Sheet(weave=unchanged(self.base), losses=[])
        self.steps = []

    def change(self, author, text, deliberate=True):
        """With no author, no hook sees it."""
        new = text.split("\n") if isinstance(text, str) else text
        if author:
            self.steps.append(
                Step(author=author, before=self.work, after=new, deliberate=deliberate)
            )
        self.work = new

    def replace(self, author, old, new, **options):
        self.change(author, "\n".join(self.work).replace(old, new), **options)

    @property
    def weave(self):
        fold(self.sheet, self.steps, self.base, self.work, "", 0)
        self.steps = []
        return self.sheet.weave

    def only(self, names):
        return "\n".join(only(self.weave, names))


@pytest.mark.parametrize("seed", range(300))
def test_no_commit_holds_a_foreign_line_and_none_is_lost(seed):
    chance, numbers = random.Random(seed), count()
    file = File("".join(f"base {n}\n" + "\n" * (n % 3 == 0) for n in range(8)))
    sessions = "abcdef"[: chance.randint(2, 6)]
    added, removed = {}, {}

    def commit(session):
        new = only(file.weave, frozenset(session))
        assert {added[t] for t in set(new) - set(file.base) - {""}} <= {session}
        assert {removed[t] for t in set(file.base) - set(new) - {""}} <= {session}
        assert carried(file.weave, new) in ((), (session,))
        file.base = new

    for _ in range(40):
        session, work = chance.choice(sessions), list(file.work)
        free = [i for i, t in enumerate(work) if t and (t in file.base or added[t] == session)]
        if chance.random() < 0.2:
            commit(session)
            continue
        new = [f"line {next(numbers)}" for _ in range(chance.randint(0, 3))]
        added |= dict.fromkeys(new, session)
        if free and chance.random() < 0.5:
            place = chance.choice(free)
            removed[work.pop(place)] = session
        else:
            place = chance.randrange(len(work))
            new = [""] * chance.randint(0, 1) + new
        file.change(session, work[:place] + new + work[place:])
    for session in chance.sample(sessions, len(sessions)):
        commit(session)
    assert file.base == file.work


def test_blocks_that_begin_alike_stay_whole():
    file = File("top\n")
    file.change("a", "top\n@test\ndef a(): pass\n")
    file.change("b", "top\n@test\ndef b(): pass\n@test\ndef a(): pass\n")
    assert (file.only(A), file.only(B)) == (
        "top\n@test\ndef a(): pass\n",
        "top\n@test\ndef b(): pass\n",
    )


def test_changing_anothers_uncommitted_line_is_a_clash_for_both():
    file = File("x = 1\ny = 1\n")
    file.replace("a", "x = 1", "x = 2")
    file.replace("b", "x = 2", "x = 3")
    assert clashes(file.weave, A) == clashes(file.weave, B) == [(1, (ADDED, "x = 3", ("a", "b")))]


@pytest.mark.parametrize("formatter", [None, "?b"])
def test_a_formatter_keeps_each_line_with_its_owner(formatter):
    file = File("import m\n")
    file.change("a", "import m\nf('a',1)\n")
    file.change("b", "import m\nf('a',1)\ng( 2 )\n")
    file.change(formatter, 'import m\nf(\n    "a",\n    1,\n)\ng(2)\n', deliberate=False)
    assert file.only(A) == 'import m\nf(\n    "a",\n    1,\n)\n'
    assert file.only(B) == "import m\ng(2)\n"
    assert file.sheet.losses == []


def test_ownership_survives_being_set_aside_and_brought_back():
    file = File("one\ntwo\n")
    file.replace("a", "one", "ONE")
    hidden = file.work
    file.change(None, file.base)
    assert file.only(A) == "one\ntwo\n"
    assert [loss.session for loss in file.sheet.losses] == ["a"]
    file.change(None, hidden)
    assert (file.only(A), file.sheet.losses) == ("ONE\ntwo\n", [])


def test_writes_that_overlap_in_time_keep_their_owners():
    file = File("one\ntwo\n")
    start = file.work
    file.replace("a", "one", "ONE")
    file.work = start
    file.replace("b", "two", "TWO")
    file.work = ["ONE", "TWO", ""]
    assert (file.only(A), file.only(B), file.sheet.losses) == ("ONE\ntwo\n", "one\nTWO\n", [])


def test_ownership_survives_a_pull_of_the_same_file():
    file = File("one\ntwo\nthree\n")
    file.replace("a", "three", "THREE")
    assert file.weave
    file.base = ["zero", "ONE", "two", "three", ""]
    file.change(None, "zero\nONE\ntwo\nTHREE\n")
    assert (file.only(A), file.sheet.losses) == ("zero\nONE\ntwo\nTHREE\n", [])


def test_a_stale_overwrite_is_a_loss_that_merges_back():
    file = File("one\ntwo\n")
    file.change("a", "one\nmine\ntwo\n")
    file.change("b", "one\ntwo\ntheirs\n")
    assert file.only(A) == "one\ntwo\n"
    [loss] = file.sheet.losses
    assert restored(loss, file.work) == ["one", "mine", "two", "theirs", ""]


def test_anothers_staged_line_stays_staged_beside_ours():
    file = File("one\ntwo\nthree\n")
    file.replace("a", "one", "ONE")
    staged = file.work
    file.replace("a", "three", "THREE")
    file.replace("b", "two", "TWO")
    assert carried(file.weave, staged) == ("a",)
    assert staged_with(file.weave, staged, B) == ["ONE", "TWO", "three", ""]


def test_merging_refuses_only_changes_to_one_line():
    assert merge(list("abc"), list("Xbc"), list("aYc")) == list("XYc")
    assert merge(list("abc"), list("Xbc"), list("Ybc")) is None
    assert merge(list("ab"), list("a1b"), list("a12b")) == list("a12b")
