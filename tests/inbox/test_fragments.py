"""Directives against Markdown, without any git."""

import random

import pytest

from refcoord.inbox.fragments import FragmentError, apply_instructions, parse_fragment
from refcoord.inbox.from_edit import fragment_for
from refcoord.inbox.markdown import Document, structure
from refcoord.lines.diff import hunks

TRACKER = """\
# Work

## Open

| Id | Title |
|---|---|
| 1 | a \\| b |

```md
## Done
| x |
|---|
```

Café notes
----------

- first

## Done

### Twice

### Twice
"""
ROW, ITEM = "| 1 | a \\| b |\n", "- first\n"


def fold(fragment, text=TRACKER):
    return apply_instructions(Document(text), parse_fragment(fragment)).text()


@pytest.mark.parametrize(
    ("fragment", "old", "new"),
    [
        ("@@ row: Open\n| 2 | c \\| d |", ROW, ROW + "| 2 | c \\| d |\n"),
        ("@@ row: ## Open\n\n| 2 | c |\n\n| 3 | d |\n", ROW, ROW + "| 2 | c |\n| 3 | d |\n"),
        ("@@ section: Café notes\n- second", ITEM, ITEM + "- second\n"),
        ("@@ section: Cafe\u0301 NOTES\nText.", ITEM, ITEM + "\nText.\n"),
        ("@@ section: Open\n```\n@@ row: no\n```", "```\n\nC", "```\n\n```\n@@ row: no\n```\n\nC"),
        ("@@ replace: - first\n- one\n- two", ITEM, "- one\n- two\n"),
        ("@@ note: why\n@@ replace: - first", ITEM, ""),
        ("  @@ Replace: - first  \n  - one\n", ITEM, "- one\n"),
        ("@@ replace: - first\n### New\n@@ section: New\nx", ITEM, "### New\n\nx\n"),
    ],
)
def test_a_directive_changes_its_place_and_nothing_else(fragment, old, new):
    assert fold(fragment) == TRACKER.replace(old, new)


def test_a_section_ends_after_its_subsections():
    assert fold("@@ section: Done\nLast.") == TRACKER + "\nLast.\n"


@pytest.mark.parametrize(
    ("fragment", "line", "cause"),
    [
        ("@@ section: Missing\nx", 1, "not in the file"),
        ("@@ section: ### Open\nx", 1, "not in the file"),
        ("@@ section: Twice\nx", 1, "ambiguous"),
        ("@@ replace: ### Twice\nx", 1, "ambiguous"),
        ("@@ replace: - firs\nx", 1, "not in the file"),
        ("@@ row: Open\n| 2 | ok |\n| 3 | a | b |", 3, "3 columns and the table 2"),
        ("@@ replace: | 1 | a \\| b |\n| 1 |", 2, "1 column and the table 2"),
        ("@@ row: Open\n# Heading", 2, "no table row"),
        ("@@ row: Done\n| x |", 1, "no table"),
        ("loose\n@@ section: Open\nx", 1, "no anchor"),
        ("@@ section: Open\nx\n@@ note: why\nloose", 4, "no anchor"),
        ("@@ section: Open\n", 1, "no text follows"),
        ("@@ section Open\nx", 1, "incomplete"),
        ("@@ append: Open\nx", 1, "no instruction"),
        ("@@ note: only", 1, "changes nothing"),
        ("@@ section: Café notes\n```", 1, "swallow a heading"),
        ("@@ section: Open\n\x1b[2J", 2, "control character"),
        ("@@ section: Open\n" + "x" * 70_000, 1, "Split it"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fragment_that_would_need_a_guess_is_refused(fragment, line, cause):
    with pytest.raises(FragmentError, match=f"line {line}: .*{cause}"):
        fold(fragment)


SAVED_AS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "blank lines": lambda text: "\n\n" + text + "\n\n",
}
EVERY_KIND = "@@ row: Open\n| 2 | é |\n@@ replace: - first\n- one\n@@ section: # Work\nEnd.\n"


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them_give_the_clean_result(saved):
    assert fold(saved(EVERY_KIND)) == fold(EVERY_KIND)
    assert fold(EVERY_KIND, saved(TRACKER)) == saved(fold(EVERY_KIND))


def test_trailing_spaces_do_not_hide_an_anchor():
    spaced = fold(EVERY_KIND.replace("\n", " \n"), TRACKER.replace("\n", "  \n"))
    assert [line.rstrip() for line in spaced.split("\n")] == fold(EVERY_KIND).split("\n")


PIECES = ["", "", "text", "- item", "  more", "## H", "| a | b |", "|---|---|", "```", "---", "> q"]


def random_lines(chance, most):
    lines = chance.choices(PIECES, k=chance.randint(0, most))
    return [f"{t}{chance.randrange(30)}" if t in ("text", "## H", "- item") else t for t in lines]


@pytest.mark.parametrize("seed", range(200))
def test_structure_after_an_edit_is_what_a_fresh_parse_gives(seed):
    chance = random.Random(seed)
    document = Document("\n".join(random_lines(chance, 30)) + "\n")
    for _ in range(15):
        start = chance.randint(0, len(document.lines))
        end = min(start + chance.randint(0, 1), len(document.lines))
        document.splice(start, end, random_lines(chance, 3))
        assert (document.roles, document.titles) == structure(document.lines)


@pytest.mark.parametrize("seed", range(200))
def test_a_fragment_lands_whole_or_not_at_all_and_disturbs_nothing_else(seed):
    chance = random.Random(seed)
    text = TRACKER + "\n".join(random_lines(chance, 20)) + "\n"
    document, fragment, replaced, added = Document(text), [], set(), set()
    for number in range(chance.randint(1, 3)):
        kind, heading = (
            chance.choice(["row", "section", "replace"]),
            chance.choice(document.headings()),
        )
        anchor = chance.choice(document.lines) if kind == "replace" else document.titles[heading]
        fragment += [f"@@ {kind}: {anchor}", new := f"| new {number} | x |"]
        added.add(new)
        replaced |= {anchor} if kind == "replace" else set()
    try:
        result = (
            apply_instructions(document, parse_fragment("\n".join(fragment))).text().split("\n")
        )
    except FragmentError:
        result, added, replaced = text.split("\n"), set(), set()
    old = text.split("\n")
    assert document.text() == text
    assert {t for a, b, _, _ in hunks(old, result) for t in old[a:b]} <= replaced
    assert {t for _, _, a, b in hunks(old, result) for t in result[a:b]} - {""} == added


@pytest.mark.parametrize(
    ("old", "new", "instruction"),
    [
        (ROW, ROW + "| 2 | c |\n", "@@ row: ## Open"),
        (ITEM, ITEM + "- second\n", "@@ section: ## Café notes"),
        (ITEM, "- changed\n", "@@ replace: - first"),
        (ITEM, "", "@@ replace: - first"),
        (ITEM, "- zeroth\n" + ITEM, "@@ replace:"),
    ],
)
def test_an_edit_is_offered_as_the_fragment_that_does_the_same(old, new, instruction):
    fragment = fragment_for(TRACKER, TRACKER.replace(old, new))
    assert fragment.startswith(instruction)
    assert fold(fragment).split() == TRACKER.replace(old, new).split()


def test_an_edit_that_no_fragment_can_express_gets_none():
    assert fragment_for(TRACKER, TRACKER.replace("### Twice", "### Once", 1)) is None
