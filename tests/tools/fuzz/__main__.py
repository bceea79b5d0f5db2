"""Coverage-guided fuzzing: `python -m tests.tools.fuzz NAME [seconds]`. Needs the `fuzz` extra."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

import atheris

NAMES = sorted(file.stem for file in Path(__file__).parent.glob("targets/*.py"))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.tools.fuzz", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("seconds", type=int, nargs="?", default=90)
    arguments = parser.parse_args()
    with atheris.instrument_imports(include=["refcoord"]):
        target = importlib.import_module(f"tests.tools.fuzz.targets.{arguments.name}")
    # Left in place: libFuzzer exits without unwinding, and puts a failing input here.
    folder = Path(tempfile.mkdtemp(prefix=f"refcoord-fuzz-{arguments.name}-"))
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    words = folder / "words"
    words.write_text("".join(f'"{_escaped(word)}"\n' for word in target.WORDS))
    options = {
        "max_total_time": arguments.seconds,
        "timeout": 10,
        "rss_limit_mb": 1024,
        "dict": words,
        "artifact_prefix": f"{folder}/",
        "print_final_stats": 1,
    }
    flags = [f"-{name}={value}" for name, value in options.items()]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], target.check)
    atheris.Fuzz()


def _escaped(word):
    return "".join(f"\\x{byte:02x}" for byte in word.encode())


main()
