"""A fragment, a form feed, and its Markdown target. It applies whole and loses no other line."""

from refcoord.inbox.fragments import REPLACE, FragmentError, apply_instructions, parse_fragment
from refcoord.inbox.markdown import Document, structure

WORDS = ["@@ section: ", "@@ row: ", "@@ replace: ", "@@ note: ", "\n## ", "\n|---|\n", "\n---\n"]
WORDS += [
    "\n```\n",
    "\n- ",
    "\n> ",
    "\n    ",
    "<!--",
    "-->",
    "\r\n",
    "\ufeff",
    "\u2028",
    "\n[a]: b",
]

_TARGET = (
    "# A\n\n## B\n\n| x | y |\n|---|---|\n| 1 | 2 |\n\n```\n# c\n```\n\nD\n---\n\n- e\n- f\n\n# G\n"
)
_FRAGMENTS = [
    "@@ section: B\ntext\n\n### H\n",
    "@@ section: ## D\n- g\n",
    "@@ row: B\n| 3 | 4 |\n",
    "@@ note: n\n@@ replace: | 1 | 2 |\n| 1 | 3 |\n",
    "  @@ replace: - e\n  @@ section: G\n  ```\n  @@ row: B\n  ```\n",
]


def seeds():
    for target in (_TARGET, "\ufeff" + _TARGET.replace("\n", "\r\n").rstrip()):
        yield from (f"{fragment}\f{target}".encode() for fragment in _FRAGMENTS)


def check(data):
    fragment, _, text = data.decode(errors="replace").partition("\f")
    document = Document(text)
    assert document.text() == text
    try:
        directives = parse_fragment(fragment)
        result = apply_instructions(document, directives)
    except FragmentError as error:
        assert str(error).isprintable()  # noqa: PT017
        return
    finally:
        assert document.text() == text
    # Parsing only around each change must agree with parsing the whole.
    assert (result.roles, result.titles) == structure(result.lines)
    replaced = {d.argument.strip() for d in directives if d.kind == REPLACE}
    remaining = iter(result.lines)
    kept = (line for line in document.lines if line.strip() not in replaced)
    assert all(line in remaining for line in kept) or not all(map(str.isascii, replaced))
