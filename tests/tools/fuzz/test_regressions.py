"""What fuzzing and the probes that it prompted have found. Needs no atheris."""

import json
import subprocess
import sys

import pytest

from refcoord.core import limits
from refcoord.inbox.fragments import apply_instructions, parse_fragment
from refcoord.inbox.markdown import Document
from refcoord.shell.bash import steps_of
from refcoord.shell.tools import UNKNOWN
from tests.tools.fuzz.targets import payload

REFUSING_A_QUEUE = """
import resource, sys
from refcoord.inbox import fragments
from refcoord.core import limits
from refcoord.inbox import markdown

resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
instructions = fragments.parse_fragment(sys.stdin.buffer.read().decode())
for _ in range(limits.QUEUE_BYTES // limits.FRAGMENT_CHARS):
    try:
        fragments.apply_instructions(markdown.Document("# A"), instructions)
    except fragments.FragmentError as error:
        print(ascii(error))
"""


def words_of(script):
    return [step.words for step in steps_of(script, "/shop")]


def test_a_carriage_return_that_ends_a_file_is_kept():
    document = Document("# A\n# B\nb\r")
    assert (
        apply_instructions(document, parse_fragment("@@ section: A\na")).text()
        == "# A\n\na\n# B\nb\r"
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
@pytest.mark.parametrize(("start", "filler"), [("# a", "  "), ("a", "\u0301\u0316")])
def test_a_full_queue_of_the_longest_anchors_is_refused_within_a_cap(start, filler):
    fragment = f"@@ section: {start}{filler * (limits.FRAGMENT_CHARS // 2 - 20)}b\ntext"
    command = [sys.executable, "-c", REFUSING_A_QUEUE]
    done = subprocess.run(command, input=fragment.encode(), capture_output=True, check=True)
    assert done.stdout.count(b"is not in the file") == limits.QUEUE_BYTES // limits.FRAGMENT_CHARS


@pytest.mark.parametrize("place", ["tool_input", "tool_response"])
def test_an_edit_whose_old_text_is_no_string_is_still_an_edit(place):
    fields = json.loads((payload.PAYLOADS / "claude/PostToolUse-Edit.json").read_bytes())
    fields[place] |= {"old_string": 1, "originalFile": []}
    event = payload.event_of(json.dumps(fields).encode())
    assert event.files
    intent = event.intent_for(event.files[0])
    assert intent is None or (intent.original, intent.replacements[0].old) == (None, "alpha")


@pytest.mark.parametrize("word", ["==", "=~"])
@pytest.mark.parametrize("separator", [";", "\n", " &&"])
def test_a_comparison_sign_in_an_echo_hides_no_command(word, separator):
    script = f"echo {word} a {word}{separator} rm b"
    assert words_of(script) == [["echo", word, "a", word], ["rm", "b"]]


def test_nested_loops_end_and_hide_no_later_loop():
    loops = f"for a in {'1 ' * 100}; do " * 8 + "b=1; " + "done; " * 8
    assert words_of(loops + "for c in d; do rm e; done") == [["rm", "e"]]


def test_a_variable_that_keeps_doubling_becomes_unknown():
    [[_, word]] = words_of("a=x; " + "a=$a$a; " * 24 + 'rm "$a"')
    assert set(word) == {UNKNOWN}
