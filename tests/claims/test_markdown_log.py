"""A team's own Markdown log of claims."""

import pytest

from refcoord.claims.markdown_log import read_log
from tests.support.world import Agent


@pytest.mark.parametrize(
    ("log", "active"),
    [
        ("CLAIM: src/a.py\nRELEASE: src/a.py", []),
        ("RELEASE: src/a.py\nCLAIM: src/a.py", [2]),
        ("CLAIM: src/a.py, src/b.py\nRELEASE: src/a.py", [1]),
        ("CLAIM: src/a.py src/b.py\nRELEASE: src/b.py\nRELEASE: src/a.py", []),
        ("- 09:00 ada **Claim:** `src/My File.py` — why\nrelease: `./SRC/my file.py`", []),
        ("| 1 | CLAIM: src\\api\\ | ada |\n| 2 | RELEASE: src/api | ada |", []),
        ("CLAIM: src/a.py by ada@example.com until 12.30\nRELEASE: src/a.py.", []),
        ("`CLAIM: Makefile`\nRELEASE: Makefile (done)", []),
        ("CLAIM: ada — src/a.py\nCLAIM: ada — src/b.py\nRELEASE: ada — src/b.py", [1]),
        ("CLAIM: src/a.py\nRELEASE: Makefile — see src/a.py", [1]),
        ("# Claims\n\nWe claim files here.\nDisclaimer: see docs/claims.md", []),
    ],
)
def test_a_claim_is_active_until_its_paths_are_released(log, active):
    found, unreadable = read_log(log)
    assert ([number for number, _ in found], unreadable) == (active, [])


@pytest.mark.parametrize(
    "line",
    [
        "CLAIM:",
        "CLAIM: the whole login flow",
        "RELEASE everything",
        "ada claimed src/a.py",
        "CLAIM: a.py".encode("utf-16-le").decode(),
    ],
)
def test_a_line_that_cannot_be_parsed_is_kept(line):
    assert read_log(f"# Log\n{line}\n") == ([], [(2, line)])


def test_session_start_shows_the_log_as_windows_saves_it(solo):
    solo.configure('[sync]\nbackground = false\n[claims]\nlog = "LOG.md"\n')
    assert 'The claim log "LOG.md" is not a file' in Agent(solo).start().context
    lines = ["\ufeffCLAIM: a.py", "claim: b.py \x1b[2J", "", "Release: A.PY", "CLAIM ???", ""]
    solo.write("LOG.md", "\r\n".join(lines))
    told = Agent(solo).start().context
    assert '- line 2: "claim: b.py [2J"' in told
    assert '- line 5: "CLAIM ???"' in told
    assert "a.py" not in told.lower()
