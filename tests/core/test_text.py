import json
import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refcoord.core.errors import UsageError
from refcoord.core.text import parse_duration, plain, quoted, shell_word, span


@given(st.text(st.characters()), st.integers(1, 40))
def test_plain_text_is_printable_and_capped(text, limit):
    assert plain(text, limit).isprintable()
    assert len(plain(text, limit)) <= limit


@given(st.text() | st.text("\"'\\\n\x1b $"))
def test_text_cannot_leave_its_quotes(text):
    assert json.loads(quoted(text)) == plain(text)
    assert shlex.split(shell_word(plain(text))) == [plain(text)]
    assert shell_word(text).isprintable()


def test_a_shell_reads_back_what_cannot_be_shown():
    words = ["a\u00a0b", "it's\u200b1", "\x1b[0m\\n $HOME", "two\nlines\r\t!"]
    script = "printf '%s\\0' " + " ".join(map(shell_word, words))
    printed = subprocess.run(["bash", "-c", script], capture_output=True, check=True).stdout
    assert printed.decode().split("\0") == [*words, ""]


@given(st.integers(1, 24 * 60))
def test_a_printed_duration_can_be_typed_back(minutes):
    assert parse_duration(span(minutes * 60)) == minutes * 60


@pytest.mark.parametrize("spelling", ["", "2", "0s", "-1h", "1 fortnight", "1h and more"])
def test_a_bad_duration_is_a_usage_error(spelling):
    with pytest.raises(UsageError, match="is not a duration"):
        parse_duration(spelling)
