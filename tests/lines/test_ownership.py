"""Ownership by line, against a model that knows every line's author."""

import random
from itertools import count

import pytest

from refcoord.core.model import Attribution
from refcoord.lines.credit import credit_written_lines
from refcoord.lines.diff import merge
from refcoord.lines.losses import put_back
from refcoord.lines.rebase import owners_of_staged, staged_with
from refcoord.lines.replay import FileOwnership, Step, replay
from refcoord.lines.weave import ADDED, REMOVED, clashes, only, unchanged, working_text
from tests.support.interleaving import Source, functions

A, B = frozenset("a"), frozenset("b")
NOBODY = Attribution(authors=("",), aware=("",))


def seen(text, by=NOBODY):
    return Step(at=0, text=text, by=by)


class File:
    """One file's committed text, working text and ownership."""

    def __init__(self, text):
        self.base = text.split("\n")
        self.work = list(self.base)
        self.ownership = FileOwnership(weave=unchanged(self.base), losses=[])
        self.steps = []

    def change(self, author, text, deliberate=True):
        """With no author, no hook sees it."""
        new = text.split("\n") if isinstance(text, str) else text
        if author:
            by = Attribution(authors=(author,), aware=(author,), call=author if deliberate else "")
            self.steps += [seen(self.work), seen(new, by)]
        self.work = new

    def replace(self, author, old, new, **options):
        self.change(author, "\n".join(self.work).replace(old, new), **options)

    @property
    def weave(self):
        replay(self.ownership, [*self.steps, seen(self.work)], self.base, "", 0)
        self.steps = []
        return self.ownership.weave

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
        assert owners_of_staged(file.weave, new) in ((), (session,))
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


@pytest.mark.parametrize("seed", range(100))
def test_functions_that_end_alike_stay_whole_and_their_owners(seed):
    chance, source = random.Random(seed), Source()
    file, sessions = File(source.text()), "abcdef"[: chance.randint(2, 6)]
    for session in [*chance.choices(sessions, k=25), *sessions]:
        source.change(session, chance)
        file.change(session, source.text())
        share = file.only(frozenset(session))
        assert functions(share) == functions(source.text([session]))
        assert file.ownership.losses == []
        if chance.random() < 0.3:
            file.base = share.split("\n")
            source.commit(session)


def test_an_undo_beside_anothers_change_leaves_nothing():
    file = File("one\ntwo\n")
    file.replace("a", "two\n", "")
    file.replace("b", "one\n", "")
    file.change("a", "two\n")
    assert (file.only(A), file.only(B)) == ("one\ntwo\n", "two\n")


def test_overwriting_more_than_a_few_lines_is_a_loss():
    file = File("top\n")
    file.change("a", "top\nalpha\nbeta\ngamma\n")
    file.change(None, "top\nsomething\nelse\nand\nmuch longer\n")
    assert file.weave
    assert [loss.session for loss in file.ownership.losses] == ["a"]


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
    both = [(1, (REMOVED, "x = 1", ("a", "b"))), (1, (ADDED, "x = 3", ("a", "b")))]
    assert clashes(file.weave, A) == clashes(file.weave, B) == both


@pytest.mark.parametrize("formatter", [None, "?b"])
def test_a_formatter_keeps_each_line_with_its_owner(formatter):
    file = File("import m\n")
    file.change("a", "import m\nf('a',1)\n")
    file.change("b", "import m\nf('a',1)\ng( 2 )\n")
    file.change(formatter, 'import m\nf(\n    "a",\n    1,\n)\ng(2)\n', deliberate=False)
    assert file.only(A) == 'import m\nf(\n    "a",\n    1,\n)\n'
    assert file.only(B) == "import m\ng(2)\n"
    assert file.ownership.losses == []


def test_ownership_survives_being_set_aside_and_brought_back():
    file = File("one\ntwo\n")
    file.replace("a", "one", "ONE")
    hidden = file.work
    file.change(None, file.base)
    assert file.only(A) == "one\ntwo\n"
    assert [loss.session for loss in file.ownership.losses] == ["a"]
    file.change(None, hidden)
    assert (file.only(A), file.ownership.losses) == ("ONE\ntwo\n", [])


def test_writes_that_overlap_in_time_keep_their_owners():
    file = File("one\ntwo\n")
    start = file.work
    file.replace("a", "one", "ONE")
    file.work = start
    file.replace("b", "two", "TWO")
    file.work = ["ONE", "TWO", ""]
    assert (file.only(A), file.only(B), file.ownership.losses) == ("ONE\ntwo\n", "one\nTWO\n", [])


def test_ownership_survives_a_pull_of_the_same_file():
    file = File("one\ntwo\nthree\n")
    file.replace("a", "three", "THREE")
    assert file.weave
    file.base = ["zero", "ONE", "two", "three", ""]
    file.change(None, "zero\nONE\ntwo\nTHREE\n")
    assert (file.only(A), file.ownership.losses) == ("zero\nONE\ntwo\nTHREE\n", [])


def test_a_stale_overwrite_is_a_loss_that_merges_back():
    file = File("one\ntwo\n")
    file.change("a", "one\nmine\ntwo\n")
    file.change("b", "one\ntwo\ntheirs\n")
    assert file.only(A) == "one\ntwo\n"
    [loss] = file.ownership.losses
    assert working_text(put_back(file.weave, loss.load_weave(), loss.session)) == [
        "one",
        "mine",
        "two",
        "theirs",
        "",
    ]


def test_anothers_staged_line_stays_staged_beside_ours():
    file = File("one\ntwo\nthree\n")
    file.replace("a", "one", "ONE")
    staged = file.work
    file.replace("a", "three", "THREE")
    file.replace("b", "two", "TWO")
    assert owners_of_staged(file.weave, staged) == ("a",)
    assert staged_with(file.weave, staged, B) == ["ONE", "TWO", "three", ""]


def test_merging_refuses_only_changes_to_one_line():
    assert merge(list("abc"), list("Xbc"), list("aYc")) == list("XYc")
    assert merge(list("abc"), list("Xbc"), list("Ybc")) is None
    assert merge(list("ab"), list("a1b"), list("a12b")) == list("a12b")


def test_merging_never_joins_two_whole_files():
    assert merge([], ["\0b1"], ["\0b2"]) is None
    assert merge([], ["one", ""], ["other", ""]) is None
    assert merge(["kept", ""], ["new", "kept", ""], []) is None


def test_making_a_file_binary_clashes_with_anothers_removal():
    file = File("one\ntwo\n")
    file.replace("a", "one\n", "")
    file.change("b", ["\0bimage"])
    assert clashes(file.weave, B)


def test_a_transcript_gives_a_session_only_what_shows_its_text():
    file = File("one\n")
    file.change(None, "the person's {\n}\none\n")
    assert only(credit_written_lines(file.weave, "a", "undone {\n}"), A) == file.base
