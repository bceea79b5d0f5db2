"""Where a change is placed among equal lines, and whose a moved line is."""

import pytest

from refcoord.lines import diff
from refcoord.lines.apply import apply_edit
from refcoord.lines.losses import put_back
from refcoord.lines.rebase import rebase
from refcoord.lines.weave import clashes, only, unchanged
from tests.support.sharing import dirty, stored

A, B = frozenset("a"), frozenset("b")
GO = 'package shop\n\nimport (\n\t"fmt"\n)\n\nfunc Old() {\n\tfmt.Println(1)\n}\n'
NEW_FUNCTION = "\nfunc New() {\n\tos.Exit(1)\n}\n"
IMPORTED = GO.replace('"fmt"\n', '"fmt"\n\t"os"\n')
ONE = "def one():\n    start()\n    finish()\n\n\n"
OTHERS = "def two():\n    a = 2\n    b = a\n    c = b\n    return c\n\n\n"
END = "main()\n"


def woven(base, *steps, deliberate=True):
    weave = unchanged(base.split("\n"))
    for author, text in steps:
        weave = apply_edit(weave, text.split("\n"), (author,), deliberate=deliberate)
    return weave


def share(weave, names):
    return "\n".join(only(weave, names))


@pytest.mark.parametrize("way", ["rescue", "stash"])
def test_work_that_vanishes_and_returns_is_committed_whole(solo, way):
    solo.commit({"shop.go": GO})
    agent = solo.agent()
    agent.replace("shop.go", '"fmt"\n', '"fmt"\n\t"os"\n')
    agent.replace("shop.go", "(1)\n}\n", "(1)\n}\n" + NEW_FUNCTION)
    solo.git("stash")
    agent.prompt()
    if way == "rescue":
        agent.refcoord("rescue")
    else:
        solo.git("stash", "pop")
    agent.refcoord("commit", "-m", "New")
    assert (stored(solo, "shop.go"), dirty(solo)) == (IMPORTED + NEW_FUNCTION, "")


def test_a_line_after_an_old_function_stays_at_top_level(solo):
    solo.commit({"shop.go": GO})
    first, second = solo.agent(), solo.agent()
    first.write("shop.go", IMPORTED + NEW_FUNCTION)
    second.edit("shop.go", "Println(1)\n}\n", "Println(1)\n}\nvar n = 1\n")
    second.refcoord("commit", "-m", "Count")
    assert stored(solo, "shop.go") == GO + "var n = 1\n"


@pytest.mark.parametrize("order", ["at once", "cut first", "copy first"])
def test_moving_a_function_with_anothers_line_stops_both_commits(solo, order):
    solo.commit({"m.py": ONE + OTHERS + END})
    first, second = solo.agent(), solo.agent()
    first.replace("m.py", "    finish()\n", "    check()\n    finish()\n")
    one = ONE.replace("    finish", "    check()\n    finish")
    steps = {
        "at once": [(one + OTHERS, OTHERS + one)],
        "cut first": [(one, ""), (END, one + END)],
        "copy first": [(END, one + END), (one + "def two", "def two")],
    }
    for old, new in steps[order]:
        if second.replace("m.py", old, new).denied:
            second.replace("m.py", old, new)
    assert solo.read("m.py") == OTHERS + one + END
    for agent in (first, second):
        assert "m.py" in agent.refcoord("commit", "-m", "Part", code=3).text


@pytest.mark.parametrize("deliberate", [True, False])
@pytest.mark.parametrize("line", ["    check()\n", ""], ids=["replaced", "removed"])
def test_a_change_that_moves_with_its_function_is_a_clash(deliberate, line):
    one = ONE.replace("    start()\n", line)
    steps = ("a", one + OTHERS + END), ("b", OTHERS + one + END)
    weave = woven(ONE + OTHERS + END, *steps, deliberate=deliberate)
    assert clashes(weave, A)
    assert clashes(weave, B)


def test_moving_a_function_past_anothers_line_is_no_clash():
    others = OTHERS.replace("a = 2", "a = 3")
    weave = woven(ONE + OTHERS + END, ("a", ONE + others + END), ("b", others + ONE + END))
    assert not clashes(weave, B)
    assert (share(weave, A), share(weave, B)) == (ONE + others + END, OTHERS + ONE + END)


def test_a_sorted_import_keeps_its_owner():
    added = GO.replace('"fmt"\n', '"fmt"\n\t"io"\n\t"bytes"\n')
    in_order = GO.replace('"fmt"\n', '"bytes"\n\t"fmt"\n\t"io"\n')
    weave = woven(GO, ("a", added), ("b", in_order), deliberate=False)
    assert (share(weave, A), share(weave, B)) == (in_order, GO)


def test_functions_appended_by_two_sessions_come_apart():
    second = NEW_FUNCTION.replace("New", "Newer")
    weave = woven(GO, ("a", IMPORTED + NEW_FUNCTION), ("b", IMPORTED + NEW_FUNCTION + second))
    assert (share(weave, A), share(weave, B)) == (IMPORTED + NEW_FUNCTION, GO + second)


def test_a_pull_leaves_an_appended_function_whole():
    weave = woven(GO, ("a", IMPORTED + NEW_FUNCTION))
    added = [text for mark, text, _ in rebase(weave, IMPORTED.split("\n")) if mark == "+"]
    assert "".join(f"{text}\n" for text in added) == NEW_FUNCTION


def test_a_slide_stays_inside_what_the_tool_quoted():
    old, new = ["x", "x", "x"], ["x", "x", "x", "x"]
    assert diff.hunks(old, new) == [(3, 3, 3, 4)]
    assert diff.hunks(old, new, [(0, 1, 0, 2)])[0][0] <= 1


@pytest.mark.parametrize(
    "changed",
    [ONE.replace("()", "( )") + END, ONE + "\n" + END, ONE[:-1] + END, END + ONE],
    ids=["spaces", "one more blank line", "one blank line less", "order"],
)
def test_a_change_of_layout_or_order_alone_is_rescued(solo, changed):
    solo.commit({"m.py": ONE + END})
    agent = solo.agent()
    agent.write("m.py", changed)
    solo.git("reset", "--hard")
    agent.refcoord("rescue")
    agent.refcoord("commit", "-m", "Tidy")
    assert stored(solo, "m.py") == changed


def test_a_formatter_that_drops_a_blank_line_of_a_change_loses_nothing(solo):
    solo.commit({"m.py": ONE + END})
    agent = solo.agent()
    agent.write("m.py", ONE + "\n" + OTHERS + END)
    solo.write("m.py", ONE + OTHERS + END)
    assert agent.prompt().silent


def test_a_scripts_blank_lines_go_with_its_function_and_a_formatters_with_the_neighbour():
    first = ("a", ONE + END)
    weave = woven(END, first, ("b", OTHERS + ONE + END), deliberate=False)
    assert (share(weave, A), share(weave, B)) == (ONE + END, OTHERS + END)
    weave = woven(END, first, ("b", ONE + "\n" + END), deliberate=False)
    assert (share(weave, A), share(weave, B)) == (ONE + "\n" + END, END)


def test_neighbouring_functions_keep_their_blank_lines_when_rescued_in_turn():
    second = NEW_FUNCTION.replace("New", "Newer")
    lost = woven(GO, ("a", GO + NEW_FUNCTION), ("b", GO + NEW_FUNCTION + second))
    for order in ("ab", "ba"):
        weave = woven(GO)
        for session in order:
            weave = put_back(weave, lost, session)
        assert weave == lost


def test_closing_lines_of_a_vanished_block_are_not_matched_with_another_blocks():
    closing = ["  return", "}", ""]
    old = ["gone {", *closing, "kept {", "  step", *closing]
    new = ["kept {", "  step", *closing, "added {", *closing]
    touched = [line for start, end, _, _ in diff.hunks(old, new) for line in old[start:end]]
    assert touched == ["gone {", *closing]
