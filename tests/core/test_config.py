import pytest
from hypothesis import given
from hypothesis import strategies as st

from refcoord.core.config import parse_settings
from refcoord.core.errors import RefcoordError

TEAM = '[guard]\noverlap = "refuse"\non_error = "refuse"\n[claims]\nmax_ttl = "2h"\n'


@given(
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.sampled_from("_-"),
)
def test_any_editors_spelling_means_the_same(mark, newline, case, joiner):
    text = mark + case(TEAM).replace("\n", newline).replace("_", joiner)
    settings = parse_settings(text.encode(), "team.toml")
    assert (settings.guard.overlap, settings.guard.on_error) == ("refuse", "refuse")
    assert settings.claims.max_ttl == 7200


def test_a_clones_own_settings_override_single_keys_and_may_name_a_url():
    own = b'[guard]\noverlap = "note"\n[sync]\nremote = "../claims.git"\n'
    settings = parse_settings(TEAM.encode(), "team.toml", own, "own.toml")
    assert (settings.guard.overlap, settings.guard.on_error) == ("note", "refuse")
    assert settings.sync.remote == "../claims.git"


@pytest.mark.parametrize(
    "content",
    [
        b"[guard",
        b"\xff\xfe",
        b"guard = 1",
        b"guard.overlab = 'note'",
        b"guard.overlap = 'note'\nguard.Overlap = 'refuse'",
        b"claims.max_ttl = '8d'",
        b"claims.max_ttl = 'soon'",
        b"paths.free = ['../other']",
        b"sync.prefix = 'refs/heads'",
        b"sync.pushes_per_minute = nan",
        b"sync.remote = 'https://example.invalid/claims.git'",
        b"sync.remote = '--upload-pack=x'",
    ],
)
def test_a_bad_setting_is_one_line_that_names_the_file(content):
    with pytest.raises(RefcoordError, match=r"\Ateam\.toml[^\n]*\Z"):
        parse_settings(content, "team.toml")
