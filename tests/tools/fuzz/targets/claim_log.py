"""A claim log. No line is invented, and no later text but a release hides a claim."""

from refcoord.claims.markdown_log import read_log

WORDS = ["CLAIM: ", "RELEASE: ", "**", "`", " — ", " | ", " -- ", "./", ", ", "claimed", "\r\n"]

_FRESH = "CLAIM: `zz/only/here.py`"


def seeds():
    return [
        b"CLAIM: src/a.py, src/b.py\nRELEASE: src/a.py",
        "- 09:00 ada **Claim:** `src/My File.py` — why\nrelease: `./SRC/my file.py`".encode(),
        b"| 1 | CLAIM: src\\api\\ | ada |\n| 2 | RELEASE: src/api | ada |",
        "CLAIM: ada — src/a.py\nRELEASE everything\nada claimed a.py".encode(),
    ]


def check(data):
    text = data.decode(errors="replace")
    lines = text.split("\n")
    active, unreadable = read_log(text)
    assert all(lines[number - 1].strip().startswith(line) for number, line in active + unreadable)
    assert not {*active} & {*unreadable}
    assert all("claim" in line.lower() or not line.isascii() for _, line in active)
    assert read_log(f"{text}\n{_FRESH}") == ([*active, (len(lines) + 1, _FRESH)], unreadable)
    if "here" not in text.casefold():
        assert (1, _FRESH) in read_log(f"{_FRESH}\n{text}")[0]
    for _, line in active:
        if line.startswith("CLAIM:") and len(line) < 1000:
            assert read_log(f"{line}\nRELEASE:{line.removeprefix('CLAIM:')}")[0] == []
