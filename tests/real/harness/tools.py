"""Where `install-tools` puts its programs."""

from pathlib import Path

TOOLS = Path(__file__).resolve().parents[3] / ".tools"


def conda_program(name):
    return _installed(TOOLS / "conda/bin" / name)


def npm_program(name):
    return _installed(TOOLS / "npm/node_modules/.bin" / name)


def _installed(program):
    assert program.exists(), f"{program} is missing. Run tests/real/install-tools."
    return program
