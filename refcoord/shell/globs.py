"""The shell's brace and glob expansion."""

import glob
import itertools
import re

_MOST_WORDS = 10_000


def expand(text: str, pattern: str, folder: str) -> list[str]:
    """The words that one stands for. In `pattern`, a quoted opening brace is `[\\1]`."""
    parts = re.split(r"\{([^{}]*,[^{}]*)\}", pattern)
    choices = [part.split(",") if number % 2 else [part] for number, part in enumerate(parts)]
    words = []
    for pieces in itertools.islice(itertools.product(*choices), _MOST_WORDS):
        one = "".join(pieces).replace("[\1]", "{")
        found = glob.iglob(one, root_dir=folder) if "\0" not in folder else ()
        words += sorted(itertools.islice(found, _MOST_WORDS)) or [one if len(parts) > 1 else text]
    return words
