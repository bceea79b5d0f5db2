import pytest
from hypothesis import given
from hypothesis import strategies as st

from refcoord.protocol.roster import parse_roster, roster_line
from tests.support.simulation import identity_of

EMAIL, KEY = "ann@example.com", identity_of("ann").signer.key
JANUARY_2027 = 1_800_000_000


@pytest.mark.parametrize(
    ("start", "listed"),
    [
        ("Ann@Example.com", True),
        ("ben@example.com,*@example.com", True),
        ('* namespaces="git,refcoord",valid-after="20270101"', True),
        ("ben@example.com", False),
        ("*,!ann@*", False),
        ('* namespaces="git"', False),
        ('* valid-before="20270101"', False),
        ('* valid-befor="20270101"', False),
        ("* cert-authority", False),
        ("# a comment\u2028*", False),
    ],
)
def test_a_line_grants_only_what_it_says(start, listed):
    assert parse_roster(f"{start} {KEY} laptop\r\n").lists(EMAIL, KEY, JANUARY_2027) == listed


@given(st.text())
def test_other_lines_neither_hide_a_key_nor_list_one(noise):
    roster = parse_roster(f"{noise}\n{roster_line(EMAIL, KEY)}\n{noise}")
    assert roster.lists(EMAIL, KEY, JANUARY_2027)
    assert not roster.lists(EMAIL, identity_of("ben").signer.key, JANUARY_2027)


def test_unreadable_lines_are_numbered():
    assert parse_roster("# team\n\nnonsense\n").bad_lines == [3]
